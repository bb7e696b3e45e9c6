"""A test made ready to drive: its lanes as the `Road` of the car's own, and its conditions as a setup."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from farm.driving.scenario.packing import Test
from farm.driving.scenario.roads.frame import frame_of
from farm.driving.scenario.roads.points import Values
from farm.driving.scenario.roads.road import START_AHEAD_M, Road, interpolate
from farm.driving.scenario.roads.spline import lay_edges
from farm.driving.scenario.script import Scenario, setup_for
from farm.driving.scenario.setup import Setup

Line = tuple[tuple[float, float], ...]

_RUN_UP_MPS2 = 1.5
_SETTLING_S = 5.0
_POINT_EVERY_M = 10


def prepared(test: Test, setup: Setup) -> tuple[Road, Setup]:
    """What a simulator is given for a valid test.

    A scenario's road begins with a run-up to the car's start.
    """
    if not isinstance(test, Scenario):
        return Road.from_points(test, setup.lane_width_m), setup
    setup = setup_for(test, setup)
    if not test.is_staged:
        return Road.from_points(test.road, setup.lane_width_m), setup
    if test.lane_width_m is None:
        test = test.replacing(lane_width_m=setup.lane_width_m)
    speed_mps = test.start.speed_kmh / 3.6
    run_up_m = speed_mps**2 / (2 * _RUN_UP_MPS2) + _SETTLING_S * speed_mps
    return replace(_lane(test, 50 * math.ceil(run_up_m / 50)), scenario=test), setup


def own_lane(scenario: Scenario) -> Road:
    """The car's lane from its start, as its agent sees it."""
    return _lane(scenario, 0)


def lane_around(scenario: Scenario, driven_m: float, margin_m: int) -> Road:
    """The car's lane for a picture: as far as it drove, and a margin at either end."""
    whole = _lane(scenario, margin_m)
    spine, width_m = whole.spine[: int(driven_m) + 2 * margin_m].copy(), whole.lane_width_m
    return Road(spine[[0, -1]], spine, width_m, *lay_edges(spine, width_m), scenario=scenario)


@lru_cache(maxsize=16)
def middle_of(road: Line) -> Values:
    """The frame of a road's middle. Raises `InputError` if no spline passes through its points."""
    return frame_of(interpolate(road, decimals=9))


def _lane(scenario: Scenario, run_up_m: int) -> Road:
    start, width_m = scenario.start, scenario.lane_width_m or 0.0
    # Rounded, so that the tests of a family share a few roads.
    reach_m = 500 * math.ceil((max(start.speed_kmh / 2.4, 30.0) * scenario.duration_s + 100) / 500)
    first_m = start.along_m + start.pivot_m - START_AHEAD_M - run_up_m
    return _road(
        scenario.road, scenario.left_m(start.lane) + width_m / 2, width_m, first_m, run_up_m + reach_m
    )


@lru_cache(maxsize=64)
def _road(middle: Line, left_m: float, width_m: float, first_m: float, length_m: int) -> Road:
    frame = middle_of(middle)
    along = first_m + np.arange(max(2.0, min(length_m, len(frame) - first_m)))
    x, y, _, cos, sin = (np.interp(along, np.arange(len(frame)), column) for column in frame.T)
    before = np.minimum(along, 0.0)
    spine = np.column_stack([x + before * cos - left_m * sin, y + before * sin + left_m * cos])
    points = np.concatenate([spine[:-1:_POINT_EVERY_M], spine[-1:]])
    return Road(points, spine, width_m, *lay_edges(spine, width_m))
