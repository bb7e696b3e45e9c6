"""The state machine of a job's runs: waiting, running, and then ended or waiting again."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from farm.engine.campaign.runs import RunKey
from farm.engine.recovery.attempts import Attempt, Ended, Lost
from farm.engine.recovery.losses import LossStreak
from farm.engine.results.runs import NOT_INSTALLED, RunRecord
from farm.engine.scheduling.backlog import Backlog, Group
from farm.engine.scheduling.run_limit import RunLimit

MAX_LOSSES = 3
MAX_ABANDONED = 10
# On a cluster, Ray repeats the error of a failed install for ten seconds before it tries again.
REINSTALL_AFTER_S = 11.0


@dataclass
class _History:
    """One run across its attempts."""

    losses: LossStreak
    started_at: float | None = None
    attempts: int = 0
    most_steps: int = 0
    # Attempts in a row that lost touch with the farm, and stored nothing.
    abandoned: int = 0
    afresh: bool = False
    # Counted when the next attempt begins, since only then does the store say how far this one got.
    last_loss: Lost | None = None


class RunStates:
    """Decides which run starts, and what follows when an attempt ends. It does no input or output.

    `clock` gives Unix time, for the runs' records.
    """

    def __init__(
        self, run_limit: RunLimit, group_of: Callable[[RunKey], Group], clock: Callable[[], float]
    ) -> None:
        self._run_limit, self._group_of, self._clock = run_limit, group_of, clock
        self._histories = defaultdict[RunKey, _History](lambda: _History(LossStreak(MAX_LOSSES, clock)))
        self._waiting = Backlog((), group_of)
        self._resting: dict[RunKey, float] = {}
        self._failed_installs: dict[str, float] = {}
        self.running: set[RunKey] = set()
        self.ran_short_of_memory = False
        self.halted: dict[str, str] = {}
        # The runs that stay unfinished though their setup goes on, and why.
        self.given_up: dict[RunKey, str] = {}

    @property
    def all_ended(self) -> bool:
        """Whether no run waits or runs."""
        return not self._waiting and not self.running and not self._resting

    def carry_on(self, unfinished: Iterable[RunKey]) -> None:
        """Begin, or begin again after the farm's actors were lost, with the runs that the store lacks."""
        wanted = (key for key in unfinished if key.setup not in self.halted and key not in self.given_up)
        self._waiting = Backlog(wanted, self._group_of)
        self.running.clear()
        self._resting.clear()

    def take(self, workers: int) -> tuple[RunKey, bool] | None:
        """The run to start, if there is room for one, and whether what it has stored is to be superseded."""
        for rested in [key for key, until in self._resting.items() if until <= self._clock()]:
            del self._resting[rested]
            self.put_back(rested)
        if not self._waiting or len(self.running) >= self._run_limit.limit(workers):
            return None
        key = self._waiting.take(self.running)
        return (key, self._histories[key].afresh) if key else None

    def put_back(self, key: RunKey) -> None:
        """Make a run the next to start, unless its setup is halted."""
        if key.setup not in self.halted:
            self._waiting.put_first(key)

    def halt(self, setup: str, why: str) -> None:
        """Start no more runs under a setup. They stay unfinished."""
        self.halted[setup] = why
        self._waiting.drop_setup(setup)

    def begin(self, attempt: Attempt) -> RunRecord | None:
        """Count a run as running, or return its end if it was lost too often without progress."""
        key, stored = attempt.id.key, attempt.stored
        history = self._histories[key]
        if stored.steps > history.most_steps:
            history.most_steps = stored.steps
            history.losses.note_progress()
            history.abandoned = 0
        if history.abandoned >= MAX_ABANDONED:
            self.given_up[key] = f"Run {key} lost touch with the farm {MAX_ABANDONED} times without progress."
            return self._completed(key, RunRecord("cancelled", self.given_up[key], stored.generation_s))
        if loss := history.last_loss:
            history.losses.note_loss()
            if history.losses.is_hopeless:
                error = f"Its process was lost {MAX_LOSSES} times without progress. {loss.cause}"
                return self._completed(key, RunRecord("crashed", error, stored.generation_s))
        history.attempts += 1
        history.started_at = history.started_at or self._clock()
        history.afresh, history.last_loss = False, None
        self.running.add(key)
        return None

    def end(self, ended: Ended) -> RunRecord | None:
        """Take an attempt's end, and return the run's. None means that the run waits to start again."""
        key, ending = ended.id.key, ended.ending
        history = self._histories[key]
        self.running.remove(key)
        if ended.worker_is_free:
            self._waiting.note_free_worker(key)
        match ending:
            case RunRecord():
                return self._completed(key, ending)
            case Lost(not_installed=True):
                retry_at = self._failed_installs.setdefault(key.tool, self._clock() + REINSTALL_AFTER_S)
                if history.attempts > 1 and self._clock() >= retry_at:
                    return self._completed(key, RunRecord("crashed", f"{NOT_INSTALLED}\n{ending.cause}"))
                self._resting[key] = retry_at
                return None
            case Lost():
                history.last_loss = ending
                if ending.out_of_memory:
                    self._note_shortage()
            case "abandoned":
                history.abandoned += 1
            case "diverged":
                history.afresh = True
            case "crowded":
                history.attempts -= 1
                history.started_at = history.started_at if history.attempts else None
                self._note_shortage()
        self.put_back(key)
        return None

    def _note_shortage(self) -> None:
        self._run_limit.note_shortage(len(self.running))
        self.ran_short_of_memory = True

    def _completed(self, key: RunKey, record: RunRecord) -> RunRecord:
        history = self._histories[key]
        return record._replace(
            started_at=history.started_at, ended_at=self._clock(), attempts=history.attempts
        )
