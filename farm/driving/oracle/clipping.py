"""The exact area that the lane shares with a parallelogram or a triangle.

In the shape's own frame it fills 0 <= u <= 1, 0 <= v <= 1 - taper * u. By Green's theorem the shared area
is the signed sum, over the lane's sides, of the part of the shape that lies under each. The lane is a sum
of quads, of which only those near the shape count, and the sides that two of them share cancel.
"""

import math

import numpy as np

from farm.core.compiled import njit
from farm.driving.scenario.roads.bounds import next_row
from farm.driving.scenario.roads.points import Points, Values

PARALLELOGRAM, TRIANGLE = 0.0, 1.0

Point = tuple[float, float]
Frame = tuple[float, float, float, float, float, float]


@njit(cache=True, error_model="numpy")
def shares_inside(tree: Values, spine: Points, edge: Points, shapes: Values, taper: float) -> Values:
    """The part of each shape in the lane. A row of `shapes` is a corner, then the two sides from it."""
    shares, leaves = np.empty(len(shapes)), len(tree) // 2
    for i in range(len(shapes)):
        x, y, ux, uy, vx, vy = (
            shapes[i, 0],
            shapes[i, 1],
            shapes[i, 2],
            shapes[i, 3],
            shapes[i, 4],
            shapes[i, 5],
        )
        x0, x1 = x + min(ux, 0.0) + min(vx, 0.0), x + max(ux, 0.0) + max(vx, 0.0)
        y0, y1 = y + min(uy, 0.0) + min(vy, 0.0), y + max(uy, 0.0) + max(vy, 0.0)
        scale = 1.0 / (ux * vy - uy * vx)
        frame = (x, y, vy * scale, -vx * scale, -uy * scale, ux * scale)
        row, end, inside = 1, -1, 0.0
        left = right = (0.0, 0.0)
        while row:
            if (tree[row, 0] <= x1) & (x0 <= tree[row, 2]) & (tree[row, 1] <= y1) & (y0 <= tree[row, 3]):
                if row < leaves:
                    row *= 2
                    continue
                k = row - leaves
                if k != end:  # Close the last stretch of quads and open another.
                    inside += _area_under(right, left, taper)
                    left, right = (
                        _within(frame, spine[k, 0], spine[k, 1]),
                        _within(frame, edge[k, 0], edge[k, 1]),
                    )
                    inside += _area_under(left, right, taper)
                end = k + 1
                next_left = _within(frame, spine[end, 0], spine[end, 1])
                next_right = _within(frame, edge[end, 0], edge[end, 1])
                inside += _area_under(right, next_right, taper) + _area_under(next_left, left, taper)
                left, right = next_left, next_right
            row = next_row(row)
        inside += _area_under(right, left, taper)
        shares[i] = (
            inside * math.copysign(1.0, scale) / (1 - taper / 2) if math.isfinite(x + y + scale) else math.nan
        )
    return shares


@njit(cache=True)
def _within(frame: Frame, x: float, y: float) -> Point:
    dx, dy = x - frame[0], y - frame[1]
    return dx * frame[2] + dy * frame[3], dx * frame[4] + dy * frame[5]


@njit(cache=True, error_model="numpy", forceinline=True)
def _area_under(a: Point, b: Point, taper: float) -> float:
    """The shape's area under the side from a to b; positive if the side runs backwards, as a top does."""
    start, end = min(max(a[0], 0.0), 1.0), min(max(b[0], 0.0), 1.0)
    if (start == end) | (max(a[1], b[1]) <= 0):
        return 0.0
    if min(a[1], b[1]) >= 1:
        return (start - end) * (1 - taper * (start + end) / 2)
    slope = (b[1] - a[1]) / (b[0] - a[0])
    first, last = a[1] + slope * (start - a[0]), a[1] + slope * (end - a[0])
    above = _mean_above_zero(first - 1 + taper * start, last - 1 + taper * end)
    return (start - end) * (_mean_above_zero(first, last) - above)


@njit(cache=True, error_model="numpy")
def _mean_above_zero(first: float, last: float) -> float:
    """The mean of max(0, f) for a linear f with these values at its ends."""
    low, high = min(first, last), max(first, last)
    if (low >= 0) | (high <= 0):
        return max(low + high, 0.0) / 2
    return high * high / (2 * (high - low))
