"""Text files as people save them: any common encoding, any line ending."""

import codecs
import os
import stat
from pathlib import Path

from farm.core.errors import InputError

MAX_FILE_BYTES = 512 * 2**20

# UTF-32's little-endian mark begins with UTF-16's, so it goes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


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
    """UTF-8, UTF-16 or UTF-32, or failing those the Western code page that Windows programs save in."""
    encoding = _wide_encoding(data)
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        if encoding:
            raise InputError(f"{where}, byte {error.start}: This is not {encoding.upper()} text.") from None
        text = data.removeprefix(codecs.BOM_UTF8).decode("cp1252", errors="replace")
    if "\0" in text:
        raise InputError(f"{where}: This is not a text file.")
    # DOS tools end a file with Ctrl-Z.
    return text.lstrip("\ufeff").removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # Without a mark, mostly Latin UTF-16 shows in every other byte being zero.
    even, odd = data[:400:2], data[1:400:2]
    for high, low, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if high.count(0) > len(high) / 2 and low.count(0) < len(low) / 8:
            return encoding
    return None
