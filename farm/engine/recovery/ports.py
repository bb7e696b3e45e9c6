"""What a job's driver needs from outside: a track's way to carry out attempts, and a store for results."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, Protocol

from farm.engine.campaign.runs import RunKey
from farm.engine.recovery.attempts import Attempt, AttemptId, Ended
from farm.engine.recovery.faults import Fault
from farm.engine.results.runs import RunRecord
from farm.engine.scheduling.backlog import Group
from farm.engine.scheduling.run_limit import RunLimit

JobEnd = Literal["done", "cancelled", "failed"]


class ActorsLost(Exception):
    """An actor that the job relies on is dead, or not there yet. Any call to either port may raise it."""


class StopOverdue(Exception):
    """A stop was asked for, and the actors don't answer."""


class Stall(NamedTuple):
    """Why a job can't go on for now. With an `error` it has waited long enough, unless it is patient."""

    warning: str
    error: str | None = None


class Outlook(NamedTuple):
    """What an executor sees: how many workers its runs feed, and attempts that it had to stop.

    `halted` has the setups under which no run can get anywhere, and why.
    """

    workers: int
    stopped: tuple[Ended, ...] = ()
    stall: Stall | None = None
    halted: Mapping[str, str] = {}


class RunExecutor(Protocol):
    """A track's way to carry out attempts. It retries nothing: it only says how each ended, once.

    An attempt skips what is stored, and sends the rest to the store under its id. By the time that its end
    is reported, the store must have all of that.
    """

    run_limit: RunLimit

    def group_of(self, key: RunKey) -> Group:
        """The runs that this one may, or must, follow in a worker."""

    def open(self) -> None:
        """Get ready. Called after the store has opened the job, and again whenever actors were lost."""

    def start(self, attempt: Attempt, alone: bool) -> None:
        """Start an attempt. One that is `alone` must not end as `crowded`, or the job would never end."""

    def collect(self, timeout_s: float) -> list[Ended]:
        """Wait up to this long for attempts to end."""

    def look(self) -> Outlook:
        """Called about twice a second."""

    def stop(self) -> list[Ended]:
        """End every attempt now; as `cancelled`, unless it had ended already."""

    def abandon(self) -> None:
        """End every attempt without a word to the actors, which are gone."""

    def close(self) -> None:
        """Let go of the job, after `stop`."""


class RunStore(Protocol):
    """Keeps a job's results. If it is lost, its successor has only what was flushed."""

    def open_job(self) -> list[RunKey]:
        """Take the job's results folder, and return the runs still to do."""

    def begin_run(self, key: RunKey, afresh: bool) -> Attempt | None:
        """Admit a new attempt, and no earlier one any more. None while results can't be written."""

    def put_off_run(self, attempt_id: AttemptId) -> None:
        """Show a run as pending again, since its attempt never began."""

    def warn(self, attempt_id: AttemptId, node: str, message: str) -> None:
        """Add to a run's log."""

    def end_run(self, attempt_id: AttemptId, node: str, record: RunRecord) -> int | None:
        """Note how a run ended, and return its number of steps. None if the attempt no longer counts."""

    def flush(self) -> Fault | None:
        """Write everything now."""

    def write_trouble(self) -> Fault | None:
        """None while writing works."""

    def close_job(self, end: JobEnd) -> str | None:
        """Flush and let go of the folder. Returns why the last results could not be written, if so."""

    def show_status(self) -> None:
        """Show the job's progress to whoever watches it."""
