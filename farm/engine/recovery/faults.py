"""The one shape in which something that went wrong passes between the farm's parts."""

from typing import NamedTuple

from farm.engine.recovery.attempts import AttemptId


class Fault(NamedTuple):
    """A failure of a simulator, a node or the results store, told in the first line of its message."""

    message: str
    # It would come again, so there is no use in a retry or in waiting.
    final: bool = False
    # Where it struck, if that is known.
    node: str = ""
    attempt_id: AttemptId | None = None
    # How long it has lasted, for one that goes on.
    seconds: float = 0.0
    # The code under test failed, not the farm's own.
    of_agent: bool = False
