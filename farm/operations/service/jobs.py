"""A standing farm's jobs, kept so that they outlive the farm: a row in its database, and a folder."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from farm.core.errors import FarmError, InputError
from farm.engine.campaign.base import BaseCampaign
from farm.engine.campaign.budget import Budget
from farm.engine.planning.plan import Plan
from farm.engine.results.layout import MANIFEST
from farm.engine.results.store import Store, shown
from farm.operations.service.database import Database, insert
from farm.operations.service.people import FARM_OWNER, Person

JobStatus = Literal["queued", "running", "done", "failed", "cancelled"]
ENDED = ("done", "failed", "cancelled")

Record = dict[str, Any]
"""A row of the table `jobs`. `paused_by` is a role; `last_seen`, `scores` and `finalists` are parsed JSON.

Only a competition's final has `finalists`: the job of each author's entry.
"""

_PAGE_JOBS = 50
_LOG_CHUNK = 1_000_000
# In a traceback: where a node unpacks a job's files, and where the libraries and the farm itself lie.
_INSTALLED = re.escape(str(Path(__file__).parents[3]))
_OTHER_FOLDERS = rf'(?<=File ")([^"]*/(entries/[0-9a-f]{{24}}|site-packages)|{_INSTALLED})/'


class StoredJob:
    """One job: its record, its plan, and the folder with its files and log."""

    def __init__(self, database: Database, job_id: str) -> None:
        self._database, self.id = database, job_id
        self.path = database.folder / "jobs" / job_id
        self.log_path = self.path / "log"

    def record(self) -> Record:
        """The job's state as it is now."""
        return _parsed(self._database.query("SELECT * FROM jobs WHERE id = ?", self.id)[0])

    def update(self, **changes: Any) -> None:
        """Change the job's record."""
        values = [json.dumps(value) if isinstance(value, dict) else value for value in changes.values()]
        columns = ", ".join(f"{name} = ?" for name in changes)
        self._database.query(f"UPDATE jobs SET {columns} WHERE id = ?", *values, self.id)

    def plan(self) -> Plan:
        """What the job is to do."""
        (row,) = self._database.query("SELECT * FROM plans WHERE job = ?", self.id)
        return Plan.from_manifest(row["location"], json.loads(row["manifest"]))

    def log_from(self, offset: int) -> tuple[str, int]:
        """Whole lines of the log, and the offset of the next."""
        with self.log_path.open("rb") as file:
            file.seek(offset)
            chunk = file.read(_LOG_CHUNK)
        if b"\n" in chunk or len(chunk) < _LOG_CHUNK:
            chunk = chunk[: chunk.rfind(b"\n") + 1]
        return self.plainly(chunk.decode(errors="replace")), offset + len(chunk)

    def plainly(self, message: str) -> str:
        """A message for whoever sent the job, who knows neither the farm's folders nor its commands."""
        state = re.escape(str(self._database.folder))
        files = rf"{state}/(jobs/\w+/files|competitions/\w+(/final)?)/(\d+|upload)(/?)"
        message = re.sub(files, lambda found: "" if found[4] else ".", message)
        message = re.sub(r"; `farm resume [^`]*` (carries on|does the rest)", "", message)
        return re.sub(f"{_OTHER_FOLDERS}|^The (command line|campaign): ", "", message)

    def require_results(self, name: str = MANIFEST) -> Store:
        """The results, if they have this file. Raises `FarmError` otherwise."""
        results, status = Store(self.plan().location), self.record()["status"]
        if not results.exists(name):
            cause = "it ended before it began" if name == MANIFEST and status in ENDED else f"it is {status}"
            raise FarmError(f"Job {self.id} has no {'results' if name == MANIFEST else 'report'}: {cause}.")
        return results

    def results(self) -> Iterator[tuple[str, bytes]]:
        """The results' files as they stand."""
        results = Store(self.plan().location)
        for name in _in_reading_order(results):
            with suppress(FileNotFoundError):
                yield name, results.read(name)


