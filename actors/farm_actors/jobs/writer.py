"""The part of the metrics actor that stores what runs report."""

import os
import pickle
import threading
import time
import traceback
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from typing import TYPE_CHECKING, Any

import ray

from farm.core.errors import FarmError
from farm.driving.scheduling.events import Charged, Waiting
from farm.engine.campaign.runs import RunKey
from farm.engine.recovery.attempts import Attempt, AttemptId
from farm.engine.recovery.faults import Fault
from farm.engine.recovery.ports import JobEnd
from farm.engine.results.runs import RunRecord
from farm_actors.cluster.environment import restore_user_home

if TYPE_CHECKING:
    from farm.driving.oracle.records import TestRecord
    from farm.engine.results.stages import StageRecord
    from farm.operations.monitoring.monitor import Monitor

# A test waits three ticks at most. With its way here and the writing itself, it is stored within 2 s.
_TICK_S = 0.5
_KEPT_LINES = 1000


class JobWriter:
    """Has a `Recorder` for each job. While it writes, calls wait, which pushes back on their senders."""

    def __init__(self, monitor: "Monitor", storage_variables: dict[str, str]) -> None:
        restore_user_home()
        os.environ.update(storage_variables)
        self._monitor = monitor
        self._jobs: dict[str, Any] = {}
        self._printed: dict[str, deque[str]] = defaultdict(lambda: deque(maxlen=_KEPT_LINES))
        self._attempts = count(1)
        self._lock = threading.Lock()
        threading.Thread(target=self._keep_flushing, daemon=True).start()

    @ray.method(concurrency_group="health")
    def ping(self) -> None:
        """Show that the actor is alive."""

    def open_job(
        self, job: str, location: str, manifest: dict[str, Any], redo: list[RunKey]
    ) -> list[RunKey] | Exception:
        """Take a results folder, unless this job has it already, and return the runs still to do."""
        from farm_actors.jobs.recorders import open_recorder

        with self._lock:
            try:
                if job not in self._jobs:
                    self._jobs[job] = open_recorder(job, location, manifest, redo, self._monitor)
            except (FarmError, OSError) as error:
                return error
            return self._jobs[job].hand_over()

    def close_job(self, job: str, status: JobEnd) -> str | None:
        """Flush and let go of the folder. Returns why the last results could not be written, if so."""
        with self._lock:
            if not (recorder := self._jobs.pop(job, None)):
                return None
            recorder.flush()
            self._monitor.job_closed(job, "failed" if recorder.trouble else status)
            recorder.release()
            return recorder.trouble.message if recorder.trouble else None

    def flush(self, job: str) -> Fault | None:
        """Write a job's results now, and return its `write_trouble`."""
        with self._lock:
            self._jobs[job].flush()
        return self.write_trouble(job)

    @ray.method(concurrency_group="health")
    def write_trouble(self, job: str) -> Fault | None:
        """Why a job's results can't be written, and for how many seconds."""
        return self._jobs[job].trouble

    def begin_run(self, job: str, key: RunKey, afresh: bool) -> Attempt | None:
        """Admit an attempt; with `afresh`, supersede what is stored. None while the job has to wait."""
        if job in self._monitor.paused_jobs:
            return None
        with self._lock:
            return self._jobs[job].begin(AttemptId(job, key, next(self._attempts)), afresh)

    def put_off_run(self, attempt_id: AttemptId) -> None:
        """Show a run as pending again, since its attempt never began."""
        self._monitor.run_put_off(attempt_id.job, attempt_id.key)

    def stored(self, attempt_id: AttemptId, index: int) -> bytes:
        """Stored tests from `index` to the end of its file, as (points, finding, charged seconds)."""
        records = self._jobs[attempt_id.job].folder.records_around(attempt_id.key, index)
        rows = [(r.road_points, r.finding, r.charged_s) for r in records if r.number >= index]
        return pickle.dumps(rows)

    def salvaged(self, attempt_id: AttemptId, after: int) -> bytes:
        """The tests past an index that were saved from behind a damaged file."""
        return pickle.dumps(self._jobs[attempt_id.job].folder.salvaged(attempt_id.key, after))

    def driven(self, job: str, setups: list[str]) -> bytes:
        """A job's stored drives under some setups, for a scheduler to reuse."""
        with self._lock:
            return pickle.dumps(self._jobs[job].driven(setups))

    def stored_stages(self, attempt_id: AttemptId) -> list["StageRecord"]:
        """The stages that earlier attempts at a run have stored."""
        with self._lock:
            return self._jobs[attempt_id.job].stages_of(attempt_id.key)

    def add_stage(self, attempt_id: AttemptId, record: "StageRecord") -> None:
        """Store a stage of a run."""
        self._store(attempt_id, record)

    def set_paused(self, jobs: set[str]) -> None:
        """Name the jobs that begin no more runs for now."""
        self._monitor.paused_jobs = jobs

    def end_run(self, attempt_id: AttemptId, node: str, record: RunRecord) -> int | None:
        """Note how a run ended, and return its number of tests. None if the attempt no longer counts."""
        with self._lock:
            self._echo(attempt_id, lines if len(lines := (record.error or "").splitlines()) > 1 else [])
            return self._jobs[attempt_id.job].end(attempt_id, node, record)

    def log(self, attempt_id: AttemptId, node: str, level: str, messages: list[str]) -> None:
        """Add to a run's log."""
        with self._lock, suppress(OSError):
            if recorder := self._jobs.get(attempt_id.job):
                self._echo(attempt_id, messages if level == "info" else [])
                recorder.log(attempt_id, node, level, messages)

    @ray.method(concurrency_group="health")
    def printed(self, job: str) -> list[str]:
        """The latest lines that a job's tools have printed since the last call, with their tracebacks."""
        return list(self._printed.pop(job, ()))

    def keep_file(self, attempt_id: AttemptId, name: str, data: bytes) -> None:
        """Store a file of a run's `run.dir`."""
        if recorder := self._jobs.get(attempt_id.job):
            recorder.keep_file(attempt_id, name, data)

    def record(self, message: bytes, pool: int) -> list[str]:
        """Take a scheduler's events and snapshot, and return the jobs whose results can't be written."""
        # If this fails, a job that lacks a test fails by itself, and the others go on.
        with _only_logged():
            self._record(message, pool)
        return [job for job, recorder in self._jobs.items() if recorder.trouble]

    def _echo(self, attempt_id: AttemptId, lines: list[str]) -> None:
        self._printed[attempt_id.job].extend([f"{attempt_id.key}| {line}" for line in lines])

    def _record(self, message: bytes, pool: int) -> None:
        events, snapshot = pickle.loads(message)
        for event in events:
            if isinstance(event, Charged):
                self._store(*event)
            elif isinstance(event, Waiting):
                self._keep(*event)
            else:
                with _only_logged():
                    self._report(event)
        if snapshot:
            with _only_logged():
                self._monitor.snapshot(snapshot, pool)

    def _store(self, attempt_id: AttemptId, record: "TestRecord | StageRecord") -> None:
        with self._lock:
            if recorder := self._jobs.get(attempt_id.job):
                recorder.add(attempt_id, record)

    def _keep(self, attempt_id: AttemptId, record: "TestRecord") -> None:
        with self._lock, suppress(OSError):
            if recorder := self._jobs.get(attempt_id.job):
                recorder.keep_waiting(attempt_id, record)

    def _report(self, fault: Fault) -> None:
        job, key, _ = fault.attempt_id or (None, None, None)
        self._monitor.error(fault.message, job, key, fault.node or None)
        if fault.attempt_id:
            self.log(fault.attempt_id, fault.node, "warning", [fault.message])

    def _after_tick(self) -> None:
        pass

    def _keep_flushing(self) -> None:
        try:
            while True:
                time.sleep(_TICK_S)
                with self._lock:
                    for recorder in self._jobs.values():
                        recorder.flush(is_tick=True)
                self._after_tick()
        finally:
            # An actor that has stopped writing must not look alive; its replacement recovers.
            traceback.print_exc()
            os._exit(1)


@contextmanager
def _only_logged() -> Iterator[None]:
    """For what must not cost the tests that come after it."""
    try:
        yield
    except Exception:
        traceback.print_exc()
