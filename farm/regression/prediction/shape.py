"""A road's shape, free of where it lies, which way it points and how its points are spaced."""

import numpy as np
from numpy.typing import NDArray

from farm.driving.scenario.roads.points import Points
from farm.driving.scenario.roads.spline import chord_positions, sample_spine

MIN_LENGTH_M = 10.0
MAX_LENGTH_M = 20_000.0

# Between closer points, the rounding of single precision would read as bends.
_MIN_SPACING_M = 0.45
_FARTHEST_M = 1e9
_FINE_STEPS_PER_M = 4
# The competition takes a sample per metre of the chords between road points, which fall short of the curve.
_CHORD_SHORTFALL_M = 0.4
_UNROUNDED = 1e9


def usable_points(points: Points) -> Points | None:
    """The points less any that crowd each other, or None if they make no road that a car could set off on."""
    if len(points) < 2 or not np.abs(points).max() < _FARTHEST_M:
        return None
    points = np.array(points, dtype=np.float64, order="C")
    positions = chord_positions(points)
    if np.diff(positions).min() < _MIN_SPACING_M:
        points = _thinned(points)
        positions = chord_positions(points)
    return points if MIN_LENGTH_M <= positions[-1] <= MAX_LENGTH_M else None


def standard_spine(usable: Points) -> Points:
    """The curve through the points, sampled evenly about a metre apart, from the origin along +x."""
    positions = chord_positions(usable)
    steps = round(positions[-1] * _FINE_STEPS_PER_M)
    # The spline may add a sample past the end, which would tie the shape to the number of steps.
    fine = sample_spine(usable - usable[0], positions * ((steps + 0.5) / positions[-1]), _UNROUNDED)[
        : steps + 1
    ]
    along = chord_positions(fine)
    samples = np.linspace(0, along[-1], max(int(along[-1] - _CHORD_SHORTFALL_M), 2) + 1)
    places = np.interp(samples, along, as_places(fine))
    return as_points(places * np.exp(-1j * np.angle(places[1])))


def curvature(spine: Points) -> NDArray[np.float64]:
    """At each inner sample, in radians per metre, positive to the left."""
    steps = np.diff(as_places(spine))
    return np.angle(steps[1:] * np.conj(steps[:-1])) / max(np.abs(steps).mean(), 1e-9)


def as_places(points: Points) -> NDArray[np.complex128]:
    """Points as complex numbers, which turn by multiplication."""
    return np.ascontiguousarray(points).view(np.complex128)[:, 0]


def as_points(places: NDArray[np.complex128]) -> Points:
    """The inverse of `as_places`."""
    return places.view(np.float64).reshape(-1, 2)


def _thinned(points: Points) -> Points:
    places = as_places(points).tolist()
    kept = [0]
    for index, place in enumerate(places):
        if abs(place - places[kept[-1]]) >= _MIN_SPACING_M:
            kept.append(index)
    if len(kept) > 1:
        kept[-1] = len(places) - 1 if abs(places[-1] - places[kept[-2]]) >= _MIN_SPACING_M else kept[-1]
    return points[kept]
