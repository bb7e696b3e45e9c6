"""When to ping a process, and when its silence means that it is frozen."""

from collections.abc import Callable
from typing import Literal

# A longer gap between two checks means that the checker slept, as a laptop does, not the process.
_LONGEST_GAP_S = 6.0


class Liveness:
    """Follows one process from its first ping on.

    Silence counts only once it has answered, since it may wait long for a node.
    """

    def __init__(self, ping_every_s: float, silence_limit_s: float, clock: Callable[[], float]) -> None:
        self._ping_every_s, self._silence_limit_s, self._clock = ping_every_s, silence_limit_s, clock
        self._awaiting_answer, self._ever_answered = True, False
        self._checked_at = clock()
        self._silent_s = 0.0

    def note_life(self) -> None:
        """Take a sign of life other than an answer."""
        self._silent_s, self._checked_at = 0.0, self._clock()

    def note_answer(self) -> None:
        """Take the answer to the last ping."""
        self._awaiting_answer, self._ever_answered = False, True
        self.note_life()

    def check(self) -> Literal["well", "ping", "frozen"]:
        """Call often. On `ping`, the caller sends one."""
        now = self._clock()
        self._silent_s += min(now - self._checked_at, _LONGEST_GAP_S)
        self._checked_at = now
        if not self._awaiting_answer and self._silent_s >= self._ping_every_s:
            self._awaiting_answer, self._silent_s = True, 0.0
            return "ping"
        return "frozen" if self._ever_answered and self._silent_s > self._silence_limit_s else "well"
