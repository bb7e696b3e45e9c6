"""Roads in JSON: one value, an array, or a value a line, in our layout or another tool's."""

import json
from collections.abc import Iterator
from typing import Any

from farm.core.errors import InputError
from farm.driving.formats.road_files.entry import NoRoads, Row
from farm.driving.formats.road_files.json_tables import records_in
from farm.driving.formats.road_files.json_values import Entry, json_values, too_long
from farm.driving.formats.road_files.pipeline import MEMBER_KEYS, pipeline_fields
from farm.driving.formats.road_files.tables import gather_points
from farm.driving.formats.road_files.values import named


def json_rows(text: str, where: str) -> Iterator[Row]:
    """The file's roads. Once there is one, every other entry must be one too."""
    found, stray = False, None
    for line, value in json_values(text, where, arrays=("tests", "roads")):
        if isinstance(value, Entry) and (_is_points([value.value]) or _is_table_of_points([value.value])):
            raise too_long(f"{where}, line {line}")
        if isinstance(value, dict) and (records := records_in(value)) is not None:
            value = records
        if _is_table_of_points(value):
            found = True
            points = (Row(f"{where}, line {line}, entry {n}", named(item)) for n, item in enumerate(value, 1))
            yield from gather_points(points)
            continue
        for suffix, item in (
            [(f", entry {value.number}", value.value)] if isinstance(value, Entry) else _items(value)
        ):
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
    if isinstance(fields.get("road"), list) and fields.keys() & {"car", "others", "conditions", "lanes"}:
        return {"road_points": fields["road"], "scenario": item}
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
