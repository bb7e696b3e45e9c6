"""Catches what an agent prints."""

import io
from typing import Any

_MAX_LETTERS = 4000
_MAX_BYTES = 4 * _MAX_LETTERS


class _End(io.BytesIO):
    """Of a flood, only the end is kept."""

    def write(self, data: Any) -> int:
        if self.tell() > 2 * _MAX_BYTES:
            super().write(self.take()[-_MAX_BYTES:])
        return super().write(data)

    def take(self) -> bytes:
        data = self.getvalue()
        self.truncate(self.seek(0))
        return data

    def fileno(self) -> int:
        """For child processes and `faulthandler`: the process's own standard error."""
        return 2

    def close(self) -> None:
        """Every stream around it would, when it is collected."""


# One for the process, because a logging handler keeps the stream that it first saw.
_end = _End()


class Output(io.TextIOWrapper):
    """Stands in for standard output and error."""

    def __init__(self) -> None:
        super().__init__(_end, "utf-8", "backslashreplace", write_through=True)


def take_printed() -> str:
    """The end of what any `Output` was given since the last call."""
    return _end.take().decode(errors="replace")[-_MAX_LETTERS:]
