"""One job's results on their way to the folder and the dashboards. The metrics actor has one per job."""

import json
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Generic

from farm.core.errors import FarmError
from farm.core.wording import count_of
from farm.engine.campaign.runs import RunKey
from farm.engine.recovery.attempts import Attempt, AttemptId, Fence, Progress
from farm.engine.recovery.faults import Fault
from farm.engine.results import layout
from farm.engine.results.damage import DamagedFile
from farm.engine.results.runs import RunRecord
from farm.engine.results.store import shown
from farm.engine.results.writer import BaseWriter, Files
from farm.operations.monitoring.monitor import Monitor

_log = logging.getLogger("farm")


class Recorder(ABC, Generic[Files]):
    """Stores and shows what attempts report, taking word only from each run's latest one.

    A subclass takes what is its tracks' own: tests, or stages.
    """

    def __init__(self, job: str, writer: BaseWriter[Files], monitor: Monitor) -> None:
        self._job, self._writer, self._monitor = job, writer, monitor
        self.folder = self._writer.folder
        self._fence = Fence()
        self._failing: tuple[str, float] | None = None
        self._broken: Fault | None = None
        self._unwritten = 0
        try:
            self._unfinished = self._restore()
        except BaseException:
            self._writer.release()
            raise

    @property
    def trouble(self) -> Fault | None:
        """None while writing works. A `final` one won't pass."""
        if self._broken or not (failing := self._failing):
            return self._broken
        lost = f"; {count_of(self._unwritten, f'finished {self.folder.unit}')} not stored" * bool(
            self._unwritten
        )
        return Fault(failing[0] + lost, seconds=time.monotonic() - failing[1])

    def hand_over(self) -> list[RunKey]:
        """Give a driver the runs still to do. Attempts that began before this no longer count."""
        self._fence = Fence()
        return list(self._unfinished)

    def begin(self, attempt_id: AttemptId, afresh: bool) -> Attempt | None:
        """Make this the run's latest attempt, and say what it has to replay. None if writing fails."""
        key = attempt_id.key
        if key not in self._unfinished or self._broken:
            return None  # A former driver's late message may ask for a run that has ended.
        self._fence.shut(key)
        with self._writing():
            if afresh:
                self._writer.supersede(key)
            for damage in self._writer.check_run(key):
                self._monitor.error(f"{damage.file} is lost, and what it held is made again.", self._job, key)
            self._writer.run(key).reopen()
            stored = self._carry_on(key)
            self._monitor.run_started(self._job, key)
            self._fence.admit(attempt_id)
            return Attempt(attempt_id, stored)
        return None

    def log(self, attempt_id: AttemptId, node: str, level: str, messages: Iterable[str]) -> None:
        """Add to a run's log."""
        if self._fence.admits(attempt_id):
            now = datetime.now(UTC).isoformat(timespec="milliseconds")
            context = {
                "time": now,
                "level": level,
                "campaign": self.folder.campaign.name,
                **attempt_id.key._asdict(),
            }
            lines = (json.dumps(context | {"node": node, "message": message}) + "\n" for message in messages)
            self._writer.run(attempt_id.key).log("".join(lines).encode())

    def keep_file(self, attempt_id: AttemptId, name: str, data: bytes) -> None:
        """Store a file of a run's `run.dir`."""
        if self._fence.admits(attempt_id):
            self.folder.store.write(f"{layout.own_folder(attempt_id.key)}/{name}", data)

    def end(self, attempt_id: AttemptId, node: str, record: RunRecord) -> int | None:
        """Note how a run ended, for the next flush. Returns its number of steps; None to a stale attempt."""
        if not self._fence.admits(attempt_id) or self._broken:
            return None
        files = self._writer.run(attempt_id.key)
        message = (
            f"Ended as {record.status} with {files.steps} {self.folder.unit}s. {record.error or ''}".strip()
        )
        self.log(attempt_id, node, "error" if record.status in ("crashed", "timeout") else "info", [message])
        files.ending = record
        self._fence.shut(attempt_id.key)
        if record.status != "cancelled":
            self._unfinished.pop(attempt_id.key, None)
        self._monitor.run_ended(self._job, attempt_id.key, record)
        return files.steps

    def flush(self, is_tick: bool = False) -> None:
        """Bring the folder up to date, or note why not. On a tick, the newest rows may wait."""
        with self._writing():
            # Only a whole flush shows that a failure is over.
            (self._writer.tick if is_tick and not self._failing else self._writer.flush)()
            self._failing = None
        self._unwritten = self._writer.unwritten()
        with self._showing():
            error = self._failing[0] if self._failing else None
            self._monitor.flushed(self._job, error, *self.folder.store.disk_bytes())

    def release(self) -> None:
        """Let go of the folder."""
        self._writer.release()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except (OSError, FarmError) as error:
            self._failing = (str(error), self._failing[1] if self._failing else time.monotonic())
        except Exception as error:
            # Another try would fail too. It ends this job, and must not reach the actor that all jobs share.
            _log.exception("Job %s can't be recorded.", self._job)
            self._broken = self._broken or Fault(f"{type(error).__name__}: {error}", final=True)

    @contextmanager
    def _showing(self) -> Iterator[None]:
        try:
            yield
        except Exception:
            _log.exception("The dashboards missed news of job %s.", self._job)

    def _restore(self) -> dict[RunKey, None]:
        """Show what the folder holds, and return the runs still to do."""
        folder = self.folder
        ended = folder.final_endings()
        self._monitor.job_opened(self._job, folder.campaign, folder.runs(), shown(folder.location))
        started = folder.started_runs()
        for key in folder.runs():
            if key in started:
                with suppress(DamagedFile):  # It is mended when the run begins.
                    self._show_stored(key)
            if key in ended:
                self._monitor.run_ended(self._job, key, ended[key])
        return dict.fromkeys(key for key in folder.runs() if key not in ended)

    @abstractmethod
    def _carry_on(self, key: RunKey) -> Progress:
        """Make what a run has stored ready for its next attempt, and show it."""

    @abstractmethod
    def _show_stored(self, key: RunKey) -> None:
        """Show what the folder holds of a run."""
