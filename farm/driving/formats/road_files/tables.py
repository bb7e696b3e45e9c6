"""Rows of a table, from CSV or Parquet, as roads: a road to a row, or a point to a row."""

import logging
import math
from collections.abc import Iterable, Iterator

import numpy as np

from farm.driving.formats.road_files.entry import Row
from farm.driving.formats.road_files.point_layouts import REPORTED, heights_vary
from farm.driving.formats.road_files.road_names import road_names
from farm.driving.formats.road_files.values import number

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
    rows = list(rows)
    points = [(_coordinate(row, "x"), _coordinate(row, "y")) for row in rows]
    roads: dict[str | None, list[int]] = {}
    for position, name in enumerate(road_names(rows, points)):
        roads.setdefault(name, []).append(position)
    for name, positions in roads.items():
        first, own = rows[positions[0]], [points[position] for position in positions]
        shared = {key: value for key, value in first.fields.items() if key not in ("x", "y", "z", "")}
        shared["heights_vary"] = heights_vary(rows[position].fields.get("z") for position in positions)
        array = REPORTED if any(None in point for point in own) else np.array(own)
        yield Row(first.place, shared | {"id": name, "road_points": array})


def _coordinate(row: Row, axis: str) -> float | None:
    cell = row.fields.get(axis)
    value = math.nan if cell in (None, "") else number(cell)
    if value is None:
        log.warning("%s: %s is %.40r, which is not a number, so the road is invalid.", row.place, axis, cell)
    return value
