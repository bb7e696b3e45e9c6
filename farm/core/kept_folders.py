"""Bounds a cache of folders on a node that lives long. Those that were used longest ago go first."""

import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# Covers the time from finding a folder to holding it.
_GRACE_S = 600.0


@contextmanager
def in_use(folder: Path) -> Iterator[None]:
    """Keep any process from trimming a folder away meanwhile."""
    with _locked(folder, shared=True):
        yield


def trim(cache: Path, max_bytes: int) -> None:
    """Delete a cache's folders until it fits, but for those in use. Touching a folder marks it as used."""
    sizes, used_at = {}, {}
    for folder in cache.glob("*/"):
        with suppress(OSError):
            used_at[folder] = folder.stat().st_mtime
            sizes[folder] = sum(path.lstat().st_size for path in folder.rglob("*"))
    excess = sum(sizes.values()) - max_bytes
    for folder in sorted(sizes, key=used_at.__getitem__):
        with suppress(OSError), _locked(folder, shared=False):
            if excess > 0 and time.time() - folder.stat().st_mtime > _GRACE_S:
                # Renamed first, so that nobody finds half of it.
                shutil.rmtree(folder.rename(cache / f"old-{secrets.token_hex(4)}"))
                excess -= sizes[folder]


@contextmanager
def _locked(folder: Path, shared: bool) -> Iterator[None]:
    import fcntl

    handle = os.open(folder, os.O_RDONLY)
    try:
        with suppress(*[OSError] * shared):  # Where a file system has no locks, nothing is trimmed.
            fcntl.flock(handle, fcntl.LOCK_SH if shared else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(handle)
