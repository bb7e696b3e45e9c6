"""The built-in simulator."""

import cmath
import math
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from farm.driving.oracle.trace import Samples, Trace
from farm.driving.scenario.roads.points import Points
from farm.driving.scenario.roads.road import Road
from farm.driving.simulators.builtin.course import Course, excursions
from farm.driving.simulators.builtin.graph import coarsen
from farm.driving.simulators.builtin.parameters import Parameters
from farm.driving.simulators.builtin.profile import Profile, load_profile

if TYPE_CHECKING:
    from farm.driving.scenario.setup import Setup

_HEADINGS = 16
# The mean excursion orders roads whose worst moment is the same, such as the start.
_MEAN_WEIGHT = 0.01
# An excursion this far past the tolerance has a risk of 0.85.
_RISK_SCALE = 0.1


class BuiltinSimulator:
    """A deterministic car and driver, fitted to BeamNG.AI. `profile` is a name or a file."""

    # What a subclass that is named as FILE.py:CLASS honours.
    abilities = frozenset({"camera", "friction", "looks"})
    # On the class, so that a subclass need not call `__init__`.
    _builtin_profile: Profile | None = None
    _own_version: str | None = None

    def __init__(self, profile: str | Path | Profile | None = None) -> None:
        self._builtin_profile = profile if isinstance(profile, Profile) else load_profile(profile)

    @property
    def version(self) -> str:
        """Names the model and the profile, unless a subclass sets its own."""
        return self._own_version or _profile_of(self).version

    @version.setter
    def version(self, name: str) -> None:
        self._own_version = name

    def drive(self, road: Road, setup: "Setup") -> Trace:
        """Twelve observations a second from the start to the goal; with an agent, to the verdict."""
        profile = _profile_of(self)
        if road.scenario:
            from farm.driving.simulators.builtin.scenario_drive import drive_scenario, is_compiled

            if is_compiled(road.scenario, setup):
                return drive_scenario(road.scenario, setup, _parameters(profile, setup))
        if setup.agent:
            from farm.driving.simulators.builtin.agent_drive import AgentCar
            from farm.driving.simulators.stepping import drive_in_steps

            return drive_in_steps(AgentCar(road, _parameters(profile, setup), setup), road, setup)
        return Trace(*_course(road, setup, profile).drive(_parameters(profile, setup)))

    def risk(self, road: Road, setup: "Setup", *, any_heading: bool = False) -> float:
        """From 0 to 1, higher where BeamNG.AI is likelier to fail; 0.5 is on the edge. Not a probability.

        On BeamNG a verdict depends on which way the road points on the map, and so does this. With
        `any_heading` it is averaged over 16 headings, and depends on the road's shape alone.
        """
        profile = _profile_of(self)
        turn = any_heading and profile.graph == "merged"
        courses = _turned_courses(road, setup) if turn else [_course(road, setup, profile)]
        return _risk([one.excursions(one.drive(_parameters(profile, setup))) for one in courses], setup)


def risk_after(simulator: BuiltinSimulator, road: Road, setup: "Setup", driven: Trace) -> float:
    """The `risk` of a road that its own driver has just driven. Only a subclass has to drive again."""
    if type(simulator) is not BuiltinSimulator:
        return float(simulator.risk(road, setup))
    return _risk([excursions(road, driven.x, driven.y, driven.heading_rad)], setup)


def _risk(drives: list[Samples], setup: "Setup") -> float:
    peaks = [float(one.max() + _MEAN_WEIGHT * one.mean()) for one in drives]
    past = sum(peaks) / len(peaks) - setup.oob_tolerance
    # Unlike the logistic function, this one doesn't round to 0 or 1, which would tie roads.
    return 0.5 + 0.5 * past / math.hypot(past, _RISK_SCALE)


def _profile_of(simulator: BuiltinSimulator) -> Profile:
    return simulator._builtin_profile or load_profile()


def _parameters(profile: Profile, setup: "Setup") -> Parameters:
    """Friction scales the tyres' grip. The driver isn't told, and plans as on dry asphalt."""
    dry = profile.parameters
    return dry if setup.friction == 1 else dry._replace(grip_mps2=dry.grip_mps2 * setup.friction)


def _course(road: Road, setup: "Setup", profile: Profile) -> Course:
    return Course(road, setup, coarsen(road.spine, road.lane_width_m, profile.graph))


def _turned_courses(road: Road, setup: "Setup") -> list[Course]:
    """The road with each of the graphs that it would have at evenly spread headings."""
    points = road.points - road.points[0]
    furthest = points[np.hypot(*points.T).round(5).argmax()]
    # The graph is sensitive to the spine's rounding, so the spine is laid anew in the road's own frame.
    shape = Road.from_points(_turn(points, -math.atan2(furthest[1], furthest[0])).round(9), road.lane_width_m)
    # Steps of a little over 1/16 turn also spread the headings within a quarter turn, after which
    # the quadtree's cells repeat.
    angles = 2 * math.pi * (1 + 1 / _HEADINGS) * (np.arange(_HEADINGS) + 0.5) / _HEADINGS
    return [
        Course(shape, setup, _turn(coarsen(_turn(shape.spine, angle), shape.lane_width_m), -angle))
        for angle in angles
    ]


def _turn(points: Points, angle_rad: float) -> Points:
    return (np.ascontiguousarray(points).view(np.complex128) * cmath.rect(1.0, angle_rad)).view(np.float64)
