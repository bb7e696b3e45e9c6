"""Carries out a standing farm's jobs, each with a driver in a thread of this process.

A process for each would cost more than a small job's work: Python, the libraries and a link to Ray.
"""

import logging
import threading
import time
import traceback
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TextIO

import ray

from farm.core.errors import FarmError, InputError
from farm.engine.campaign.base import BaseCampaign
from farm.engine.campaign.budget import TYPICAL_TEST_S
from farm.engine.planning.resuming import require_same_installation
from farm.engine.results.store import storage_variables
from farm.operations.monitoring.submitted import SubmittedJob
from farm.operations.monitoring.terminal import ProgressDisplay
from farm.operations.service.admission import RunningJob, next_to_start
from farm.operations.service.confinement import require_fit_for_sandbox, require_sandbox
from farm.operations.service.entries import entry_scores
from farm.operations.service.intake import FarmSettings
from farm.operations.service.job_log import echo_to, job_log
from farm.operations.service.jobs import ENDED, JobStatus, JobStore, Record, StoredJob, paged
from farm_actors.cluster import nodes
from farm_actors.cluster.allotment import allotted_cpus, allotted_memory
from farm_actors.jobs.driver import Job
from farm_actors.launch.executors import run_job
from farm_actors.launch.reporter import remote_reporter
from farm_actors.launch.supervisor import Supervisor

_log = logging.getLogger("farm")
_STOP_PATIENCE_S = 15.0
_SAVE_EVERY_S = 10.0

_Ending = tuple[JobStatus, str | None]


@dataclass
class _OpenJob:
    """A job that has not ended. It waits in the queue until it has a thread."""

    stored: StoredJob
    owner: str
    paused: bool
    cancelled: bool
    stop: threading.Event = field(default_factory=threading.Event)
    thread: threading.Thread | None = None
    started_at: float = 0.0
    last_seen: dict[str, Any] = field(default_factory=dict)
    # Set by the thread, last of all. A job that was only stopped has none.
    ending: _Ending | None = None


