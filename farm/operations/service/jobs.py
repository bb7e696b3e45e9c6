"""A standing farm's jobs, kept on disk so that they outlive the farm."""

import json
import math
import re
import secrets
import shutil
import tempfile
import time
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Literal

from farm.core.errors import FarmError, InputError
from farm.driving.simulators.spec import SimulatorSpec
from farm.engine.campaign.base import BaseCampaign
from farm.engine.campaign.budget import TYPICAL_TEST_S, Budget
from farm.engine.planning.plan import Plan, plan_campaign
from farm.engine.results.layout import MANIFEST
from farm.engine.results.store import Store, shown
from farm.operations.service import submission

JobStatus = Literal["queued", "running", "done", "failed", "cancelled"]
ENDED = ("done", "failed", "cancelled")

_LOG_CHUNK = 1_000_000


class JobFolder:
    """One job: its record, plan, files and log. The farm and the job's driver talk through it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.id = path.name
        self.log_path = path / "log"
        # While this file exists, the job's driver stops in good order.
        self.stop_path = path / "stop"
        self._store = Store(path)

    def read(self, name: str = "job") -> dict[str, Any]:
        """One of the job's JSON files; empty if it isn't there."""
        return json.loads(self._store.read(f"{name}.json")) if self._store.exists(f"{name}.json") else {}

    def write(self, name: str, values: dict[str, Any]) -> None:
        """Replace one of the job's JSON files."""
        self._store.write(f"{name}.json", json.dumps(values).encode())

    def update(self, **changes: Any) -> None:
        """Change the job's record. Only the farm does."""
        self.write("job", self.read() | changes)

    def plan(self) -> Plan:
        """What the job is to do."""
        return Plan.from_manifest(**self.read("plan"))

    def log_from(self, offset: int) -> tuple[str, int]:
        """Whole lines of the log, and the offset of the next."""
        with self.log_path.open("rb") as file:
            file.seek(offset)
            chunk = file.read(_LOG_CHUNK)
        if b"\n" in chunk or len(chunk) < _LOG_CHUNK:
            chunk = chunk[: chunk.rfind(b"\n") + 1]
        return chunk.decode(errors="replace"), offset + len(chunk)

    def zipped_results(self) -> IO[bytes]:
        """The results as they stand, in a temporary file."""
        results = Store(self.plan().location)
        if not results.exists(MANIFEST):
            raise FarmError(f"Job {self.id} has no results: it is {self.read()['status']}.")
        with ExitStack() as on_failure:
            file = on_failure.enter_context(tempfile.TemporaryFile(dir=self.path))
            with zipfile.ZipFile(file, "w") as archive:
                for name in _in_reading_order(results):
                    with suppress(FileNotFoundError):
                        archive.writestr(name, results.read(name))
            on_failure.pop_all()
        return file


@dataclass(frozen=True)
class FarmSettings:
    """What the operator allows. `max_budget` caps the sum over a job's runs."""

    simulators: Sequence[SimulatorSpec]
    results: str | None = None
    max_budget: Budget | None = None
    max_share: float = 1.0


class JobStore:
    """All jobs, each in a folder of its own."""

    def __init__(self, path: Path, settings: FarmSettings) -> None:
        self._path, self._settings = path, settings
        path.mkdir(parents=True, exist_ok=True)

    def all(self) -> list[JobFolder]:
        """The jobs, oldest first."""
        jobs = [JobFolder(record.parent) for record in self._path.glob("*/job.json")]
        return sorted(jobs, key=lambda job: job.read()["submitted_at"])

    def find(self, job_id: str | None) -> JobFolder:
        """Raises `InputError` for an unknown id."""
        if (
            not job_id
            or not re.fullmatch("[0-9a-f]{8}", job_id)
            or not (self._path / job_id / "job.json").is_file()
        ):
            raise InputError(f"The farm has no job '{job_id}'. `farm status` lists its jobs.")
        return JobFolder(self._path / job_id)

    def accept(self, data: bytes) -> JobFolder:
        """Check a submission and queue it. A refused one leaves nothing behind."""
        job = JobFolder(self._path / secrets.token_hex(4))
        job.path.mkdir()
        try:
            campaign = submission.unpack(data, job.path / "files", self._settings.simulators)
            self._require_within_budget(campaign)
            results = self._settings.results
            plan = plan_campaign(campaign, _below(results, job.id) if results else job.path / "results")
            job.write("plan", {"location": plan.location, "manifest": plan.manifest})
            job.log_path.touch()
            record = {"id": job.id, "campaign": campaign.name, "location": shown(plan.location)}
            job.write("job", record | {"status": "queued", "error": None, "submitted_at": time.time()})
        except BaseException:
            shutil.rmtree(job.path, ignore_errors=True)
            raise
        return job

    def _require_within_budget(self, campaign: BaseCampaign) -> None:
        cap = self._settings.max_budget
        asked_s = sum(campaign.budget_of(key.setup).typical_s for key in campaign.runs())
        if cap and asked_s > cap.typical_s:
            asked = Budget(cap.kind, math.ceil(asked_s / cap.typical_s * cap.amount - 1e-6))
            raise InputError(
                f"The job's runs have a budget of {asked} together, counting {TYPICAL_TEST_S:g} s a test, "
                f"and this farm allows {cap}. Lower --budget or --repetitions."
            )


def _in_reading_order(results: Store) -> Iterator[str]:
    """Against the writer's order, so that a running job's copy has the trace of each of its tests."""
    yield from results.names("runs")
    yield from results.names("tests")
    yield from (name for name in results.names() if not name.startswith(("runs/", "tests/")))


def _below(location: str, name: str) -> str:
    base, mark, query = location.partition("?") if "://" in location else (location, "", "")
    return f"{base.rstrip('/')}/{name}{mark}{query}"
