"""Catches what a generator prints, also from C libraries and child processes."""

import os
import sys
from pathlib import Path
from types import TracebackType

_MAX_READ = 200_000
_MAX_FILE = 10_000_000
_MAX_LINE = 4000


class Output:
    """Sends this process's standard output and error to a file, and reads it back by lines."""

    def __init__(self, path: Path) -> None:
        self._writer = path.open("ab", buffering=0)
        self._reader = path.open("rb", buffering=0)
        self._partial = b""

    def __enter__(self) -> "Output":
        self._saved = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
        for descriptor in self._saved:
            os.dup2(self._writer.fileno(), descriptor)
        self._streams = sys.stdout, sys.stderr
        sys.stdout, sys.stderr = _STDOUT, _STDERR
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        sys.stdout, sys.stderr = self._streams
        for descriptor, saved in self._saved.items():
            os.dup2(saved, descriptor)
            os.close(saved)
        self._writer.close()
        self._reader.close()

    def new_lines(self, final: bool = False) -> list[str]:
        """The lines since the last call. Of a flood, only the end is kept."""
        size = os.fstat(self._reader.fileno()).st_size
        self._reader.seek(max(self._reader.tell(), size - _MAX_READ))
        *lines, rest = (self._partial + self._reader.read(_MAX_READ)).split(b"\n")
        self._partial = rest[-_MAX_LINE:]
        if size > _MAX_FILE:
            self._writer.truncate(0)
            self._reader.seek(0)
        texts = (line[:_MAX_LINE].decode(errors="replace").rstrip() for line in [*lines, rest * final])
        return [text for text in texts if text]


def tail(path: Path) -> str:
    """The end of what a dead process printed."""
    try:
        return path.read_bytes()[-_MAX_LINE:].decode(errors="replace").strip()
    except OSError:
        return ""


# Made once, because logging handlers keep the stream that they first saw, from one run to the next.
_STDOUT, _STDERR = (
    os.fdopen(descriptor, "w", buffering=1, encoding="utf-8", errors="backslashreplace", closefd=False)
    for descriptor in (1, 2)
)
