"""A JSON text's values, decoded a bounded piece at a time: as objects they take twenty times the room."""

import json
import re
from collections.abc import Generator, Iterator
from typing import Any, NamedTuple

import numpy as np

from farm.core.errors import InputError

MAX_NESTING = 64
MAX_VALUE_CHARS = 8 * 2**20

_STRING = re.compile(r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"?')
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_GAP = re.compile(r"(?:[\s,\x1e\ufeff]++|(?:#|//|```)[^\n]*+)*+")
_SEPARATOR = re.compile(r"\s*+[,:]?\s*+")
_OPENING = re.compile(r'\{|\[\s*+[\[\]{"\d]')
_TITLE = re.compile(r'(?:\s*+[^\s\[\]{}"][^\[\]{}"\n]*+\n){0,5}')
_WINDOWS = (2**14, 2**17, 2**20, MAX_VALUE_CHARS)
_DECODER = json.JSONDecoder()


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
    """
    position, counted, line = _start(text), 0, 1
    while position < len(text):
        line, counted = line + text.count("\n", counted, position), position
        reader = _Reader(text, where, line)
        if decoded := reader.decode(position):
            yield line, decoded[0]
            position = decoded[1]
        elif arrays and text[position] == "[":
            position = yield from reader.entries(position)
        elif arrays and text[position] == "{":
            position = yield from reader.entries_under(arrays, position)
        else:
            raise too_long(f"{where}, line {line}")
        position = _skip(_GAP, text, position)


def too_long(place: str) -> InputError:
    """The refusal of a value past the limit."""
    return InputError(
        f"{place}: One road, or other JSON value, is over the limit of {MAX_VALUE_CHARS >> 20} MB."
    )


class _Reader(NamedTuple):
    """Reads within the top-level value that starts on `line`."""

    text: str
    where: str
    line: int

    def decode(self, start: int) -> tuple[Any, int] | None:
        """The value at a position, and its end. None if it is past the limit."""
        for size in _WINDOWS:
            window = self.text[start : start + size]
            is_cut = start + size < len(self.text)
            try:
                value, length = _DECODER.raw_decode(window)
            except json.JSONDecodeError as error:
                if is_cut and (error.pos > size - 32 or error.msg.startswith("Unterminated")):
                    continue
                self._check_nesting(window[: error.pos])
                whole = json.JSONDecodeError(error.msg, self.text, start + error.pos)
                raise InputError(f"{self.where}, {_fault(whole, self.line, start)}") from None
            except RecursionError:
                raise self._too_deep() from None
            except ValueError:
                raise InputError(
                    f"{self.where}, line {self.line}: A number has thousands of digits."
                ) from None
            if not is_cut or length < size:
                self._check_nesting(window[:length])
                return value, start + length
        return None

    def entries(self, start: int) -> Generator[tuple[int, Entry], None, int]:
        """The entries of the array at a position. Returns its end."""
        position, number = _skip(_SEPARATOR, self.text, start + 1), 1
        while not self.text.startswith("]", position):
            value, position = self._next(position)
            yield self.line, Entry(number, value)
            number += 1
        return position + 1

    def entries_under(self, keys: tuple[str, ...], start: int) -> Generator[tuple[int, Entry], None, int]:
        """The entries of an array in the object at a position. Returns the object's end."""
        position, found = _skip(_SEPARATOR, self.text, start + 1), False
        while not self.text.startswith("}", position):
            key, position = self._next(position)
            if str(key).strip().lower() in keys and self.text.startswith("[", position):
                position, found = _skip(_SEPARATOR, self.text, (yield from self.entries(position))), True
            else:
                position = self._next(position)[1]
        if not found:
            raise too_long(f"{self.where}, line {self.line}")
        return position + 1

    def _next(self, position: int) -> tuple[Any, int]:
        if not (decoded := self.decode(position)):
            raise too_long(f"{self.where}, line {self.line}")
        return decoded[0], _skip(_SEPARATOR, self.text, decoded[1])

    def _check_nesting(self, piece: str) -> None:
        brackets = _STRING.sub("", piece).encode().translate(_STEPS, _NOT_BRACKETS)
        if len(brackets) > MAX_NESTING and np.frombuffer(brackets, np.int8).cumsum().max() > MAX_NESTING:
            raise self._too_deep()

    def _too_deep(self) -> InputError:
        return InputError(f"{self.where}: The JSON is nested deeper than the limit of {MAX_NESTING} levels.")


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
