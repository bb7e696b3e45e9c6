"""Roads in JSON: one value, an array, or a value a line, in our layout or another tool's."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from farm.core.errors import InputError
from farm.driving.road_files.entry import NoRoads, Row
from farm.driving.road_files.json_tables import records_in
from farm.driving.road_files.pipeline import MEMBER_KEYS, pipeline_fields
from farm.driving.road_files.tables import gather_points
from farm.driving.road_files.values import named

MAX_NESTING = 64

_STRING = re.compile(r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"?')
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_GAP = re.compile(r"(?:[\s,\x1e\ufeff]++|(?:#|//|```)[^\n]*+)*+")
_OPENING = re.compile(r'\{|\[\s*+[\[\]{"\d]')
_TITLE = re.compile(r'(?:\s*+[^\s\[\]{}"][^\[\]{}"\n]*+\n){0,5}')


def is_json(text: str) -> bool:
    """True if the text starts as JSON does, a title and comments aside."""
    return bool(_OPENING.match(text, _start(text)))


def json_values(text: str, where: str) -> Iterator[tuple[int, Any]]:
    """Each top-level value, with the line on which it starts."""
    _check_nesting(text, where)
    decoder, position, counted, line = json.JSONDecoder(), _start(text), 0, 1
    while position < len(text):
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise InputError(f"{where}, {_fault(error, line, position)}") from None
        except ValueError:
            raise InputError(f"{where}, line {line}: A number has thousands of digits.") from None
        yield line, value
        position = _skip(_GAP, text, position)


def json_rows(text: str, where: str) -> Iterator[Row]:
    """The file's roads. Once there is one, every other entry must be one too."""
    found, stray = False, None
    for line, value in json_values(text, where):
        if isinstance(value, dict) and (records := records_in(value)) is not None:
            value = records
        if _is_table_of_points(value):
            found = True
            points = (Row(f"{where}, line {line}, entry {n}", named(item)) for n, item in enumerate(value, 1))
            yield from gather_points(points)
            continue
        for suffix, item in _items(value):
            place = f"{where}, line {line}{suffix}"
            if (fields := _fields(item)) is None:
                stray = stray or f"{place}: {_not_a_road(item)}"
            else:
                found = True
                yield Row(place, fields)
            if found and stray:
                raise InputError(stray)
    if stray:
        raise NoRoads(stray)


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position


def _start(text: str) -> int:
    after_title = _skip(_GAP, text, _skip(_TITLE, text, _skip(_GAP, text, 0)))
    return after_title if text.startswith(("{", "["), after_title) else _skip(_GAP, text, 0)


def _check_nesting(text: str, where: str) -> None:
    brackets = _STRING.sub("", text).encode().translate(_STEPS, _NOT_BRACKETS)
    steps, depth = np.frombuffer(brackets, dtype=np.int8), 0
    for start in range(0, len(steps), 2**20):
        depths = depth + steps[start : start + 2**20].cumsum()
        if depths.max() > MAX_NESTING:
            raise InputError(f"{where}: The JSON is nested deeper than the limit of {MAX_NESTING} levels.")
        depth = int(depths[-1])


def _fault(error: json.JSONDecodeError, first_line: int, start: int) -> str:
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    # A line that was cut short shows only where the next one begins.
    read = error.doc[start : error.pos]
    if error.lineno > first_line and "\n" not in read.strip() and len(read.strip()) > 1:
        return f"line {first_line}: This is not valid JSON (the line ends before its value does)."
    return f"line {error.lineno}, column {error.colno}: This is not valid JSON ({cause})."


def _items(value: Any) -> Iterator[tuple[str, Any]]:
    """The entries of an array, also of one under `tests` or `roads`; an object's roads by name; or itself."""
    if isinstance(value, dict) and _fields_key(fields := named(value)) is None:
        value = fields.get("tests", fields.get("roads", value))
    if isinstance(value, dict) and _fields_key(named(value)) is None and (roads := _roads_by_name(value)):
        yield from ((f", {name!r:.40}", road) for name, road in roads.items())
        return
    if isinstance(value, list) and not _is_points(value):
        yield from ((f", entry {count}", item) for count, item in enumerate(value, 1))
    else:
        yield "", value


def _roads_by_name(value: dict[str, Any]) -> dict[str, Any]:
    """Such as pandas' `index` layout, or the two members of one of DeepJanus' individuals."""
    if value and all(isinstance(item, list) and _is_points(item) for item in value.values()):
        return {name: {"id": name, "road_points": item} for name, item in value.items()}
    return {
        name: item if "id" in named(item) else item | {"id": name}
        for name, item in value.items()
        if isinstance(item, dict) and isinstance(named(item).get(_fields_key(named(item)) or ""), list | str)
    }


def _is_table_of_points(value: Any) -> bool:
    """Points with further fields, one of which may name their road."""
    is_objects = isinstance(value, list) and all(isinstance(item, dict) for item in value)
    return is_objects and _is_points(value) and bool(named(value[0]).keys() - {"x", "y", "z"})


def _is_points(value: list[Any]) -> bool:
    first = value[0] if value else None
    if isinstance(first, dict):
        return {"x", "y"} <= (fields := named(first)).keys() and _fields_key(fields) is None
    return isinstance(first, list) and bool(first) and not isinstance(first[0], list | dict)


def _fields_key(fields: dict[str, Any]) -> str | None:
    keys = ("road_points", "road", "interpolated_points", "interpolated_road_points", *MEMBER_KEYS)
    return next((key for key in keys if key in fields), None)


def _fields(item: Any) -> dict[str, Any] | None:
    if isinstance(item, list):
        return {"road_points": item} if not item or _is_points(item) else None
    if not isinstance(item, dict):
        return None
    fields = named(item)
    if (key := _fields_key(fields)) is None:
        return None
    # The regression competitions keep the result under meta_data.test_info.
    for wrapper in ("meta_data", "test_info"):
        if isinstance(inner := fields.get(wrapper), dict):
            fields = named(inner) | fields
    return pipeline_fields(fields | {"road_points": fields[key]})


def _not_a_road(item: Any) -> str:
    if isinstance(item, dict):
        keys = ", ".join(f"{key!r:.40}" for key in list(item)[:8]) or "none"
        return f"This object has no 'road_points' (its keys: {keys})."
    return f"Expected an object with 'road_points', or a list of points, not {json.dumps(item)[:40]}."
