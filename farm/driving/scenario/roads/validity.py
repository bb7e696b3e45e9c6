"""The competition's rules for a valid road, in its order and with its messages."""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from farm.driving.scenario.roads.overlap import overlaps_itself
from farm.driving.scenario.roads.points import Points, as_points
from farm.driving.scenario.roads.road import MAX_LENGTH_M, Road, has_repeat
from farm.driving.scenario.roads.spline import chord_positions, lay_edges, sample_spine

MAX_POINTS = 500
MIN_LENGTH_M = 20.0
FEET_PER_METRE = 3.280839895
MIN_RADIUS_M = 47 / FEET_PER_METRE

NOT_POINTS = "Wrong type"
TOO_FEW_POINTS = "Not enough road points."
TOO_MANY_POINTS = "The road definition contains too many points"
NOT_FINITE = "A road point is not a finite number"
REPEATED_POINT = "Two consecutive road points are the same"
OUTSIDE_MAP = "Not entirely inside the map boundaries"
SELF_INTERSECTING = "The road is self-intersecting"
TOO_SHORT = "The road is not long enough."
TOO_SHARP = "The road is too sharp"

# The spine passes through every road point, so one this far off the map settles the rule unsampled.
_FAR_OUTSIDE_M = 50.0


class Validity(NamedTuple):
    """The result of validation: true, with a `road`, for a valid one, and else false, with a `reason`."""

    valid: bool
    reason: str = ""
    road: Road | None = None

    def __bool__(self) -> bool:
        return self.valid


def validate(points: Any, map_size: float = 200, lane_width_m: float = 4.0) -> Validity:
    """Name the first rule that `points` breaks. Whatever `points` is, this does not raise."""
    array = as_points(points)
    if array is None:
        return Validity(False, NOT_POINTS)
    if not 2 <= len(array) <= MAX_POINTS:
        return Validity(False, TOO_FEW_POINTS if len(array) < 2 else TOO_MANY_POINTS)
    array, size, width = array.copy(), float(map_size), float(lane_width_m)

    if not _inside(array, -_FAR_OUTSIDE_M, size + _FAR_OUTSIDE_M):
        return Validity(False, OUTSIDE_MAP if np.isfinite(array).all() else NOT_FINITE)
    positions = chord_positions(array)
    if positions[-1] > MAX_LENGTH_M:
        return Validity(False, OUTSIDE_MAP)
    if has_repeat(positions):
        return Validity(False, REPEATED_POINT)

    spine = sample_spine(array, positions, 1000.0)
    road = Road(array, spine, width, *lay_edges(spine, width))
    reason = _broken_rule(road, size)
    return Validity(False, reason) if reason else Validity(True, "", road)


def _broken_rule(road: Road, map_size: float) -> str:
    if not (_inside(road.left_edge, 0.0, map_size) and _inside(road.right_edge, 0.0, map_size)):
        return OUTSIDE_MAP
    if overlaps_itself(road.left_edge, road.right_edge):
        return SELF_INTERSECTING
    if road.length_m <= MIN_LENGTH_M:
        return TOO_SHORT
    return TOO_SHARP if _min_radius_m(road.spine) < MIN_RADIUS_M else ""


def min_radius_m(spine: Any) -> float:
    """The smallest circle through samples i, i + 2 and i + 4, the last sample aside; infinite if straight."""
    line = np.array(spine, dtype=np.float64, order="C")
    return float(_min_radius_m(line)) if line.ndim == 2 and line.shape[1] >= 2 else math.inf


@njit(cache=True)
def _min_radius_m(spine: Points) -> float:
    least = math.inf
    for i in range(len(spine) - 5):
        ax, ay = spine[i + 2, 0] - spine[i, 0], spine[i + 2, 1] - spine[i, 1]
        bx, by = spine[i + 4, 0] - spine[i + 2, 0], spine[i + 4, 1] - spine[i + 2, 1]
        cross = ax * by - ay * bx
        if abs(cross) >= 1e-6:
            sides = (ax * ax + ay * ay) * (bx * bx + by * by) * ((ax + bx) ** 2 + (ay + by) ** 2)
            least = min(least, sides / (4 * cross * cross))
    return math.sqrt(least)


@njit(cache=True)
def _inside(line: Points, low: float, high: float) -> bool:
    """NaN counts as outside."""
    inside = True
    for i in range(len(line)):
        inside &= (low < line[i, 0] < high) & (low < line[i, 1] < high)
    return inside
