"""Starts each job's driver as a Ray job, and starts it again if it is lost."""

import logging
import shlex
import sys
import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import ray
from ray.job_submission import JobSubmissionClient

from farm.core.errors import FarmError, InputError
from farm.core.processes.killing import find_process, kill_tree
from farm.driving.campaign.pools import pools_of
from farm.engine.recovery.losses import QUICK_S, LossStreak
from farm.operations.service.jobs import ENDED, FarmSettings, JobFolder, JobStatus, JobStore
from farm_actors.cluster import nodes
from farm_actors.launch.supervisor import Supervisor

_log = logging.getLogger("farm")
_MAX_RUNNING = 16
_ASK_RAY_EVERY_S = 2.0
_STOP_PATIENCE_S = 15.0
_MAX_DRIVER_LOSSES = 3
_ANSWER_WITHIN_S = 15.0
# A job whose driver hasn't begun fails once Ray's Jobs API has failed for this long.
API_PATIENCE_S = 60.0
_DRIVER_PROGRAM = "farm.cli._job_driver"


@dataclass
class _OpenJob:
    """A job that has not ended. `submission` is Ray's id for its present driver."""

    folder: JobFolder
    losses: LossStreak
    submission: str | None = None
    asked_at: float = 0.0
    cancelled_at: float | None = None
    api_failing_since: float | None = None


class _ApiFailure(FarmError):
    """Ray's Jobs API refused, or didn't answer."""