class JobStore:
    """All jobs. One whose folder was deleted isn't listed, but still counts against its owner's quota."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.path = database.folder / "jobs"
        self.path.mkdir(exist_ok=True)
        self._take_over_format_1()

    def records(self, owner: str | None = None, deleted_too: bool = False) -> list[Record]:
        """One owner's jobs, or everybody's, oldest first."""
        rows = self.database.query(
            "SELECT * FROM jobs WHERE owner = coalesce(?, owner) ORDER BY submitted_at", owner
        )
        return [_parsed(row) for row in rows if deleted_too or (self.path / row["id"]).is_dir()]

    def of_competition(self, name: str) -> list[Record]:
        """A competition's entries and its final, oldest first, also those whose folder was deleted."""
        rows = self.database.query("SELECT * FROM jobs WHERE competition = ? ORDER BY submitted_at", name)
        return list(map(_parsed, rows))

    def find(self, job_id: str | None, owner: str | None = None) -> StoredJob:
        """Raises `InputError` for an unknown id, and just the same for a job that isn't this owner's."""
        wanted = "SELECT id FROM jobs WHERE id = ? AND owner = coalesce(?, owner)"
        if not job_id or not self.database.query(wanted, job_id, owner) or not (self.path / job_id).is_dir():
            raise NoSuchJob(f"The farm has no job {job_id!r:.40}.")
        return StoredJob(self.database, job_id)

    def add(self, job_id: str, plan: Plan, owner: Person, submitted_at: float, **more: Any) -> None:
        """Queue a job whose folder is ready."""
        campaign = plan.campaign
        record = {"id": job_id, "owner": owner.name, "role": owner.role, "campaign": campaign.name}
        record |= {"track": campaign.track, "location": shown(plan.location), "status": "queued"}
        with self.database.transaction() as connection:
            insert(
                connection,
                "plans",
                {"job": job_id, "location": plan.location, "manifest": json.dumps(plan.manifest)},
            )
            insert(
                connection,
                "jobs",
                record | {"submitted_at": submitted_at, "budget_s": budget_s(campaign), **more},
            )

    def _take_over_format_1(self) -> None:
        """Enter the jobs that format 1 kept as JSON files. The files stay, and are read no more."""
        known = {row["id"] for row in self.database.query("SELECT id FROM jobs")}
        for file in (file for file in self.path.glob("*/job.json") if file.parent.name not in known):
            old = json.loads(file.read_bytes())
            self.add(
                file.parent.name,
                Plan.from_manifest(**json.loads(file.with_name("plan.json").read_bytes())),
                FARM_OWNER,
                old["submitted_at"],
                **{name: old.get(name) for name in ("status", "error")},
                cancelled=bool(old.get("cancelled")),
                paused_by="operator" if old.get("paused") else None,
            )


class NoSuchJob(InputError):
    """The id is unknown, or not the asker's."""


def budget_s(campaign: BaseCampaign) -> float:
    """The budget of all a campaign's runs together, in typical seconds."""
    return sum(campaign.budget_of(key.setup).typical_s for key in campaign.runs())


def used_s(job: Record) -> float:
    """The budget that a job's runs have really spent."""
    if tools := job["last_seen"].get("tools"):
        return sum(
            Budget.parse(tool["budget"]).typical_s * sum(tool["runs"].values()) * tool["budget_used_ratio"]
            for tool in tools
        )
    return job["budget_s"] * job["last_seen"].get("progress", job["status"] == "done")


def booked_s(job: Record) -> float:
    """The budget that a job may still spend."""
    return 0.0 if job["status"] in ENDED else job["budget_s"] - used_s(job)


def paged(records: list[Record], page: int = 1) -> tuple[list[Record], int]:
    """One page of jobs, and how many are older. The first has all unfinished ones and the latest others."""
    ended = [record["id"] for record in reversed(records) if record["status"] in ENDED]
    ids = set(ended[(page - 1) * _PAGE_JOBS : page * _PAGE_JOBS])
    listed = [one for one in records if one["id"] in ids or (page == 1 and one["status"] not in ENDED)]
    return listed, len(ended[page * _PAGE_JOBS :])


def _parsed(row: dict[str, Any]) -> Record:
    documents = {name: json.loads(row[name] or "{}") for name in ("last_seen", "scores")}
    documents["finalists"] = json.loads(row["finalists"] or "null")
    return row | documents | {"paused": bool(row["paused_by"]), "cancelled": bool(row["cancelled"])}


def _in_reading_order(results: Store) -> Iterator[str]:
    """Against the writer's order, so that a running job's copy has the trace of each of its tests."""
    yield from results.names("runs")
    yield from results.names("tests")
    yield from (name for name in results.names() if not name.startswith(("runs/", "tests/")))
