"""A job's driver: the loop that carries out the state machine's decisions, and outlives the farm's actors."""

import logging
import math
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from threading import Event

from farm.core.errors import FarmError
from farm.core.logs import about
from farm.core.wording import crash_site
from farm.engine.recovery.attempts import AttemptId, Ended, Ending, Lost
from farm.engine.recovery.losses import QUICK_S, LossStreak
from farm.engine.recovery.ports import ActorsLost, JobEnd, RunExecutor, RunStore, Stall, StopOverdue
from farm.engine.recovery.runs import RunStates
from farm.engine.results.runs import NOT_INSTALLED, RunRecord

_log = logging.getLogger("farm")
MAX_ACTOR_LOSSES = 6
_POLL_S = 0.2
_LOOK_EVERY_S = 0.5
_WRITE_PATIENCE_S = 60.0
_ACTORS_PATIENCE_S = 180.0
_RESTARTS: dict[Ending, str] = {
    "diverged": "It did not repeat its stored tests, so they move to superseded/ and it starts afresh.",
    "abandoned": "It lost touch with the farm, so it starts again and goes on from what it has stored.",
}
_WENT_ON = "It did not repeat its stored tests, so they stay and it got the rest of the budget."
_LOST = "Its process was lost, so it starts again and goes on from what it has stored."
_SHORT_OF_MEMORY = "Memory is short, so fewer runs go at once, and simulators may be idle."


@dataclass
class Driver:
    """Runs one job to its end, or until `stop` is set. A `patient` one waits out any stall."""

    campaign_name: str
    location: str
    store: RunStore
    executor: RunExecutor
    stop: Event
    patient: bool = False
    unit: str = "test"
    clock: Callable[[], float] = time.monotonic
    unix_clock: Callable[[], float] = time.time

    def __post_init__(self) -> None:
        self._runs = RunStates(self.executor.run_limit, self.executor.group_of, self.unix_clock)
        self._advice = f"What finished is kept; `farm resume {self.location}` carries on."
        self._unwritten_advice = f"What was written is kept; `farm resume {self.location}` does the rest."
        self._warned: set[str] = set()

    def run(self) -> JobEnd:
        """Return `done` or `cancelled`. On any error, too, what finished is stored."""
        losses = LossStreak(MAX_ACTOR_LOSSES, self.clock, QUICK_S)
        while True:
            try:
                return self._run_on_present_actors()
            except (ActorsLost, StopOverdue) as error:
                self.executor.abandon()
                if self.stop.is_set():
                    return "cancelled"
                losses.note_loss()
                if losses.is_hopeless:
                    raise FarmError(f"The farm's own actors keep dying. {self._advice}\n{error}") from None

    def _run_on_present_actors(self) -> JobEnd:
        self._open()
        try:
            end = self._work()
        except (ActorsLost, StopOverdue):
            raise
        except BaseException:
            with suppress(Exception):
                self._close("failed")
            raise
        self._close(end)
        return end

    def _open(self) -> None:
        deadline = self.clock() + _ACTORS_PATIENCE_S
        while True:
            try:
                self._runs.carry_on(self.store.open_job())
                self.executor.open()
                return
            except ActorsLost as error:
                if self.clock() > deadline:
                    raise FarmError(f"The farm's actors don't answer. {self._advice}\n{error}") from None
                if self.stop.wait(_POLL_S):
                    raise

    def _work(self) -> JobEnd:
        workers, looked_at = 0, -math.inf
        while not self.stop.is_set():
            if self.clock() - looked_at >= _LOOK_EVERY_S:
                looked_at = self.clock()
                workers = self._look()
            self._start_runs(workers)
            if self._runs.all_ended and not self.store.flush():
                if causes := [*self._runs.halted.values(), *self._runs.given_up.values()]:
                    raise FarmError("\n".join([*causes, self._advice]))
                return "done"
            self._settle(self.executor.collect(_POLL_S))
        return "cancelled"

    def _close(self, end: JobEnd) -> None:
        self._settle(self.executor.stop())
        self.executor.close()
        unwritten = self.store.close_job(end)
        self.store.show_status()
        if unwritten:
            raise FarmError(f"The last results could not be written: {unwritten}. {self._unwritten_advice}")

    def _start_runs(self, workers: int) -> None:
        while not self.stop.is_set() and (run := self._runs.take(workers)):
            key, afresh = run
            attempt = self.store.begin_run(key, afresh)
            if attempt is None:
                self._runs.put_back(key)
                return
            if record := self._runs.begin(attempt):
                self._end_run(attempt.id, "", record)
            else:
                self.executor.start(attempt, alone=len(self._runs.running) == 1)

    def _settle(self, attempts: Iterable[Ended]) -> None:
        for ended in attempts:
            if record := self._runs.end(ended):
                self._end_run(ended.id, ended.node, record)
            elif ended.ending == "crowded":
                self.store.put_off_run(ended.id)
            else:
                message = _RESTARTS.get(ended.ending, _LOST)
                if isinstance(ended.ending, Lost) and ended.ending.not_installed:
                    message = f"{NOT_INSTALLED} That is tried once more."
                _log.warning(message, extra=about(self.campaign_name, ended.id.key, ended.node))
                self.store.warn(ended.id, ended.node, message)
        if self._runs.ran_short_of_memory:
            self._heed("memory", Stall(_SHORT_OF_MEMORY))

    def _end_run(self, attempt_id: AttemptId, node: str, record: RunRecord) -> None:
        if record.diverged:
            _log.warning(_WENT_ON, extra=about(self.campaign_name, attempt_id.key, node))
            self.store.warn(attempt_id, node, _WENT_ON)
        steps = self.store.end_run(attempt_id, node, record)
        if steps is None:
            # A late message from this job's former driver took the run over, so the store lacks its end.
            self._runs.put_back(attempt_id.key)
            return
        cause = crash_site(record.error or "")
        _log.log(
            logging.WARNING if record.error else logging.INFO,
            f"Ended as {record.status} with {steps} {self.unit}s. {cause}".strip(),
            extra=about(self.campaign_name, attempt_id.key, node),
        )

    def _look(self) -> int:
        """Check for stalls and show progress. Returns the number of workers."""
        outlook = self.executor.look()
        for setup in outlook.halted.keys() - self._runs.halted.keys():
            self._runs.halt(setup, outlook.halted[setup])
            _log.warning(outlook.halted[setup].partition("\n")[0])
        self._settle(outlook.stopped)
        self._heed("executor", outlook.stall)
        self._heed("writing", self._writing_stall())
        self.store.show_status()
        return outlook.workers

    def _writing_stall(self) -> Stall | None:
        if not (trouble := self.store.write_trouble()):
            return None
        if trouble.final:
            raise FarmError(f"Results could not be recorded: {trouble.message}\n{self._unwritten_advice}")
        warning = f"Results can't be written, so the job waits until they can: {trouble.message}"
        error = f"Results could not be written for {trouble.seconds:.0f} s: {trouble.message}."
        return Stall(warning, error if trouble.seconds > _WRITE_PATIENCE_S else None)

    def _heed(self, topic: str, stall: Stall | None) -> None:
        """Give up if it is time to; else warn once, when the trouble begins."""
        if stall is None:
            if topic in self._warned:
                self._warned.remove(topic)
                _log.warning("The wait is over, and the job goes on.")
        elif stall.error and not self.patient:
            advice = self._unwritten_advice if self.store.write_trouble() else self._advice
            raise FarmError(f"{stall.error}\n{advice}")
        elif topic not in self._warned:
            self._warned.add(topic)
            _log.warning(stall.warning)
