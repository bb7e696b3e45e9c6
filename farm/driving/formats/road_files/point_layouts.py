"""Turns whatever a file has for a road's points into pairs, and says what that guesses or leaves out."""

import logging
import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from farm.core.wording import count_of
from farm.driving.formats.road_files.entry import Row
from farm.driving.formats.road_files.pipeline import GROUND_Z
from farm.driving.formats.road_files.values import finite, named, parse_list, points_of
from farm.driving.scenario.roads.points import MAX_KEPT_POINTS

log = logging.getLogger(__name__)

REPORTED = object()
"""Stands for points that a reader has found bad, and has warned of itself."""

_LEVEL_M = 0.1
_STEEPEST_SLOPE = 0.2
_WIDEST_ROAD_M = 40.0

_NOT_POINTS = "road_points is not a list of points, so the test has no road"
_BY_AXIS = "road_points is read as a list of x and a list of y"
_MAYBE_BY_AXIS = "road_points is read as two points, though it could be a list of x and a list of y"
_HEIGHTS = "The road's heights vary. They are left out, since the farm's roads are flat"
_CUT = f"Only the first {MAX_KEPT_POINTS:,} points are kept"


def with_plain_points(rows: Iterable[Row], where: str) -> Iterator[Row]:
    """A file's rows with an (n, 2) array or None for points. Each kind of remark is logged once a file."""
    places: dict[str, list[str]] = {}
    count = 0
    for place, fields in rows:
        count += 1
        points, remarks = _read(fields["road_points"])
        for remark in [*remarks, *[_HEIGHTS] * bool(fields.pop("heights_vary", False))]:
            places.setdefault(remark, []).append(place)
        yield Row(place, fields | {"road_points": points})
    for remark, (first, *others) in places.items():
        log.warning(
            "%s%s: %s.", first, f" and {count_of(len(others), 'more road')}" if others else "", remark
        )
    if not count:
        log.warning("%s: It has no rows.", where)


def heights_vary(heights: Iterable[Any]) -> bool:
    """Whether the numbers among a road's heights differ enough to matter."""
    known = [height for height in map(finite, heights) if height is not None]
    return bool(known) and max(known) - min(known) > _LEVEL_M


def _read(given: Any) -> tuple[Any, list[str]]:
    if given is REPORTED:
        return None, []
    if isinstance(given, np.ndarray):
        return points_of(given), [_CUT] * (len(given) > MAX_KEPT_POINTS)
    given, remarks = _by_point(parse_list(given) if isinstance(given, str) else given)
    if (points := points_of(given)) is None:
        return None, [_NOT_POINTS]
    has_heights = len(points) and len(given[0]) > 2
    if has_heights and heights_vary(map(_height, given[:MAX_KEPT_POINTS])):
        remarks.append(_HEIGHTS)
    return points, remarks + [_CUT] * (len(given) > MAX_KEPT_POINTS)


def _height(point: Any) -> Any:
    return named(point).get("z") if isinstance(point, dict) else next(iter(point[2:]), None)


def _by_point(given: Any) -> tuple[Any, list[str]]:
    """A list with an entry for each point, also where the file has one for each axis."""
    if isinstance(given, dict):
        axes = [values for name in "xyz" if (values := named(given).get(name)) is not None]
        return (_transposed(axes) if {"x", "y"} <= named(given).keys() and _is_grid(axes) else None), []
    if not (isinstance(given, list) and len(given) in (2, 3) and _is_grid(given) and len(given[0]) > 2):
        return given, []
    if _are_points(given):
        on_the_ground = finite(given[0][2]) in (0, GROUND_Z) or len(given) > 2
        return given, [] if on_the_ground else [_MAYBE_BY_AXIS]
    return _transposed(given), [_BY_AXIS]


def _is_grid(rows: list[Any]) -> bool:
    return all(isinstance(row, list) and len(row) == len(rows[0]) for row in rows)


def _transposed(axes: list[list[Any]]) -> list[list[Any]]:
    return [list(point) for point in zip(*axes, strict=True)]


def _are_points(rows: list[list[Any]]) -> bool:
    """Whether two or three rows read as x, y, a height that a car could climb, a width and constants."""
    if len(rows) == 3 and len(rows[0]) <= 6 and heights_vary(rows[2]):
        return True  # The last row is no list of heights.
    (x, y, z, *rest), (other_x, other_y, other_z, *other_rest) = (
        [finite(cell) for cell in row] for row in rows[:2]
    )
    if x is None or y is None or z is None or other_x is None or other_y is None or other_z is None:
        return True
    is_gentle = abs(other_z - z) <= _STEEPEST_SLOPE * math.dist((x, y), (other_x, other_y))
    has_widths = all(0 <= (row[0] or 0) <= _WIDEST_ROAD_M for row in (rest, other_rest) if row)
    return is_gentle and has_widths and rest[1:] == other_rest[1:]
