"""Rows of a table, from CSV or Parquet, as roads: a road to a row, or a point to a row."""

import logging
import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from farm.driving.road_files.entry import Row
from farm.driving.road_files.values import number

log = logging.getLogger(__name__)


def road_column(names: list[str]) -> str | None:
    """The column in which a row has a whole road. Frenetic calls it `road`."""
    if "road_points" in names and not has_point_columns(names):
        return "road_points"
    return "road" if "road" in names and not has_point_columns(names) else None


def has_point_columns(names: list[str]) -> bool:
    """True if a row is one point."""
    return "x" in names and "y" in names and "road_points" not in names


def gather_points(rows: Iterable[Row]) -> Iterator[Row]:
    """Join rows of points into roads, by id. A blank id continues the road above it."""
    roads: dict[Any, tuple[Row, list[tuple[float | None, float | None]]]] = {}
    name = None
    for row in rows:
        fields = row.fields
        given = next((fields[key] for key in ("id", "road", "test", "name") if key in fields), None)
        name = name if given in (None, "") else str(given)
        roads.setdefault(name, (row, []))[1].append((_coordinate(row, "x"), _coordinate(row, "y")))
    if len(roads) > 1 and all(len(points) == 1 for _, points in roads.values()):
        # The ids count the points of one road.
        roads = {None: (next(iter(roads.values()))[0], [points[0] for _, points in roads.values()])}
    for name, (first, points) in roads.items():
        shared = {key: value for key, value in first.fields.items() if key not in ("x", "y", "z", "")}
        array = None if any(None in point for point in points) else np.array(points)
        yield Row(first.place, shared | {"id": name, "road_points": array})


def _coordinate(row: Row, axis: str) -> float | None:
    cell = row.fields.get(axis)
    value = math.nan if cell in (None, "") else number(cell)
    if value is None:
        log.warning("%s: %s is %.40r, which is not a number, so the road is invalid.", row.place, axis, cell)
    return value
