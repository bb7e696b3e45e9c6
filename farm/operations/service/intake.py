"""What a standing farm accepts: the operator's limits, each owner's quota, and an author's bounds."""

import math
import secrets
import shutil
import threading
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from farm.core.errors import InputError
from farm.core.wording import count_of
from farm.engine.campaign.base import BaseCampaign
from farm.engine.campaign.budget import TYPICAL_TEST_S, Budget
from farm.engine.hosting import OfferedSimulator
from farm.engine.planning.plan import Plan, plan_campaign
from farm.engine.track import hosting_of
from farm.operations.service import confinement, submission
from farm.operations.service.competitions import Competition
from farm.operations.service.jobs import ENDED, JobStore, Record, StoredJob, budget_s
from farm.operations.service.people import FARM_OWNER, Person


@dataclass(frozen=True)
class FarmSettings:
    """What the operator allows. `max_budget` caps the sum over a job's runs.

    Without `sandbox`, authors' code runs with all the rights of the farm's user.
    """

    simulators: Sequence[OfferedSimulator]
    results: str | None = None
    max_budget: Budget | None = None
    max_share: float = 1.0
    sandbox: bool = True
    max_upload_bytes: int = submission.MAX_BYTES

    def sandboxes(self, role: str) -> bool:
        """Whether the code of a job goes into a sandbox. Nothing but its owner's role decides that."""
        return self.sandbox and role != "operator"


class Intake:
    """Checks submissions, and queues those that pass. A refused one leaves nothing behind."""

    def __init__(self, store: JobStore, settings: FarmSettings) -> None:
        self._store, self._settings = store, settings
        self._counting = threading.Lock()

    def accept(
        self, data: bytes, owner: Person = FARM_OWNER, competition: Competition | None = None
    ) -> StoredJob:
        """Take a job from `submission.pack`; with a competition, as an entry under its rules."""
        job = StoredJob(self._store.database, secrets.token_hex(4))
        job.path.mkdir()
        try:
            campaign = self._unpack(data, job.path / "files", owner)
            if competition:
                campaign = competition.entry(campaign, self._settings.simulators)
            if cap := self._settings.max_budget:
                _require_within(cap, budget_s(campaign), "The job's runs", "this farm allows")
            campaign = campaign.pinned(self._settings.sandboxes(owner.role))
            results = self._settings.results
            location = _below(results, job.id) if results else job.path / "results"
            has_authors_agents = self._settings.sandboxes(owner.role) and not competition
            plan = (_plan_without_loading_agents if has_authors_agents else plan_campaign)(campaign, location)
            job.log_path.touch()
            with self._counting:
                self._require_within_quota(owner, budget_s(campaign))
                self._store.add(
                    job.id, plan, owner, time.time(), competition=competition and competition.name
                )
        except BaseException:
            shutil.rmtree(job.path, ignore_errors=True)
            raise
        return job

    def _unpack(self, data: bytes, files: Path, owner: Person) -> BaseCampaign:
        settings = self._settings
        if settings.sandboxes(owner.role):
            confinement.require_sandbox(self._store.database.folder, settings.results)
        check = confinement.require_safe_to_load if settings.sandboxes(owner.role) else None
        campaign = submission.unpack(data, files, settings.simulators, check, settings.max_upload_bytes)
        if not owner.is_operator:
            confinement.require_own_files(campaign, files)
        if settings.sandboxes(owner.role):
            confinement.require_fit_for_sandbox(campaign, files)
        return campaign

    def _require_within_quota(self, owner: Person, asked_s: float) -> None:
        earlier = self._store.records(owner.name, deleted_too=True)
        if owner.jobs is not None and sum(job["status"] not in ENDED for job in earlier) >= owner.jobs:
            raise InputError(
                f"Your quota is {count_of(owner.jobs, 'job')} at a time. Wait for one to end, or cancel it."
            )
        if owner.budget:
            _require_within(
                Budget.parse(owner.budget),
                used_s(earlier) + asked_s,
                "With this one, your jobs",
                "your quota is",
            )


def _plan_without_loading_agents(campaign: BaseCampaign, location: str | Path) -> Plan:
    """The checks leave a sandboxed agent alone. The results name the campaign as its author wrote it."""
    plan = plan_campaign(hosting_of(campaign).for_checks(campaign), location)
    return replace(
        plan, campaign=campaign, manifest=plan.manifest | {"campaign": campaign.model_dump(mode="json")}
    )


def used_s(jobs: Iterable[Record]) -> float:
    """What jobs count against a quota: their whole budget, or if cut short the share that they ran."""
    return sum(
        job["budget_s"]
        * (job["last_seen"].get("progress", 0) if job["status"] in ("cancelled", "failed") else 1)
        for job in jobs
    )


def _require_within(cap: Budget, asked_s: float, subject: str, limit: str) -> None:
    if asked_s > cap.typical_s + 1e-6:
        asked = Budget(cap.kind, math.ceil(asked_s / cap.typical_s * cap.amount - 1e-6))
        raise InputError(
            f"{subject} have a budget of {asked} together, counting {TYPICAL_TEST_S:g} s a test, "
            f"and {limit} {cap}. Lower --budget or --repetitions."
        )


def _below(location: str, name: str) -> str:
    base, mark, query = location.partition("?") if "://" in location else (location, "", "")
    return f"{base.rstrip('/')}/{name}{mark}{query}"
