"""One attempt at a run: its name, where it starts from, how it can end, and whether it still counts."""

from typing import Literal, NamedTuple

from farm.engine.campaign.runs import RunKey
from farm.engine.results.runs import RunRecord


class AttemptId(NamedTuple):
    """Names one attempt at a run. No other attempt at any run in the same store has its number."""

    job: str
    key: RunKey
    attempt: int


class Progress(NamedTuple):
    """What earlier attempts have stored. `steps` counts a track's units of work: tests, or stages."""

    steps: int = 0
    charged_s: float = 0.0
    generation_s: float = 0.0
    # Whether further steps were saved from behind a damaged file.
    has_salvage: bool = False


class Attempt(NamedTuple):
    """An attempt that the store has admitted."""

    id: AttemptId
    stored: Progress


class Lost(NamedTuple):
    """The attempt's process died, which may be the tool's own doing."""

    cause: str
    out_of_memory: bool = False
    # It never began, since its packages could not be installed.
    not_installed: bool = False


Ending = RunRecord | Lost | Literal["abandoned", "diverged", "crowded"]
"""How an attempt ended. Only a `RunRecord` ends the run too.

`abandoned`: it lost touch with the farm. `diverged`: it did not repeat what is stored. `crowded`: it never
began, for lack of memory.
"""


class Ended(NamedTuple):
    """Word of an attempt's end. A worker that outlived it can take another run of the same group."""

    id: AttemptId
    ending: Ending
    node: str = ""
    worker_is_free: bool = False


class Fence:
    """Tells each run's latest attempt from earlier ones, whose messages may still be on their way."""

    def __init__(self) -> None:
        self._latest: dict[RunKey, AttemptId] = {}

    def admit(self, attempt_id: AttemptId) -> None:
        """Make this the only attempt at its run that counts."""
        self._latest[attempt_id.key] = attempt_id

    def shut(self, key: RunKey) -> None:
        """Let no attempt at a run count."""
        self._latest.pop(key, None)

    def admits(self, attempt_id: AttemptId) -> bool:
        """Whether to take an attempt's message."""
        return self._latest.get(attempt_id.key) == attempt_id
