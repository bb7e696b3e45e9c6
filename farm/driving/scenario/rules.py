"""The rules for a valid test. A bare road has the competition's; a scenario's road may lie anywhere."""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations, pairwise

import numpy as np

from farm.core.errors import InputError
from farm.driving.scenario.layout import Line, middle_of
from farm.driving.scenario.packing import Test
from farm.driving.scenario.roads import validity
from farm.driving.scenario.roads.overlap import overlaps_itself
from farm.driving.scenario.roads.spline import lay_edges
from farm.driving.scenario.script import (
    THE_CAR,
    LaneChange,
    Participant,
    Scenario,
    SpeedChange,
    Start,
    Trajectory,
    When,
)
from farm.driving.scenario.setup import Setup

MAX_ROAD_M = 20_000
MAX_ACCELERATION_MPS2 = 12.0
_TOP_KMH = {"truck": 160, "bus": 160, "pedestrian": 45, "obstacle": 0}
_CAR_TOP_KMH = 300
_MAX_SIDEWAYS_MPS = 8.0


def broken_rule(test: Test | None, setup: Setup) -> str:
    """The first rule that a test breaks, or "" if it is valid."""
    if isinstance(test, Scenario):
        return next(filter(None, _faults(test, setup)), "")
    return validity.validate(test, setup.map_size, setup.lane_width_m).reason


def _faults(scenario: Scenario, setup: Setup) -> Iterator[str]:
    """Each check may rely on those before it."""
    if scenario.lane_width_m is None:
        scenario = scenario.replacing(lane_width_m=setup.lane_width_m)
    yield _road_fault(scenario.road, -scenario.left_m(max(scenario.lanes, scenario.oncoming) + 1))
    try:
        setup.under(scenario.conditions)
    except InputError as error:
        yield f"Unknown conditions: {error}"
    if not scenario.is_staged:
        return
    start = scenario.start
    if not (
        start.lane
        and -scenario.oncoming <= start.lane <= scenario.lanes
        and start.along_m + start.pivot_m >= 0
    ):
        yield "Off the road: the car starts outside its lanes"
    if start.along_m + start.pivot_m > len(middle_of(scenario.road)) - validity.MIN_LENGTH_M:
        yield "Off the road: the car starts at or past the road's end"
    if not 0 <= start.speed_kmh <= _CAR_TOP_KMH:
        yield f"Impossible speed: the car at {start.speed_kmh:g} km/h"
    yield from _unknown_names(scenario)
    for other in scenario.others:
        yield from _impossible(other, scenario)
    placed = {"the car": start} | {other.name: other for other in scenario.others}
    extents = {name: _extent(one, scenario) for name, one in placed.items()}
    for (name, one), (other_name, two) in combinations(extents.items(), 2):
        if all(abs(one[axis] - two[axis]) <= one[axis + 2] + two[axis + 2] for axis in (0, 1)):
            yield f"Overlap at the start: {name} and {other_name}"


@lru_cache(maxsize=64)
def _road_fault(road: Line, half_width_m: float) -> str:
    if len(road) < 2:
        return validity.TOO_FEW_POINTS
    if sum(math.dist(*pair) for pair in pairwise(road)) > MAX_ROAD_M:
        return f"The road is longer than {MAX_ROAD_M // 1000} km"
    try:
        line = np.ascontiguousarray(middle_of(road)[:, :2])
    except InputError:
        return validity.REPEATED_POINT
    if len(line) <= validity.MIN_LENGTH_M:
        return validity.TOO_SHORT
    if validity.min_radius_m(line) < max(validity.MIN_RADIUS_M, 2 * half_width_m):
        return validity.TOO_SHARP
    return validity.SELF_INTERSECTING if overlaps_itself(*lay_edges(line, half_width_m)[:2]) else ""


