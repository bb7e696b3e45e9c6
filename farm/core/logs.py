"""The farm's own log, on standard error, as text or as JSON lines."""

import json
import logging
import sys
from datetime import UTC, datetime
from typing import Any, NamedTuple

from farm.core.wording import printable


def about(campaign: str, key: NamedTuple, node: str) -> dict[str, Any]:
    """The `extra` of a log record that concerns the run with this key."""
    return {"run": {"campaign": campaign, **key._asdict(), "node": node}}


def configure(as_json: bool, verbose: bool = False) -> None:
    """Text has warnings only, unless `verbose`; JSON has everything."""
    logger = logging.getLogger("farm")
    logger.handlers = [_Handler(as_json)]
    logger.setLevel(logging.INFO if as_json or verbose else logging.WARNING)
    logger.propagate = False


def as_text(record: logging.LogRecord) -> str:
    """A message, after the run that it concerns."""
    run = getattr(record, "run", {})
    where = "{campaign}: {tool}/{setup}/{repetition} on {node}: ".format(**run) if run else ""
    return printable(where.replace(" on : ", ": ") + record.getMessage())


class _Handler(logging.Handler):
    """Looks `sys.stderr` up each time, because the live progress table swaps it."""

    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def emit(self, record: logging.LogRecord) -> None:
        if self._as_json:
            run, message = getattr(record, "run", {}), record.getMessage()
            time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
            line = json.dumps({"time": time, "level": record.levelname.lower(), **run, "message": message})
        else:
            line = as_text(record)
        print(line, file=sys.stderr, flush=True)
