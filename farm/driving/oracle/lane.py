"""Where a car stands relative to the right lane: the share of its box outside, and its distance inside."""

import math

import numpy as np
from numpy.typing import ArrayLike

from farm.core.compiled import njit
from farm.driving.oracle.clipping import PARALLELOGRAM, TRIANGLE, shares_inside
from farm.driving.scenario.roads.bounds import strip_tree
from farm.driving.scenario.roads.points import Points, Values
from farm.driving.scenario.roads.road import Road

# The competition's ETK 800, measured from the position that BeamNG reports, which is off-centre.
CAR_AHEAD_M, CAR_BEHIND_M, CAR_LEFT_M, CAR_RIGHT_M = 2.065, 2.62, 1.343, 0.696

Outline = tuple[float, float, float, float]
"""How far a car reaches ahead of its position, behind, to the left and to the right."""
ETK_800: Outline = CAR_AHEAD_M, CAR_BEHIND_M, CAR_LEFT_M, CAR_RIGHT_M

# A share this close to 0 or 1 is rounding error, which must not decide a tolerance of 0 or 1.
_NOISE = 1e-9


class Lane:
    """A road's right lane, indexed for measuring. Each measure depends on its own observation alone."""

    def __init__(self, road: Road) -> None:
        self._road, self._outline = road, outline_on(road)
        self._tree = strip_tree(road.spine, road.right_edge)

    def oob_share_at(self, x: ArrayLike, y: ArrayLike, heading_rad: ArrayLike) -> Values:
        """The part of the car that is outside the lane at each pose, from 0 to 1."""
        return _outside(self._inside(_place_cars(self._outline, *_columns(x, y, heading_rad)), PARALLELOGRAM))

    def oob_share(self, boxes: ArrayLike) -> Values:
        """The same for any (n, 4, 2) corners, in order round each box; NaN for one that is not convex."""
        halves, weights = _halve(_doubles(boxes).reshape(-1, 4, 2))
        inside = self._inside(halves, TRIANGLE) * weights
        return _outside(inside[::2] + inside[1::2])

    def oob_distance(self, x: ArrayLike, y: ArrayLike) -> Values:
        """Half the lane's width, less each position's distance from the lane's centre line."""
        distances = _distances(self._tree, self._road.lane_centre, *_columns(x, y))
        return self._road.lane_width_m / 2 - distances

    def _inside(self, shapes: Values, taper: float) -> Values:
        return shares_inside(self._tree, self._road.spine, self._road.right_edge, shapes, taper)


def outline_on(road: Road) -> Outline:
    """The car of a trace that has no `box`: the competition's, or a scenario's own."""
    if road.scenario is None:
        return ETK_800
    car = road.scenario.start
    return car.length_m / 2, car.length_m / 2, car.width_m / 2, car.width_m / 2


def car_boxes(x: ArrayLike, y: ArrayLike, heading_rad: ArrayLike, outline: Outline = ETK_800) -> Values:
    """A car at each pose, as the corners that `Trace.box` has."""
    placed = _place_cars(outline, *_columns(x, y, heading_rad))
    corner, along, across = placed.reshape(-1, 3, 2).swapaxes(0, 1)
    return np.stack([corner + across, corner, corner + along, corner + along + across], axis=1)


def _doubles(values: ArrayLike) -> Values:
    array = np.ascontiguousarray(values, dtype=np.float64)
    # Numba would compile everything again for a read-only array.
    return array if array.flags.writeable else array.copy()


def _columns(*given: ArrayLike) -> list[Values]:
    columns = list(map(_doubles, given))
    for column in columns:
        if column.shape != (len(columns[0]),):
            raise ValueError(f"Expected columns of {len(columns[0])} numbers, got the shape {column.shape}.")
    return columns


@njit(cache=True)
def _place_cars(outline: Outline, x: Values, y: Values, heading_rad: Values) -> Values:
    """The rear right corner, and the sides from it forwards and to the left."""
    ahead, behind, left, right = outline
    cars, length, width = np.empty((len(x), 6)), ahead + behind, left + right
    for i in range(len(x)):
        cos, sin = math.cos(heading_rad[i]), math.sin(heading_rad[i])
        cars[i, 0] = x[i] - behind * cos + right * sin
        cars[i, 1] = y[i] - behind * sin - right * cos
        cars[i, 2], cars[i, 3], cars[i, 4], cars[i, 5] = length * cos, length * sin, -width * sin, width * cos
    return cars


@njit(cache=True, error_model="numpy")
def _halve(boxes: Values) -> tuple[Values, Values]:
    """Each box as the triangles at corners 0 and 2, and their parts of its area."""
    halves, weights, turns = np.empty((2 * len(boxes), 6)), np.empty(2 * len(boxes)), np.empty(4)
    for i in range(len(boxes)):
        for corner in (1, 0, 3, 2):  # The odd corners are visited for their turns alone.
            half = 2 * i + corner // 2
            for axis in range(2):
                at = halves[half, axis] = boxes[i, corner, axis]
                halves[half, 2 + axis] = boxes[i, (corner + 1) % 4, axis] - at
                halves[half, 4 + axis] = boxes[i, (corner + 3) % 4, axis] - at
            turns[corner] = halves[half, 2] * halves[half, 5] - halves[half, 3] * halves[half, 4]
        is_convex = turns[0] * turns[1] > 0 and turns[1] * turns[2] > 0 and turns[2] * turns[3] > 0
        total = turns[0] + turns[2] if is_convex else math.nan
        weights[2 * i], weights[2 * i + 1] = turns[0] / total, turns[2] / total
    return halves, weights


@njit(cache=True)
def _outside(inside: Values) -> Values:
    shares = np.empty(len(inside))
    for i in range(len(inside)):
        shares[i] = 1.0 if inside[i] < _NOISE else 0.0 if inside[i] > 1.0 - _NOISE else 1.0 - inside[i]
    return shares


@njit(cache=True, error_model="numpy")
def _distances(tree: Values, line: Points, xs: Values, ys: Values) -> Values:
    """The distance of each position from a line that lies within the tree's pieces."""
    distances, leaves, nearest = np.empty(len(xs)), len(tree) // 2, 0
    for i in range(len(xs)):
        x, y = xs[i], ys[i]
        # The search starts at the piece that was nearest last time. Of what lies beside the way up from
        # there, nearly everything is then too far to look into.
        best, way = math.inf, leaves + nearest
        top = row = way
        while way and math.isfinite(x + y):
            dx = max(max(tree[row, 0] - x, x - tree[row, 2]), 0.0)
            dy = max(max(tree[row, 1] - y, y - tree[row, 3]), 0.0)
            if dx * dx + dy * dy < best:
                if row < leaves:
                    row *= 2
                    continue
                k = row - leaves
                squared = _from_origin(line[k, 0] - x, line[k, 1] - y, line[k + 1, 0] - x, line[k + 1, 1] - y)
                if squared < best:
                    best, nearest = squared, k
            while row != top and row & 1:
                row >>= 1
            if row != top:
                row += 1
            else:
                top = row = way ^ 1
                way >>= 1
        distances[i] = math.sqrt(best) if math.isfinite(x + y) else math.nan
    return distances


@njit(cache=True, error_model="numpy")
def _from_origin(x0: float, y0: float, x1: float, y1: float) -> float:
    """The squared distance of a segment."""
    dx, dy = x1 - x0, y1 - y0
    along = min(max(-(x0 * dx + y0 * dy) / max(dx * dx + dy * dy, 1e-300), 0.0), 1.0)
    return (x0 + along * dx) ** 2 + (y0 + along * dy) ** 2