def _unknown_names(scenario: Scenario) -> Iterator[str]:
    users = [THE_CAR, *(other.name for other in scenario.others)]
    moves = [move for other in scenario.others for move in other.manoeuvres]
    named = [move.name for move in moves if move.name]
    for names in (users, named):
        if len(set(names)) < len(names):
            yield f"Name used twice: {next(name for name in names if names.count(name) > 1)}"
    end = scenario.end or When()
    if end.to is None and (end.gap_m, end.headway_s) != (None, None):
        yield "Unknown name: the end's gap or headway needs `to`"
    for when, reference in [
        (end, None),
        *((move.when, getattr(move, "relative_to", None)) for move in moves),
    ]:
        for name, known in ((when.of, users), (when.to, users), (reference, users), (when.after, named)):
            if name and name not in known:
                yield f"Unknown name: {name}"


def _impossible(other: Participant, scenario: Scenario) -> Iterator[str]:
    is_vehicle = other.kind not in ("pedestrian", "obstacle")
    lanes, speeds_kmh = [other.lane], [other.speed_kmh]
    for move in other.manoeuvres:
        if isinstance(move, SpeedChange):
            if move.relative_to is None:
                speeds_kmh.append(move.to_kmh)
            if is_vehicle and (rate := _rate_mps2(move, speeds_kmh)) > MAX_ACCELERATION_MPS2:
                yield f"Impossible acceleration: {other.name} at {rate:.3g} m/s²"
        elif isinstance(move, LaneChange):
            lanes.append(move.lane or lanes[-1])
            across_m = abs(scenario.left_m(lanes[-1]) - scenario.left_m(lanes[-2]) + move.offset_m)
            sideways = (
                across_m / max(move.duration_s, 1e-9) if move.duration_s is not None else move.speed_mps
            )
            if (sideways or 0) > (_MAX_SIDEWAYS_MPS if other.kind != "obstacle" else 0):
                yield f"Impossible sideways speed: {other.name} at {sideways:.3g} m/s"
            if (move.acceleration_mps2 or 0) > MAX_ACCELERATION_MPS2:
                yield f"Impossible acceleration: {other.name} at {move.acceleration_mps2:g} m/s² sideways"
        elif isinstance(move, Trajectory):
            for (t0, *start), (t1, *stop) in pairwise(move.points):
                speeds_kmh.append(3.6 * math.dist(start, stop) / (t1 - t0) if t1 > t0 else math.inf)
    for kmh in speeds_kmh:
        if not 0 <= kmh <= _TOP_KMH.get(other.kind, _CAR_TOP_KMH):
            yield f"Impossible speed: {other.name} at {kmh:g} km/h"
    for lane in lanes:
        if not (lane and -scenario.oncoming <= lane <= scenario.lanes):
            yield f"Off the road: there is no lane {lane} for {other.name}"


def _rate_mps2(move: SpeedChange, speeds_kmh: list[float]) -> float:
    """Where the speed before is only known in the drive, the last one named stands for it."""
    if move.rate_mps2 is not None:
        return move.rate_mps2
    change_mps = abs(move.to_kmh if move.relative_to else speeds_kmh[-1] - speeds_kmh[-2]) / 3.6
    return change_mps and (change_mps / move.duration_s if move.duration_s else math.inf)


def _extent(placed: Start | Participant, scenario: Scenario) -> tuple[float, float, float, float]:
    """The middle of a box along and across the road, and how far it reaches either way."""
    if isinstance(placed, Start):
        length, width, heading = placed.length_m, placed.width_m, 0.0
    else:
        (length, width), heading = placed.size_m, math.radians(scenario.facing_deg(placed))
    cos, sin = math.cos(heading), math.sin(heading)
    return (
        placed.along_m + placed.pivot_m * cos,
        scenario.left_m(placed.lane) + placed.offset_m + placed.pivot_m * sin,
        (length * abs(cos) + width * abs(sin)) / 2,
        (length * abs(sin) + width * abs(cos)) / 2,
    )