class JobLauncher:
    """Queues, starts and ends jobs. `tend` is for one thread; the other methods answer requests on any."""

    def __init__(self, store: JobStore, settings: FarmSettings, supervisor: Supervisor) -> None:
        self._store, self._settings, self._supervisor = store, settings, supervisor
        self.status = supervisor.status
        self._reporter = remote_reporter.options(**nodes.on(nodes.own_id())).remote(storage_variables())
        self._cpus = allotted_cpus()
        self._open: dict[str, _OpenJob] = {}
        self._lock = threading.RLock()
        self._stopping = False
        self._saved_at = time.monotonic()
        for record in store.records():
            if record["status"] not in ENDED:
                self._queue(store.find(record["id"]))
        self._publish()

    def take(self, job: StoredJob) -> None:
        """Queue a job that has just been submitted."""
        self._queue(job)
        self._publish()

    def cancel(self, job: StoredJob) -> None:
        """Have a job stop, unless it has ended."""
        with self._lock:
            if open_job := self._open.get(job.id):
                job.update(cancelled=True)
                open_job.cancelled = True
                open_job.stop.set()

    def pause(self, job: str, paused: bool) -> None:
        """Hold a job back, or let it go on."""
        with self._lock:
            if job in self._open:
                self._open[job].paused = paused
        self._supervisor.pause(job, paused)

    def drain(self, node: str, undo: bool) -> None:
        """Take a node out of the pool, also past a restart, or take it back."""
        self._supervisor.drain(node, undo)
        change = "DELETE FROM drained WHERE node = ?" if undo else "INSERT OR IGNORE INTO drained VALUES (?)"
        self._store.database.query(change, node)

    def tend(self) -> None:
        """End the jobs that are over, and start the next if there is room. Call a few times a second."""
        try:
            with self._lock:
                self._end_finished()
                self._start_next()
                if time.monotonic() - self._saved_at > _SAVE_EVERY_S:
                    self._save_progress()
        except (OSError, FarmError) as error:
            _log.warning("The jobs' state can't be kept up to date; trying again: %s", error)
            time.sleep(1.0)

    def stop_all(self) -> None:
        """Have every driver flush and end. Their jobs stay unfinished."""
        with self._lock:
            self._stopping = True
            self._publish()
            jobs = list(self._open.values())
        for job in jobs:
            job.stop.set()
        deadline = time.monotonic() + _STOP_PATIENCE_S
        for job in jobs:
            if job.thread:
                job.thread.join(max(0.0, deadline - time.monotonic()))
        with self._lock, suppress(OSError, FarmError):
            self._end_finished()
            self._save_progress()
        ray.kill(self._reporter)

    def _queue(self, job: StoredJob) -> None:
        record = job.record()
        with self._lock:
            self._open[job.id] = _OpenJob(job, record["owner"], record["paused"], record["cancelled"])
        if record["paused"]:
            self._supervisor.pause(job.id, True)
        _log.info("Job %s (%s) of %s is queued.", job.id, record["campaign"], record["owner"])

    def _start_next(self) -> None:
        queued = [job for job in self._open.values() if not job.thread and not job.cancelled]
        running = [
            RunningJob(job.owner, time.monotonic() - job.started_at, job.paused)
            for job in self._open.values()
            if job.thread
        ]
        place = (
            next_to_start([job.owner for job in queued], running, self._cpus, allotted_memory().free_share)
            if queued
            else None
        )
        if place is not None:
            job = queued[place]
            job.stored.update(status="running")
            job.thread = threading.Thread(target=self._carry_out, args=(job,), name="farm-job", daemon=True)
            job.started_at = time.monotonic()
            self._publish()
            job.thread.start()

    def _end_finished(self) -> None:
        for job in list(self._open.values()):
            if job.thread and job.thread.is_alive():
                continue
            if ending := job.ending or (job.cancelled and ("cancelled", None)):
                status, error = ending
                if status != "done":
                    with suppress(FarmError):
                        self._supervisor.end_job(
                            job.stored.id, "failed" if status == "failed" else "cancelled"
                        )
                job.stored.update(status=status, error=error, **_progress_of(job))
                del self._open[job.stored.id]
                self._publish()
                _log.info("Job %s ended as %s. %s", job.stored.id, status, error or "")

    def _save_progress(self) -> None:
        """So that the pages of a farm that was killed go on from about where they were."""
        self._saved_at = time.monotonic()
        for job in self._open.values():
            if progress := _progress_of(job):
                job.stored.update(**progress)

    def _publish(self) -> None:
        """Tell the live page of the jobs that send it no events."""
        with self._lock:
            self._supervisor.list_jobs([self._listed(record) for record in paged(self._store.records())[0]])

    def _listed(self, record: Record) -> SubmittedJob:
        status = record["status"]
        if self._stopping and status not in ENDED and not record["cancelled"]:
            status = "interrupted"
        known = {
            name: record[name] for name in ("id", "campaign", "track", "submitted_at", "last_seen", "error")
        }
        hidden = record["finalists"] is not None
        size = 1.0 if hidden else record["budget_s"] / TYPICAL_TEST_S
        return SubmittedJob(
            status=status, private=record["role"] == "author", hidden=hidden, size=size, **known
        )

    def _carry_out(self, job: _OpenJob) -> None:
        ending: _Ending | None = "failed", "Its log can't be written."
        with suppress(OSError), job_log(job.stored.log_path) as log:
            try:
                ending = self._drive(job, log)
            except FarmError as error:
                ending = "failed", job.stored.plainly(str(error))
            except Exception as error:
                traceback.print_exc(file=log)
                ending = (
                    "failed",
                    f"The job's driver raised {type(error).__name__}; its log has the traceback.",
                )
            print(
                f"The job ended as {ending[0]}. {ending[1] or ''}" if ending else "The job was stopped.",
                file=log,
            )
        job.ending = ending

    def _drive(self, job: _OpenJob, log: TextIO) -> _Ending | None:
        """See the job through, and write its report. None if it was stopped first."""
        stored, plan, record = job.stored, job.stored.plan(), job.stored.record()
        try:
            pools = plan.track.hosting.pools_of(plan.campaign, self._settings.simulators)
            require_same_installation(plan)
        except InputError as error:
            raise FarmError(f"The farm was restarted with another simulator. {error}") from None
        display = ProgressDisplay(stored.id, log)

        def show(status: dict[str, Any]) -> None:
            # The log's last line says that better.
            problems = [one for one in status["health"]["problems"] if one["name"] != "FarmNoResults"]
            display.update(status | {"health": {"problems": problems}})
            job.last_seen = next((one for one in status["jobs"] if one["id"] == stored.id), job.last_seen)

        farm = self._supervisor
        work = Job(stored.id, farm.id, farm.reach, plan, pools, self._settings.max_share, True, job.owner)
        competes, is_final = record["competition"] is not None, record["finalists"] is not None
        tools = self._sandboxed_tools(record, plan.campaign)
        work = replace(
            work, sandbox_tools=tools, sandbox_agents=bool(tools) and not competes, echo=partial(echo_to, log)
        )
        if run_job(work, job.stop, show) != "done":
            return None
        lines, boards, cause = ray.get(
            self._reporter.finish.remote(plan.campaign.track, plan.location, competes)
        )
        log.write(lines)
        cause = stored.plainly(cause) if cause else job.last_seen.get("trouble")
        if cause and competes:
            return "failed", cause
        stored.update(scores=boards if is_final else entry_scores(boards))
        return "done", cause

    def _sandboxed_tools(self, record: Record, campaign: BaseCampaign) -> frozenset[str]:
        """The authors' tools. They are checked again, since a farm without a sandbox may have taken them."""
        finalists = record["finalists"]
        senders = {job: [name] for name, job in (finalists or {}).items()}
        sandboxed: list[str] = []
        for job, names in ({record["id"]: list(campaign.tools)} if finalists is None else senders).items():
            sender = self._store.find(job)
            if self._settings.sandboxes(sender.record()["role"]):
                own = campaign.model_copy(update={"tools": {name: campaign.tools[name] for name in names}})
                require_fit_for_sandbox(own, sender.path / "files", agents_too=not record["competition"])
                sandboxed += names
        if sandboxed:
            require_sandbox(self._store.database.folder, self._settings.results)
        return frozenset(sandboxed)


def _progress_of(job: _OpenJob) -> dict[str, Any]:
    return {"last_seen": job.last_seen} if job.last_seen else {}
