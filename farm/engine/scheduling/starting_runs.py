"""Keeps runs that start together on a node from all counting on the same free memory."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

UNKNOWN_NEED_BYTES = 2**30

_CLAIM = "claimed-bytes"
_CLAIM_S = 15.0
_POLL_S = 0.2


class Memory(NamedTuple):
    """In bytes."""

    free: int
    total: int

    @property
    def free_share(self) -> float:
        """From 0 to 1."""
        return self.free / self.total


def claim_memory(scratch: Path, needed_bytes: int, kept_share: float, memory: Callable[[], Memory]) -> bool:
    """Whether a run may begin: not while less than `kept_share` is free. `scratch` lies beside other runs'.

    What a run will take doesn't show at first, so it counts as taken until `has_loaded`, or for 15 s. A run
    that fits only without such claims waits for them.
    """
    while True:
        with FileLock(scratch.with_name("claims.lock")):
            free, total = memory() if kept_share else (0, 0)
            if (spare := free - kept_share * total) < 0:
                return False
            claimed = _claimed(scratch.parent) if kept_share and needed_bytes else 0
            if not claimed or claimed + needed_bytes <= spare:
                (scratch / _CLAIM).write_text(str(needed_bytes))
                return True
        time.sleep(_POLL_S)


def has_loaded(scratch: Path) -> None:
    """Give up a run's claim, since its memory can now be measured."""
    (scratch / _CLAIM).unlink(missing_ok=True)


def _claimed(folder: Path) -> int:
    total = 0
    for run in folder.iterdir():
        with suppress(OSError, ValueError):
            if time.time() - (run / _CLAIM).stat().st_mtime < _CLAIM_S:
                total += int((run / _CLAIM).read_text())
    return total
