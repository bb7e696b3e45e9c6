"""What a standing farm accepts: the operator's limits, each owner's quota, and an author's bounds."""

import math
import secrets
import shutil
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from farm.core.errors import InputError
from farm.core.sandbox.limits import Limits
from farm.core.wording import count_of
from farm.engine.campaign.base import BaseCampaign
from farm.engine.campaign.budget import TYPICAL_TEST_S, Budget
from farm.engine.hosting import OfferedSimulator
from farm.engine.planning.plan import Plan, plan_campaign
from farm.engine.track import hosting_of
from farm.operations.service import confinement, submission
from farm.operations.service.competitions import Competition, Competitions
from farm.operations.service.entries import entries_in, entries_used
from farm.operations.service.jobs import ENDED, JobStore, StoredJob, booked_s, budget_s, used_s
from farm.operations.service.people import FARM_OWNER, Person
from farm.operations.service.uploads import Upload


@dataclass(frozen=True)
class FarmSettings:
    """What the operator allows. `max_budget` caps the sum over a job's runs, `max_limits` an author's run.

    Without `sandbox`, authors' code runs with all the rights of the farm's user.
    """

    simulators: Sequence[OfferedSimulator]
    results: str | None = None
    max_budget: Budget | None = None
    max_share: float = 1.0
    sandbox: bool = True
    max_upload_bytes: int = submission.MAX_BYTES
    max_limits: Limits = confinement.MAX_LIMITS

    def sandboxes(self, role: str) -> bool:
        """Whether the code of a job goes into a sandbox. Nothing but its owner's role decides that."""
        return self.sandbox and role != "operator"


class Intake:
    """Checks submissions, and queues those that pass. A refused one leaves nothing behind."""

    def __init__(self, store: JobStore, settings: FarmSettings) -> None:
        self._store, self._settings = store, settings
        self._counting = threading.Lock()
        self._competitions = Competitions(store.database)
        # The competitions of the entries that are being checked. They came in time, so a final waits.
        self.arriving: list[str | None] = []

    def accept(
        self, given: bytes | Upload, owner: Person = FARM_OWNER, competition: str | None = None
    ) -> StoredJob:
        """Take an upload or a job from `submission.pack`; with a competition, as an entry under its rules."""
        settings, is_sandboxed = self._settings, self._settings.sandboxes(owner.role)
        with self._arrival(competition) as entered, self.new_job() as job:
            campaign = self._unpack(given, job.path / "files", owner, entered)
            if entered:
                campaign = entered.entry(campaign, settings.simulators)
            if is_sandboxed:
                confinement.require_fit_for_sandbox(campaign, job.path / "files", agents_too=not entered)
                confinement.require_modest(campaign, settings.max_limits, setups_too=not entered)
            if cap := settings.max_budget:
                _require_within(cap, budget_s(campaign), "The job's runs", "this farm allows")
            plan = self.plan(job, campaign.pinned(is_sandboxed), is_sandboxed and not entered)
            job.log_path.touch()
            with self._counting:
                self._require_within_quota(owner, budget_s(campaign), entered)
                self._store.add(job.id, plan, owner, time.time(), competition=competition)
        return job

    @contextmanager
    def new_job(self) -> Iterator[StoredJob]:
        """A folder for a job, which is gone again after an error."""
        job = StoredJob(self._store.database, secrets.token_hex(4))
        job.path.mkdir()
        try:
            yield job
        except BaseException as error:
            shutil.rmtree(job.path, ignore_errors=True)
            if isinstance(error, InputError):
                raise InputError(job.plainly(str(error))) from None
            raise

    def plan(self, job: StoredJob, campaign: BaseCampaign, has_authors_agents: bool = False) -> Plan:
        """Check a job's campaign, and give its results their place."""
        results = self._settings.results
        location = _below(results, job.id) if results else job.path / "results"
        return (_plan_without_loading_agents if has_authors_agents else plan_campaign)(campaign, location)

    @contextmanager
    def _arrival(self, name: str | None) -> Iterator[Competition | None]:
        self.arriving.append(name)
        try:
            if competition := self._competitions.find(name) if name else None:
                competition.require_open()
            yield competition
        finally:
            self.arriving.remove(name)

    def _unpack(
        self, given: bytes | Upload, files: Path, owner: Person, entered: Competition | None
    ) -> BaseCampaign:
        settings, check = self._settings, None
        if settings.sandboxes(owner.role):
            confinement.require_sandbox(self._store.database.folder, settings.results)
            check = confinement.require_safe_to_load
        if isinstance(given, Upload):
            return given.campaign(
                files, entered and entered.rules, settings.simulators, settings.max_upload_bytes
            )
        campaign = submission.unpack(given, files, settings.simulators, check, settings.max_upload_bytes)
        if not owner.is_operator:
            confinement.require_own_files(campaign, files)
        return campaign

    def _require_within_quota(self, owner: Person, asked_s: float, entered: Competition | None) -> None:
        most = entered and entered.max_entries
        if (
            entered
            and most
            and entries_used(entries_in(self._store.of_competition(entered.name)), owner.name) >= most
        ):
            raise InputError(f"You have no entry left in {entered.name}, which allows each author {most}.")
        earlier = self._store.records(owner.name, deleted_too=True)
        if owner.jobs is not None and sum(job["status"] not in ENDED for job in earlier) >= owner.jobs:
            raise InputError(
                f"Your quota is {count_of(owner.jobs, 'job')} at a time. Wait for one to end, or cancel it."
            )
        if owner.budget:
            total_s = asked_s + sum(used_s(job) + booked_s(job) for job in earlier)
            _require_within(Budget.parse(owner.budget), total_s, "With this one, your jobs", "your quota is")


def _plan_without_loading_agents(campaign: BaseCampaign, location: str | Path) -> Plan:
    """The checks leave a sandboxed agent alone. The results name the campaign as its author wrote it."""
    plan = plan_campaign(hosting_of(campaign).for_checks(campaign), location)
    return replace(
        plan, campaign=campaign, manifest=plan.manifest | {"campaign": campaign.model_dump(mode="json")}
    )


def _require_within(cap: Budget, asked_s: float, subject: str, limit: str) -> None:
    if asked_s > cap.typical_s + 1e-6:
        asked = Budget(cap.kind, math.ceil(asked_s / cap.typical_s * cap.amount - 1e-6))
        raise InputError(
            f"{subject} have a budget of {asked} together, counting {TYPICAL_TEST_S:g} s a test, "
            f"and {limit} {cap}. Ask for a lower budget, or fewer repetitions."
        )


def _below(location: str, name: str) -> str:
    base, mark, query = location.partition("?") if "://" in location else (location, "", "")
    return f"{base.rstrip('/')}/{name}{mark}{query}"
