"""When to stop replacing something that keeps dying: a run's process, a job's driver or the farm's actors."""

import math
from collections.abc import Callable

# A process that serves others has done some good if it lasted this long.
QUICK_S = 60.0


class LossStreak:
    """Counts losses in a row. Progress ends a streak, and so does `forgiven_after_s` without a loss."""

    def __init__(self, limit: int, clock: Callable[[], float], forgiven_after_s: float = math.inf) -> None:
        self._limit, self._clock, self._forgiven_after_s = limit, clock, forgiven_after_s
        self._lost_at = clock()
        self.count = 0

    @property
    def is_hopeless(self) -> bool:
        """Whether another try would end the same way."""
        return self.count >= self._limit

    def note_loss(self) -> None:
        """Add a loss to the streak, or begin a new one."""
        now = self._clock()
        self.count = self.count + 1 if now - self._lost_at < self._forgiven_after_s else 1
        self._lost_at = now

    def note_progress(self) -> None:
        """End the streak."""
        self.count = 0
