"""Slightly different copies of a road, which tell a solid failure from a lucky one."""

import hashlib
import math

import numpy as np

from farm.driving.scenario.roads.points import Points
from farm.driving.scenario.roads.validity import validate
from farm.driving.scenario.setup import Setup

MAX_TURN_DEG = 2.0
MAX_SHIFT_M = 1.0
MAX_NUDGE_M = 0.1
_WAVELENGTHS_M = (60.0, 120.0)
_TRIES = 100


def perturbed(points: Points, setup: Setup, count: int) -> list[Points]:
    """Valid copies, the same whenever asked. Fewer than `count` only if the rules leave the road no room."""
    room = setup.map_size, setup.lane_width_m
    road = validate(points, *room).road
    if road is None:
        return []
    rng = np.random.default_rng(int.from_bytes(hashlib.sha256(points.tobytes()).digest()))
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
