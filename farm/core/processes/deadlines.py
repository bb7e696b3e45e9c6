"""Deadlines for calls that can't time out by themselves."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_TICK_S = 0.05


class Deadlines:
    """A thread that calls `abort` once a deadline has passed, which makes the blocked call fail.

    `missed` then names the option that set the deadline. `abort` is repeated until `close`, because
    a library may answer a broken connection by opening another.
    """

    def __init__(self, abort: Callable[[], None]) -> None:
        self.missed: str | None = None
        self._abort = abort
        self._open: tuple[tuple[float, str], ...] = ()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="deadlines", daemon=True)
        self._thread.start()

    @contextmanager
    def within(self, seconds: float, option: str) -> Iterator[None]:
        """Bound a block. Blocks nest, and the earliest deadline counts."""
        outer = self._open
        self._open = (*outer, (time.monotonic() + seconds, f"{option} ({seconds:g} s)"))
        try:
            yield
        finally:
            self._open = outer

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _watch(self) -> None:
        while not self._closed.wait(_TICK_S):
            if self.missed is None and (deadlines := self._open):
                due, option = min(deadlines)
                if time.monotonic() >= due:
                    self.missed = option
            if self.missed:
                self._abort()