class JobLauncher:
    """Runs a standing farm's jobs. `tend` is for one thread; the other methods answer requests on any."""

    def __init__(self, store: JobStore, settings: FarmSettings, supervisor: Supervisor) -> None:
        self._store, self._settings, self._supervisor = store, settings, supervisor
        self.status, self.drain = supervisor.status, supervisor.drain
        self._open: dict[str, _OpenJob] = {}
        self._lock = threading.Lock()
        try:
            self._ray = JobSubmissionClient(ray.get_runtime_context().gcs_address)
        except (OSError, RuntimeError, ValueError) as error:
            raise FarmError(
                f"Ray's Jobs API does not answer; the head needs its dashboard on. {error}"
            ) from None
        for job in store.all():
            if job.read()["status"] not in ENDED:
                self._take_again(job)

    def take(self, job: JobFolder) -> None:
        """Queue a job."""
        with self._lock:
            self._open[job.id] = _OpenJob(job, LossStreak(_MAX_DRIVER_LOSSES, time.monotonic, QUICK_S))
        _log.info("Job %s (%s) is queued.", job.id, job.read()["campaign"])

    def cancel(self, job: JobFolder) -> None:
        """Have a job stop, unless it has ended."""
        with self._lock:
            if job.id in self._open:
                job.update(cancelled=True)
                job.stop_path.touch()
                self._open[job.id].cancelled_at = time.monotonic()

    def pause(self, job: str, paused: bool) -> None:
        """Hold a job back, also across a restart, or let it go on."""
        with self._lock:
            self._store.find(job).update(paused=paused)
        self._supervisor.pause(job, paused)

    def progress_of(self, job: str) -> dict[str, Any]:
        """What the live page shows of a job, if anything."""
        with suppress(FarmError):
            return next((shown for shown in self.status()["jobs"] if shown["id"] == job), {})
        return {}

    def tend(self) -> None:
        """Start, watch and end drivers. Call a few times a second."""
        with self._lock:
            jobs = list(self._open.values())
        for job in jobs:
            try:
                if job.submission:
                    self._watch(job, job.submission)
                elif job.cancelled_at:
                    self._end(job, "cancelled")
                elif sum(other.submission is not None for other in jobs) < _MAX_RUNNING:
                    self._start(job)
            except (OSError, RuntimeError, FarmError) as error:
                _log.warning("Job %s: %s", job.folder.id, error)
                if isinstance(error, _ApiFailure):
                    with suppress(OSError, FarmError):
                        self._give_up_in_time(job, error)
                time.sleep(1.0)

    def stop_all(self) -> None:
        """Have every driver flush and end. Their jobs stay unfinished."""
        running = [job for job in self._open.values() if job.submission]
        for job in running:
            with suppress(OSError):
                job.folder.stop_path.touch()
        deadline = time.monotonic() + _STOP_PATIENCE_S
        for job in running:
            while not self._reported_end(job) and time.monotonic() < deadline:
                time.sleep(0.1)
            self._kill(job.folder, job.submission)

    def _take_again(self, job: JobFolder) -> None:
        record = job.read()
        self._kill(job, record.get("submission"))
        self.take(job)
        if record.get("cancelled"):
            self.cancel(job)
        elif record.get("paused"):
            self._supervisor.pause(job.id, True)

    def _start(self, job: _OpenJob) -> None:
        folder, submission = job.folder, f"farm-{job.folder.id}-{uuid.uuid4().hex[:8]}"
        try:
            pools = pools_of(folder.plan().campaign, self._settings.simulators)
        except InputError:
            self._end(job, "failed", "The farm was restarted with another simulator.")
            return
        instructions = {
            "submission": submission,
            "farm": self._supervisor.id,
            "address": ray.get_runtime_context().gcs_address,
            "pools": pools,
            "max_share": self._settings.max_share,
        }
        with self._lock:
            if job.cancelled_at:
                return
            folder.stop_path.unlink(missing_ok=True)
            folder.write("order", instructions)
            folder.update(status="running", submission=submission)
        _ask(
            self._ray.submit_job,
            entrypoint=shlex.join([sys.executable, "-P", "-m", _DRIVER_PROGRAM, str(folder.path)]),
            submission_id=submission,
            entrypoint_label_selector=nodes.on(nodes.own_id())["label_selector"],
        )
        job.submission, job.api_failing_since = submission, None

    def _watch(self, job: _OpenJob, submission: str) -> None:
        now, gone = time.monotonic(), False
        if now - job.asked_at > _ASK_RAY_EVERY_S:
            job.asked_at = now
            gone = self._is_gone(job, submission)
        end = self._reported_end(job)
        if end and (end["status"] != "cancelled" or job.cancelled_at):
            self._end(job, end["status"], end["error"])
        elif job.cancelled_at and (gone or now - job.cancelled_at > _STOP_PATIENCE_S):
            self._kill(job.folder, submission)
            self._end(job, "cancelled")
        elif gone:
            job.submission = None
            job.losses.note_loss()
            _log.warning("The driver of job %s was lost.", job.folder.id)
            if job.losses.is_hopeless:
                cause = ""
                with suppress(_ApiFailure):
                    cause = _ask(self._ray.get_job_info, submission).message
                self._end(job, "failed", f"The job's driver was lost {job.losses.count} times. {cause}")

    def _end(self, job: _OpenJob, status: JobStatus, error: str | None = None) -> None:
        if status != "done":
            self._supervisor.end_job(job.folder.id, "failed" if status == "failed" else "cancelled")
        with self._lock:
            job.folder.update(status=status, error=error)
            del self._open[job.folder.id]
        _log.info("Job %s ended as %s. %s", job.folder.id, status, error or "")

    def _is_gone(self, job: _OpenJob, submission: str) -> bool:
        """A driver runs on this node, so once it has begun Ray need not be asked."""
        if process := _process_of(job.folder, submission):
            return not find_process(*process)
        is_gone = _ask(self._ray.get_job_status, submission).is_terminal()
        job.api_failing_since = None
        return is_gone

    def _give_up_in_time(self, job: _OpenJob, error: FarmError) -> None:
        job.api_failing_since = job.api_failing_since or time.monotonic()
        if time.monotonic() - job.api_failing_since >= API_PATIENCE_S:
            job.folder.stop_path.touch()
            self._end(job, "failed", f"The job's driver could not be started. {error}")

    def _kill(self, folder: JobFolder, submission: str | None) -> None:
        if process := _process_of(folder, submission):
            kill_tree(*process)
        elif submission:
            # Ray may have been restarted, and not know the job.
            with suppress(_ApiFailure):
                _ask(self._ray.stop_job, submission)

    @staticmethod
    def _reported_end(job: _OpenJob) -> dict[str, Any] | None:
        end = job.folder.read("end")
        return end if end.get("submission") == job.submission else None


def _process_of(folder: JobFolder, submission: str | None) -> tuple[int, float] | None:
    """The id and start time of a driver that has begun."""
    driver = folder.read("driver")
    return (driver["pid"], driver["started_at"]) if driver and driver["submission"] == submission else None


def _ask(method: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
    """Call the Jobs API, whose client has no deadline of its own."""
    answer: Future[Any] = Future()

    def call() -> None:
        try:
            answer.set_result(method(*args, **keywords))
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    try:
        return answer.result(_ANSWER_WITHIN_S)
    except Exception as error:
        raise _ApiFailure(f"Ray's Jobs API fails: {str(error) or 'it does not answer.'}") from None
