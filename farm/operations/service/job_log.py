"""A submitted job's log, which gets what the thread of its driver logs."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from farm.core.logs import as_text

_MAX_ECHOED_BYTES = 2_000_000
_current = threading.local()


@contextmanager
def job_log(path: Path) -> Iterator[TextIO]:
    """Divert this thread's messages from the farm's own log to a file, and give that file."""
    logging.getLogger("farm").addFilter(_divert)
    with path.open("a", buffering=1, encoding="utf-8", errors="backslashreplace") as _current.file:
        try:
            yield _current.file
        finally:
            del _current.file


def echo_to(log: TextIO, lines: list[str]) -> None:
    """Add what the tools have printed, until the log is full."""
    for line in lines:
        if log.tell() > _MAX_ECHOED_BYTES:
            return
        print(line, file=log)
        if log.tell() > _MAX_ECHOED_BYTES:
            print("What the tools print from here on is only in the results, under logs/.", file=log)


def _divert(record: logging.LogRecord) -> bool:
    if file := getattr(_current, "file", None):
        print(as_text(record), file=file)
    return file is None
