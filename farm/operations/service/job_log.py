"""A submitted job's log, which gets what the thread of its driver logs."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from farm.core.logs import as_text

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


def _divert(record: logging.LogRecord) -> bool:
    if file := getattr(_current, "file", None):
        print(as_text(record), file=file)
    return file is None
