"""A JSON text's values, decoded a bounded piece at a time: as objects they take twenty times the room."""

import json
import re
from collections.abc import Iterator
from itertools import repeat
from typing import Any, NamedTuple

import ijson
import numpy as np

from farm.core.errors import InputError

MAX_NESTING = 64
MAX_VALUE_CHARS = 8 * 2**20

_STRING = re.compile(r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"?')
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_GAP = re.compile(r"(?:[\s,\x1e\ufeff]++|(?:#|//|```)[^\n]*+)*+")
# Python writes these, and ijson takes them only as text.
_NOT_FINITE = re.compile(f"{_STRING.pattern}|(NaN|-?Infinity)")
_OPENING = re.compile(r'\{|\[\s*+[\[\]{"\d]')
_TITLE = re.compile(r'(?:\s*+[^\s\[\]{}"][^\[\]{}"\n]*+\n){0,5}')
_WINDOWS = (2**14, 2**17, 2**20, MAX_VALUE_CHARS)
_DECODER = json.JSONDecoder()
_TOO_DEEP = f"The JSON is nested deeper than the limit of {MAX_NESTING} levels."


class Entry(NamedTuple):
    """An entry of an array that is too long to be decoded whole. `number` counts from 1."""

    number: int
    value: Any


def is_json(text: str) -> bool:
    """True if the text starts as JSON does, a title and comments aside."""
    return bool(_OPENING.match(text, _start(text)))


def json_values(text: str, where: str, arrays: tuple[str, ...] = ()) -> Iterator[tuple[int, Any]]:
    """Each top-level value, with the line on which it starts.

    With `arrays`, a long array, or one under such a key of a long object, comes as an `Entry` at a time.
    It must be the last value.
    """
    position, counted, line = _start(text), 0, 1
    while position < len(text):
        line, counted = line + text.count("\n", counted, position), position
        if not (decoded := _decode(text, position, where, line)):
            _check_nesting(text, where)
            yield from zip(repeat(line), _entries(text[position:], f"{where}, line {line}", arrays))
            return
        yield line, decoded[0]
        position = _skip(_GAP, text, decoded[1])


def too_long(place: str) -> InputError:
    """The refusal of a value past the limit."""
    return InputError(
        f"{place}: One road, or other JSON value, is over the limit of {MAX_VALUE_CHARS >> 20} MB."
    )


def _decode(text: str, start: int, where: str, line: int) -> tuple[Any, int] | None:
    """The value at a position, and its end. None if it is past the limit."""
    for size in _WINDOWS:
        window, is_cut = text[start : start + size], start + size < len(text)
        try:
            value, length = _DECODER.raw_decode(window)
        except json.JSONDecodeError as error:
            if is_cut and (error.pos > size - 32 or error.msg.startswith("Unterminated")):
                continue
            _check_nesting(window[: error.pos], where)
            whole = json.JSONDecodeError(error.msg, text, start + error.pos)
            raise InputError(f"{where}, {_fault(whole, line, start)}") from None
        except RecursionError:
            raise InputError(f"{where}: {_TOO_DEEP}") from None
        except ValueError:
            raise InputError(f"{where}, line {line}: A number has thousands of digits.") from None
        if not is_cut or length < size:
            _check_nesting(window[:length], where)
            return value, start + length
    return None


def _entries(text: str, place: str, keys: tuple[str, ...]) -> Iterator[Entry]:
    """Those of a long array, or of the one under any of the keys of a long object."""
    key = text[0] == "{" and re.search(rf'"( *(?:{"|".join(keys)}) *)"\s*:\s*\[', text, re.IGNORECASE)
    if not keys or not (key or text[0] == "["):
        raise too_long(place)
    if "NaN" in text or "Infinity" in text:
        text = _NOT_FINITE.sub(lambda found: f'"{found[1]}"' if found[1] else found[0], text)
    entries, number, unread = ijson.sendable_list(), 0, 0
    parser = ijson.items_coro(entries, f"{key[1]}.item" if key else "item", use_float=True)
    try:
        for start in range(0, len(text), step := _WINDOWS[0]):
            parser.send(text[start : start + step].encode())
            if (unread := 0 if entries else unread + step) > _WINDOWS[-1]:
                raise too_long(place)
            while entries:
                yield Entry(number := number + 1, entries.pop(0))
        parser.close()
    except ijson.JSONError as error:
        cause = str(error).splitlines()[0]
        raise InputError(
            f"{place}, after entry {number + len(entries)}: This is not valid JSON ({cause})."
        ) from None
    if not number:
        raise too_long(place)


def _check_nesting(piece: str, where: str) -> None:
    brackets = _STRING.sub("", piece).encode().translate(_STEPS, _NOT_BRACKETS)
    if len(brackets) > MAX_NESTING and np.frombuffer(brackets, np.int8).cumsum().max() > MAX_NESTING:
        raise InputError(f"{where}: {_TOO_DEEP}")


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position


def _start(text: str) -> int:
    after_title = _skip(_GAP, text, _skip(_TITLE, text, _skip(_GAP, text, 0)))
    return after_title if text.startswith(("{", "["), after_title) else _skip(_GAP, text, 0)


def _fault(error: json.JSONDecodeError, first_line: int, start: int) -> str:
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    # A line that was cut short shows only where the next one begins.
    read = error.doc[start : error.pos]
    if error.lineno > first_line and "\n" not in read.strip() and len(read.strip()) > 1:
        return f"line {first_line}: This is not valid JSON (the line ends before its value does)."
    return f"line {error.lineno}, column {error.colno}: This is not valid JSON ({cause})."
