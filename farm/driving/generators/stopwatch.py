"""Measures a generator's own time."""

import time
from contextlib import contextmanager
from typing import Iterator, Optional


class Stopwatch:
    """Counts the time since the last lap, but for pauses. Another thread may read it."""

    def __init__(self) -> None:
        self.begun = False
        self._zero = time.monotonic()
        self._paused_at: Optional[float] = None

    @property
    def elapsed_s(self) -> float:
        """The time counted since the last lap."""
        # Read in the opposite order to `paused`'s writes, so that a pause is never counted.
        end = self._paused_at or time.monotonic()
        return max(0.0, end - self._zero)

    def begin(self) -> None:
        """Discard the time counted during start-up."""
        self.lap()

    def lap(self) -> float:
        """Return the time counted, and count from zero."""
        elapsed_s = self.elapsed_s
        self._zero += elapsed_s
        self.begun = True
        return elapsed_s

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Don't count the time inside."""
        if self._paused_at is not None:
            yield
            return
        paused_at = self._paused_at = time.monotonic()
        try:
            yield
        finally:
            self._zero += time.monotonic() - paused_at
            self._paused_at = None
