"""A road: its points, the spine interpolated through them, and its edges."""

import math
from dataclasses import dataclass
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from farm.core.compiled import njit
from farm.core.errors import InputError
from farm.driving.scenario.roads.points import Points, Values, as_points
from farm.driving.scenario.roads.spline import chord_positions, lay_edges, sample_spine

if TYPE_CHECKING:
    from farm.driving.scenario.script import Scenario

# A spine has a sample per metre. No 500 points on the largest map span more than this.
MAX_LENGTH_M = 1_000_000.0
START_AHEAD_M = 2.5


@dataclass(frozen=True, eq=False, repr=False)
class Road:
    """A two-lane road. Its lines are read-only (n, 2) arrays in metres, a row per sample of the spine.

    The car drives in the right lane, between `spine` and `right_edge`.
    """

    points: Points
    spine: Points
    lane_width_m: float
    left_edge: Points
    right_edge: Points
    lane_centre: Points
    length_m: float
    # For the simulator and the oracle. An agent's road has none, since it must not read the script.
    scenario: "Scenario | None" = None

    @classmethod
    def from_points(cls, points: Any, lane_width_m: float = 4.0) -> "Road":
        """The road through (x, y) points, valid or not. Raises InputError if no spline fits them."""
        checked = _checked(points)
        spine = _spine(checked)
        return cls(checked, spine, float(lane_width_m), *lay_edges(spine, float(lane_width_m)))

    @property
    def start_pose(self) -> tuple[float, float, float]:
        """The car's x, y and heading in radians, at rest in the middle of its lane."""
        (x, y), (dx, dy) = self.lane_centre[0].tolist(), (self.spine[1] - self.spine[0]).tolist()
        heading = math.atan2(dy, dx)
        return x + START_AHEAD_M * math.cos(heading), y + START_AHEAD_M * math.sin(heading), heading

    def plain(self) -> SimpleNamespace:
        """The road's attributes, for a Python that can't import this class."""
        return SimpleNamespace(**vars(self), start_pose=self.start_pose)

    def __repr__(self) -> str:
        return f"<Road of {len(self.points)} points, {self.length_m:.1f} m long>"


def interpolate(points: Any, decimals: int = 3) -> Points:
    """The spine through (x, y) points. Raises InputError if no spline passes through them."""
    return _spine(_checked(points), decimals)


@njit(cache=True)
def has_repeat(positions: Values) -> bool:
    """True if two neighbours are too close for the spline's parameter to tell apart."""
    repeat = False
    for i in range(1, len(positions)):
        repeat |= positions[i] - positions[i - 1] <= 1e-14 * positions[-1]
    return repeat


def _checked(given: Any) -> Points:
    points = as_points(given)
    if points is None:
        raise InputError("A road is a sequence of (x, y) pairs of numbers.")
    if len(points) < 2:
        raise InputError(f"A road needs at least 2 points, not {len(points)}.")
    return points.copy()


def _spine(points: Points, decimals: int = 3) -> Points:
    positions = chord_positions(points)
    if not positions[-1] <= MAX_LENGTH_M:
        raise InputError(f"The road's points are not finite, or span over {MAX_LENGTH_M / 1000:.0f} km.")
    if has_repeat(positions):
        raise InputError("Two consecutive road points are the same.")
    return sample_spine(points, positions, 10.0**decimals)
