"""What a standing farm accepts: the operator's limits, each owner's quota, and an author's bounds."""

import math
import secrets
import shutil
import threading
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from farm.core.errors import InputError
from farm.core.wording import count_of
from farm.driving.simulators.spec import SimulatorSpec
from farm.engine.campaign.base import BaseCampaign
from farm.engine.campaign.budget import TYPICAL_TEST_S, Budget
from farm.engine.planning.plan import plan_campaign
from farm.operations.service import submission
from farm.operations.service.competitions import Competition
from farm.operations.service.jobs import ENDED, JobStore, Record, StoredJob, budget_s
from farm.operations.service.people import FARM_OWNER, Person


@dataclass(frozen=True)
class FarmSettings:
    """What the operator allows. `max_budget` caps the sum over a job's runs.

    Without `sandbox`, authors' code runs with all the rights of the farm's user.
    """

    simulators: Sequence[SimulatorSpec]
    results: str | None = None
    max_budget: Budget | None = None
    max_share: float = 1.0
    sandbox: bool = True
    max_upload_bytes: int = submission.MAX_BYTES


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
            campaign = submission.unpack(data, job.path / "files", self._settings.simulators)
            if not owner.is_operator:
                self._require_confined(campaign, job.path / "files")
            if competition:
                campaign = competition.entry(campaign, self._settings.simulators)
            if cap := self._settings.max_budget:
                _require_within(cap, budget_s(campaign), "The job's runs", "this farm allows")
            results = self._settings.results
            plan = plan_campaign(campaign, _below(results, job.id) if results else job.path / "results")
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

    def _require_confined(self, campaign: BaseCampaign, files: Path) -> None:
        if self._settings.sandbox:
            raise InputError(
                "This farm has no sandbox for authors' code, so it takes no job of theirs. "
                "Its operator can allow them with `farm serve --no-sandbox`."
            )

        def inside(path: str) -> str:
            if not Path(path).resolve().is_relative_to(files):
                raise InputError(f"{path}: an author's job may use only the files that it brings.")
            return path

        campaign.with_paths(inside)
        for path in campaign.needed_files():
            inside(path)
        for address in campaign.addresses():
            raise InputError(f"{address}: an author's job may not have the farm call another server.")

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
