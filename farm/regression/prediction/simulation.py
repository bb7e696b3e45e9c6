"""What the built-in simulator says about a road."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from farm.driving.scenario.roads.points import Points
from farm.driving.scenario.roads.road import Road, interpolate
from farm.driving.scenario.roads.spline import lay_edges
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.builtin.course import Course, lane_coordinates
from farm.driving.simulators.builtin.graph import Graph, coarsen
from farm.driving.simulators.builtin.profile import load_profile
from farm.regression.prediction.shape import as_places, as_points

# BeamNG.AI cuts bends differently as a road turns on the map, alike every quarter turn. Most generators start
# their roads along an axis, which the shape's first metre gives to within about a degree.
_TURNS = np.exp(1j * np.radians([88.7, 89.55, 90.45, 91.3]))
# The worst heading counts for more than the mildest, since the true one is only one of them.
_PESSIMISM = 5.0
# Once the car is off the road, how far it slides says no more about failing.
_MAX_EXCURSION = 2.0
_NEARLY = 0.85
_LEFT_AND_RIGHT = np.array([[1], [-1]])


class Drive(NamedTuple):
    """`excursion` is the most of the car's width that was beyond its lane.

    For each side there is the farthest offset, the speed there, and how long the car stayed nearly that far.
    """

    excursion: float
    left_m: float
    right_m: float
    left_speed_mps: float
    right_speed_mps: float
    left_held_s: float
    right_held_s: float
    time_to_worst_s: float
    time_to_goal_s: float


# Of the fields above: those of which more is worse, and the rest.
DANGERS, TRAITS = slice(0, 3), slice(3, None)


class Conditions(NamedTuple):
    """How tests were run. BeamNG's graph of a road is `merged` by the competition's pipeline, else `even`."""

    setup: Setup
    graph: Graph = "merged"

    def __str__(self) -> str:
        setup = self.setup
        limit = f"{setup.speed_limit_kmh:g} km/h" if setup.speed_limit_kmh else "no speed limit"
        return f"aggression {setup.aggression:g}, {limit}, {setup.lane_width_m:g} m lanes, {self.graph} graph"


class Simulation:
    """Drives under a profile, named or from `farm calibrate`."""

    def __init__(self, profile: Path | None = None) -> None:
        self.profile = load_profile(profile)

    def as_placed(self, points: Points, conditions: Conditions) -> Drive:
        """The drive on the road exactly as it is written."""
        return self._drive(interpolate(points), conditions)

    def of_shape(self, spine: Points, conditions: Conditions) -> Drive:
        """The drive on a standard spine; where the heading matters, the mean of those near a map axis."""
        if conditions.graph == "even":
            return self._drive(spine, conditions)
        drives = [self._drive(as_points(as_places(spine) * turn), conditions) for turn in _TURNS]
        worst = math.log(sum(math.exp(_PESSIMISM * drive.excursion) for drive in drives) / len(drives))
        return Drive(worst / _PESSIMISM, *np.mean(drives, axis=0)[1:].tolist())

    def _drive(self, spine: Points, conditions: Conditions) -> Drive:
        width_m = conditions.setup.lane_width_m
        road = Road(spine, spine, width_m, *lay_edges(spine, width_m))
        course = Course(road, conditions.setup, coarsen(spine, width_m, conditions.graph))
        driven = course.drive(self.profile.parameters)
        t, x, y, _, speed = driven[:5]
        excursions = np.minimum(course.excursions(driven), _MAX_EXCURSION)
        sides_m = np.minimum(lane_coordinates(road.lane_centre, x, y)[1] * _LEFT_AND_RIGHT, width_m)
        farthest_m, worst = sides_m.max(axis=1), excursions.argmax()
        held_s = (sides_m >= _NEARLY * farthest_m[:, None]).sum(axis=1) * t[-1] / len(t)
        return Drive._make(
            [excursions[worst], *farthest_m, *speed[sides_m.argmax(axis=1)], *held_s, t[worst], t[-1]]
        )
