"""Road points from the encodings that generators search in.

Every builder returns an (n, 2) array, rounded to a micrometre: the last bits depend on the processor, and
a run that is resumed elsewhere has to submit the very same roads.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from farm.core.errors import InputError
from farm.driving.scenario.roads.points import MAX_KEPT_POINTS, Points, as_points

_DECIMALS = 6
_CLEARANCE_M = 0.1
# Whole degrees, the smallest turn first. The map is square, so a quarter turn covers every case.
_TURNS_RAD = np.radians(sorted(range(-44, 46), key=abs))


def road_from_curvatures(
    curvatures: ArrayLike,
    lengths_m: ArrayLike = 10.0,
    *,
    start: tuple[float, float] = (0.0, 0.0),
    heading_rad: float = 0.0,
    spacing_m: float = 5.0,
) -> Points:
    """A chain of circular arcs, as evenly spaced points at most `spacing_m` apart.

    A curvature is 1 / radius in metres: positive turns left and 0 is straight. `lengths_m` is one length
    for all arcs or one for each. `heading_rad` runs anticlockwise from +x. The spline through the points
    overshoots a jump in curvature by about a tenth of the jump, so stay clear of the limit of 0.0698.
    """
    bends = np.asarray(curvatures, dtype=np.float64)
    lengths = np.asarray(lengths_m, dtype=np.float64)
    if bends.ndim != 1 or not len(bends) or not np.isfinite(bends).all():
        raise InputError("The curvatures must be a flat list of one or more finite numbers.")
    if lengths.shape not in {(), bends.shape}:
        raise InputError(f"There are {lengths.size} lengths for {len(bends)} curvatures; give 1 or as many.")
    lengths = np.broadcast_to(lengths, bends.shape)
    total_m = float(lengths.sum())
    if (lengths < 0).any() or not 0 < total_m <= spacing_m * MAX_KEPT_POINTS:
        raise InputError(
            f"The lengths must be 0 or more, and give 2 to {MAX_KEPT_POINTS} points {spacing_m:g} m apart."
        )

    begins_m = np.cumsum(lengths) - lengths
    headings = heading_rad + np.cumsum(bends * lengths) - bends * lengths
    chords = _arc_chords(headings, bends, lengths)
    corners = complex(*start) + np.cumsum(chords) - chords
    along_m = np.linspace(0.0, total_m, max(1, math.ceil(total_m / spacing_m - 1e-9)) + 1)
    arc = np.searchsorted(begins_m, along_m, side="right") - 1
    points = corners[arc] + _arc_chords(headings[arc], bends[arc], along_m - begins_m[arc])
    return np.column_stack([points.real, points.imag]).round(_DECIMALS)


def bezier_road(control_points: ArrayLike, *, count: int = 50) -> Points:
    """`count` points on one Bézier curve, from the first control point to the last."""
    controls = _checked(control_points, at_least=2)
    _check_count("count", count, 2)
    t = np.linspace(0.0, 1.0, count)[:, None]
    degree = len(controls) - 1
    order = np.arange(degree + 1)
    binomials = np.array([math.comb(degree, k) for k in range(degree + 1)], dtype=np.float64)
    return ((binomials * t**order * (1 - t) ** (degree - order)) @ controls).round(_DECIMALS)


def catmull_rom_road(control_points: ArrayLike, *, steps_per_span: int = 10, alpha: float = 0.5) -> Points:
    """A Catmull-Rom spline through all control points but the outer two, which only shape its ends.

    `alpha` is 0 for the uniform spline, 0.5 for the centripetal one and 1 for the chordal one. Repeat
    an outer point to make the road reach it.
    """
    controls = _checked(control_points, at_least=4)
    _check_count("steps_per_span", steps_per_span, 1)
    legs = np.diff(controls, axis=0)
    gaps = np.maximum(np.hypot(*legs.T) ** alpha, 1e-12)[:, None]
    slopes = legs / gaps
    tangents = (slopes[:-1] * gaps[1:] + slopes[1:] * gaps[:-1]) / (gaps[:-1] + gaps[1:])
    t = (np.arange(steps_per_span) / steps_per_span)[:, None, None]
    spans = (
        controls[1:-2]
        + t**2 * (3 - 2 * t) * legs[1:-1]
        + t * (1 - t) * gaps[1:-1] * ((1 - t) * tangents[:-1] - t * tangents[1:])
    )
    return np.vstack([spans.transpose(1, 0, 2).reshape(-1, 2), controls[-2]]).round(_DECIMALS)


def fit_into_map(points: ArrayLike, map_size: float = 200, lane_width_m: float = 4.0) -> Points | None:
    """The same road in the middle of the map, turned as little as lets it fit; None if no turn does.

    The road is never scaled or mirrored, so its curvature and the side that the car drives on stay.
    """
    from farm.driving.scenario.roads.road import interpolate  # Numba loads only in the runs that need it.

    given = _checked(points, at_least=2)
    room_m = map_size - 2 * (lane_width_m + _CLEARANCE_M)
    if np.ptp(given, axis=0).max() > room_m * math.sqrt(2):
        return None
    # The spline can bulge past its points. Repeated points have no spline, and are invalid anywhere.
    outline = (interpolate(given) if np.diff(given, axis=0).any(axis=1).all() else given) @ [1, 1j]
    for turns in np.exp(1j * _TURNS_RAD[:1]), np.exp(1j * _TURNS_RAD[1:]):
        turned = turns[:, None] * outline
        coordinates = np.stack([turned.real, turned.imag], axis=1)
        low, high = coordinates.min(axis=2), coordinates.max(axis=2)
        fitting = np.flatnonzero((high - low).max(axis=1) <= room_m)
        if len(fitting):
            best = fitting[0]
            moved = turns[best] * (given @ [1, 1j])
            shift = (map_size - low[best] - high[best]) / 2
            return (np.column_stack([moved.real, moved.imag]) + shift).round(_DECIMALS)
    return None


def _arc_chords(headings_rad: np.ndarray, curvatures: np.ndarray, lengths_m: np.ndarray) -> np.ndarray:
    """Each arc's way from start to end, as x + iy."""
    half_turns = curvatures * lengths_m / 2
    return lengths_m * np.sinc(half_turns / np.pi) * np.exp(1j * (headings_rad + half_turns))


def _checked(given: ArrayLike, at_least: int) -> Points:
    points = as_points(given)
    if points is None or len(points) < at_least or not np.isfinite(points).all():
        raise InputError(f"The points must be {at_least} or more (x, y) pairs of finite numbers.")
    return points


def _check_count(name: str, count: int, at_least: int) -> None:
    if not at_least <= count <= MAX_KEPT_POINTS:
        raise InputError(f"{name} is {count}; use {at_least} to {MAX_KEPT_POINTS}.")
