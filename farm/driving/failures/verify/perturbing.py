"""Slightly different copies of a test, which tell a solid failure from a lucky one."""

import hashlib
import math
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from farm.driving.scenario.packing import Test
from farm.driving.scenario.roads.points import Points
from farm.driving.scenario.roads.validity import validate
from farm.driving.scenario.rules import broken_rule
from farm.driving.scenario.script import Scenario, setup_for
from farm.driving.scenario.setup import Setup

MAX_TURN_DEG = 2.0
MAX_SHIFT_M = 1.0
MAX_NUDGE_M = 0.1
MAX_SPEED_SHARE = 0.01
_WAVELENGTHS_M = (60.0, 120.0)
_TRIES = 100


def perturbed(test: Test, setup: Setup, count: int) -> Sequence[Test]:
    """Valid copies, the same whenever asked. Fewer than `count` only if the rules leave the test no room."""
    rng = np.random.default_rng(int.from_bytes(hashlib.sha256(test.tobytes()).digest()))
    if not isinstance(test, Scenario):
        return _roads_like(test, setup, count, rng)
    copies = (_scenario_like(test, setup, rng) for _ in range(count * _TRIES))
    return list(islice((copy for copy in copies if not broken_rule(copy, setup)), count))


def _scenario_like(scenario: Scenario, setup: Setup, rng: np.random.Generator) -> Scenario:
    def nudged(one: Any, shift_m: float) -> Any:
        along, aside, faster = rng.uniform(-1, 1, 3).tolist()
        place = {"along_m": one.along_m + shift_m * along, "offset_m": one.offset_m + MAX_NUDGE_M * aside}
        return one.model_copy(update=place | {"speed_kmh": one.speed_kmh * (1 + MAX_SPEED_SHARE * faster)})

    if not scenario.is_staged:
        limit = setup_for(scenario, setup).speed_limit_kmh
        limit = limit and limit * (1 + MAX_SPEED_SHARE * rng.uniform(-1, 1))
        return scenario.replacing(conditions=scenario.conditions | {"speed_limit_kmh": limit}, parameters={})
    others = tuple(nudged(other, MAX_SHIFT_M / 2) for other in scenario.others)
    return scenario.replacing(car=nudged(scenario.start, 0.0), others=others, parameters={})


def _roads_like(points: Points, setup: Setup, count: int, rng: np.random.Generator) -> list[Points]:
    room = setup.map_size, setup.lane_width_m
    road = validate(points, *room).road
    if road is None:
        return []
    line, edges = points @ [1, 1j], np.concatenate([road.left_edge, road.right_edge]) @ [1, 1j]
    along, centre = np.abs(np.diff(line, prepend=line[0])).cumsum(), edges.mean()
    copies: list[Points] = []
    for _ in range(count):
        for attempt in range(_TRIES):
            turn_deg, *shift = rng.uniform(-1, 1, 3) * (1 - attempt / _TRIES)
            turn = np.exp(1j * math.radians(MAX_TURN_DEG * turn_deg))
            # One long wave: nudging each point by itself would put kinks into a road of many points.
            wave = np.sin(math.tau * (along / rng.uniform(*_WAVELENGTHS_M) + rng.random()))
            nudges = MAX_NUDGE_M * (1 - attempt / _TRIES) * wave * np.exp(1j * rng.uniform(0, math.tau))
            moved, outline = (_pairs((part - centre) * turn + centre) for part in (line + nudges, edges))
            least, most = (
                MAX_NUDGE_M - outline.min(axis=0),
                setup.map_size - MAX_NUDGE_M - outline.max(axis=0),
            )
            copy = (moved + np.clip(MAX_SHIFT_M * np.array(shift), least, most)).round(6)
            if validate(copy, *room):
                copies.append(copy)
                break
    return copies


def _pairs(line: np.ndarray) -> Points:
    return np.column_stack([line.real, line.imag])
