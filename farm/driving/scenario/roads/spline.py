"""The competition's spline through road points, and the edges beside it."""

import math

import numpy as np

from farm.core.compiled import njit
from farm.driving.scenario.roads.points import Points, Values

MIN_STEPS = 20


@njit(cache=True)
def chord_positions(points: Points) -> Values:
    """Each point's distance from the first, along the straight lines that join them."""
    positions = np.empty(len(points))
    positions[0] = 0.0
    for i in range(1, len(points)):
        dx, dy = points[i, 0] - points[i - 1, 0], points[i, 1] - points[i - 1, 1]
        positions[i] = positions[i - 1] + math.sqrt(dx * dx + dy * dy)
    return positions


@njit(cache=True, error_model="numpy")
def _slopes(knots: Values, points: Points, axis: int) -> Values:
    """The derivative at each knot: of a line, a parabola, or a cubic spline with not-a-knot ends."""
    last = len(knots) - 1
    step, secant, slopes = np.empty(last), np.empty(last), np.empty(last + 1)
    for i in range(last):
        step[i] = knots[i + 1] - knots[i]
        secant[i] = (points[i + 1, axis] - points[i, axis]) / step[i]
    if last < 3:
        bend = (secant[last - 1] - secant[0]) / (knots[last] - knots[0])
        for i in range(last + 1):
            slopes[i] = secant[0] + bend * (2 * knots[i] - knots[0] - knots[1])
        return slopes

    # The tridiagonal system of de Boor's CUBSPL, eliminated forwards row by row as it is set up.
    upper = np.empty(last)
    span = step[0] + step[1]
    upper[0] = span / step[1]
    slopes[0] = ((step[0] + 2 * span) * step[1] * secant[0] + step[0] ** 2 * secant[1]) / (span * step[1])
    for i in range(1, last):
        pivot = 2 * (step[i - 1] + step[i]) - step[i] * upper[i - 1]
        upper[i] = step[i - 1] / pivot
        slopes[i] = (
            3 * (step[i] * secant[i - 1] + step[i - 1] * secant[i]) - step[i] * slopes[i - 1]
        ) / pivot
    inner, outer = step[last - 2], step[last - 1]
    span = inner + outer
    end = (outer**2 * secant[last - 2] + (2 * span + outer) * inner * secant[last - 1]) / span
    slopes[last] = (end - span * slopes[last - 1]) / (inner - span * upper[last - 1])
    for i in range(last - 1, -1, -1):
        slopes[i] -= upper[i] * slopes[i + 1]
    return slopes


@njit(cache=True, error_model="numpy")
def sample_spine(points: Points, positions: Values, grid: float) -> Points:
    """Samples about a metre apart, rounded to 1 / `grid` metres. `positions` must rise strictly."""
    knots = np.empty(len(points))
    for i in range(len(points)):
        knots[i] = positions[i] / positions[-1]
    spacing = 1.0 / max(MIN_STEPS, int(positions[-1]))
    # Rounding adds a sample past the end to about one road in seven, as in the competition.
    spine = np.empty((math.ceil((1.0 + spacing) / spacing), 2))
    for axis in range(2):
        slopes = _slopes(knots, points, axis)
        i = 0
        for piece in range(len(knots) - 1):
            step = knots[piece + 1] - knots[piece]
            secant = (points[piece + 1, axis] - points[piece, axis]) / step
            excess = (slopes[piece] + slopes[piece + 1] - 2 * secant) / step
            square, cube = (secant - slopes[piece]) / step - excess, excess / step
            end = knots[piece + 1] if piece < len(knots) - 2 else math.inf
            while i < len(spine) and i * spacing < end:
                u = i * spacing - knots[piece]
                value = points[piece, axis] + u * (slopes[piece] + u * (square + u * cube))
                spine[i, axis] = np.rint(value * grid) / grid
                i += 1
    return spine


@njit(cache=True, error_model="numpy")
def lay_edges(spine: Points, lane_width_m: float) -> tuple[Points, Points, Points, float]:
    """The left edge, the right edge, the right lane's centre line and the spine's length."""
    left, right, centre = np.empty_like(spine), np.empty_like(spine), np.empty_like(spine)
    length, aside_x, aside_y = 0.0, 0.0, lane_width_m
    for i in range(len(spine)):
        x, y = spine[i, 0], spine[i, 1]
        if i + 1 < len(spine):
            dx, dy = spine[i + 1, 0] - x, spine[i + 1, 1] - y
            step = math.sqrt(dx * dx + dy * dy)
            if step > 0:
                length += step
                aside_x, aside_y = -dy / step * lane_width_m, dx / step * lane_width_m
        left[i, 0], left[i, 1] = x + aside_x, y + aside_y
        right[i, 0], right[i, 1] = x - aside_x, y - aside_y
        centre[i, 0], centre[i, 1] = x - aside_x / 2, y - aside_y / 2
    return left, right, centre, length
