"""Text files as people save them: any common encoding, any line ending."""

import logging
import os
import stat
from pathlib import Path

from farm.core.errors import InputError

MAX_FILE_BYTES = 512 * 2**20

_ENCODINGS = [
    *("utf-8", "utf-8-sig", "cp1252"),
    *("utf-16", "utf-16-le", "utf-16-be"),
    *("utf-32", "utf-32-le", "utf-32-be"),
]
_log = logging.getLogger(__name__)


def read_text(path: str | os.PathLike[str], max_bytes: int = MAX_FILE_BYTES) -> str:
    """The file's text without a byte order mark and with `\\n` line ends. Raises InputError."""
    return decode(read_bytes(path, max_bytes), str(path))


def read_bytes(path: str | os.PathLike[str], max_bytes: int = MAX_FILE_BYTES) -> bytes:
    """The contents of a file or pipe of at most `max_bytes`. Raises InputError."""
    too_large = InputError(f"{path}: The file is over the limit of {max_bytes / 2**20:g} MB.")
    try:
        status = Path(path).stat()
        if stat.S_ISDIR(status.st_mode):
            raise InputError(f"{path}: This is a folder; give a file.")
        if status.st_size > max_bytes:
            raise too_large
        with Path(path).open("rb") as file:
            data = file.read() if stat.S_ISREG(status.st_mode) else file.read(max_bytes + 1)
    except FileNotFoundError:
        raise InputError(f"{path}: No such file.") from None
    except OSError as error:
        raise InputError(f"{path}: The file can't be read ({error.strerror}).") from None
    if len(data) > max_bytes:
        raise too_large
    return data


def decode(data: bytes, where: str) -> str:
    """The text of a file in UTF-8, UTF-16, UTF-32 or the Western code page that Windows programs save in."""
    import chardet  # Loaded only by the processes that read a file.

    # It sees the whole file, since the one accent may come last, but for the Ctrl-Z that ends a DOS file.
    found = chardet.detect(data.removesuffix(b"\x1a"), include_encodings=_ENCODINGS, max_bytes=MAX_FILE_BYTES)
    if not found["encoding"] or "\0" in (text := data.decode(found["encoding"], errors="replace")):
        raise InputError(f"{where}: This is not a text file.")
    if "\ufffd" in text:
        _log.warning("%s: Some letters can't be read as %s, and show as \ufffd.", where, found["encoding"])
    return text.lstrip("\ufeff").removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")
