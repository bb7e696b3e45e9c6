"""Breeds roads on which an agent fails and the baseline doesn't.

Such roads lie just inside the baseline's limit. So each round takes the roads on which an agent did worst
beside the baseline, and eases their bends where the baseline failed too, or else tightens them.
"""

import math
from collections.abc import Sequence

import numpy as np

from farm.driving.failures.compare.pairs import DrivenRoad
from farm.driving.scenario.roads.builders import fit_into_map, road_from_curvatures
from farm.driving.scenario.roads.points import Points, Values
from farm.driving.scenario.roads.road import interpolate
from farm.driving.scenario.roads.validity import validate
from farm.driving.scenario.setup import Setup

ROUNDS = 4
_ARC_M = 10
_MAX_CURVATURE = 0.06  # Leaves room below the rules' limit for the spline's overshoot.
_FRESH_SHARE = 0.25
_TRIES = 50


def next_roads(
    known: Sequence[DrivenRoad], baseline: str, setup: Setup, count: int, rng: np.random.Generator
) -> list[Points]:
    """Up to `count` valid roads to try next. Some are random, so that the search isn't tied to the suite."""
    judged = [road for road in known if set(map(road.outcome, road.drives)) <= {"pass", "fail"}]
    parents = sorted(judged, key=lambda road: -_promise(road, baseline))[: max(4, count // 2)]
    roads: list[Points] = []
    for _ in range(count * _TRIES):
        if parents and rng.random() > _FRESH_SHARE:
            parent = parents[rng.integers(len(parents))]
            bends = _curvatures(parent.points)
            bends *= rng.uniform(0.6, 0.95) if parent.outcome(baseline) == "fail" else rng.uniform(1.0, 1.4)
            bends += rng.normal(0, 0.006, len(bends))
        else:
            bends = rng.uniform(-1, 1, max(2, setup.map_size // 40)).repeat(3) * _MAX_CURVATURE
        shape = road_from_curvatures(
            bends.clip(-_MAX_CURVATURE, _MAX_CURVATURE), _ARC_M, heading_rad=rng.uniform(0, math.tau)
        )
        road = fit_into_map(shape, setup.map_size, setup.lane_width_m)
        if road is not None and validate(road, setup.map_size, setup.lane_width_m):
            roads.append(road)
        if len(roads) == count:
            break
    return roads


def _promise(road: DrivenRoad, baseline: str) -> float:
    """How near the worst agent came to failing, and how much nearer than the baseline."""
    danger = {
        agent: (first.max_oob or 0.0) - (first.min_oob_distance or 0.0) / 4 + (first.outcome == "fail") / 4
        for agent, (first, *_) in road.drives.items()
    }
    own = danger.pop(baseline)
    return max(danger.values()) - 0.75 * own


def _curvatures(points: Points) -> Values:
    """One for each arc's length of the road."""
    spine = interpolate(points)
    headings = np.unwrap(np.angle(np.diff(spine @ [1, 1j])))
    return np.diff(headings[::_ARC_M]) / _ARC_M
