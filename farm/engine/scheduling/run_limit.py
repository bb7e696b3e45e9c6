"""How many of a job's runs go at once."""

import math
from collections.abc import Callable

FEWEST_RUNS = 16
# Where runs wait for nothing but a CPU, more of them only cost their workers' start-up.
_FEWEST_COMPUTING_RUNS = 4
_RETRY_EVERY_S = 15.0
_GROWTH = 1.1


class RunLimit:
    """Allows enough runs to feed the pool, or a `fixed` number; fewer for a while when memory is short.

    What a tool needs can't be known beforehand, so the limit is found by trying.
    """

    def __init__(
        self,
        fixed: int | None,
        clock: Callable[[], float],
        only_computing: bool = False,
        one_per_worker: bool = False,
    ) -> None:
        self._fixed, self._clock, self._one_per_worker = fixed, clock, one_per_worker
        self._fewest = _FEWEST_COMPUTING_RUNS if only_computing else FEWEST_RUNS
        self._ceiling: int | None = None
        self._changed_at = 0.0

    def limit(self, workers: int) -> int:
        """How many runs may go now, to feed this many workers, such as simulators. At least one."""
        # Generators mostly wait, but a pool stays busy only if some are ready whenever others are thinking.
        enough = workers if self._one_per_worker else max(self._fewest, workers + workers // 2)
        wanted = self._fixed or enough
        if self._ceiling is None:
            return wanted
        if self._ceiling < wanted and self._clock() - self._changed_at >= _RETRY_EVERY_S:
            self._ceiling, self._changed_at = math.ceil(self._ceiling * _GROWTH), self._clock()
        return min(wanted, self._ceiling)

    def note_shortage(self, running: int) -> None:
        """A run found no memory, while this many others were going or about to."""
        self._ceiling, self._changed_at = max(1, running), self._clock()
