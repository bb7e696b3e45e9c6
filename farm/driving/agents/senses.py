"""What an agent is told of the world: late by a setup's `delay_s`, off by its `noise_m`, and only so far."""

import math
from collections import deque
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from farm.driving.agents.interface import RoadUser
from farm.driving.agents.naming import CAREFUL_DRIVER

if TYPE_CHECKING:
    from farm.driving.scenario.setup import Setup


class Sensed(NamedTuple):
    """The car's pose, its camera's picture, and the other road users."""

    x: float
    y: float
    heading_rad: float
    frame: Any
    others: tuple[RoadUser, ...]


class Senses:
    """One test's sensors. The careful driver is a person, and has none that could be late or off."""

    def __init__(self, setup: "Setup", seed: int) -> None:
        is_human = setup.agent == CAREFUL_DRIVER
        self._delay_s, self._noise_m = (0.0, 0.0) if is_human else (setup.delay_s, setup.noise_m)
        self._range_m = setup.visibility_m
        self._rng = np.random.default_rng(seed) if self._noise_m else None
        self._under_way: deque[tuple[float, Sensed]] = deque()

    def sense(self, t: float, truth: Sensed) -> Sensed:
        """What is known at `t`. Until anything is old enough, that is the first observation."""
        if self._range_m:
            near = (
                one for one in truth.others if math.dist(one[2:4], truth[:2]) <= self._range_m + one.length_m
            )
            truth = truth._replace(others=tuple(near))
        if self._rng:
            (dx, dy), *errors = self._rng.normal(0, self._noise_m, (1 + len(truth.others), 2)).tolist()
            others = (
                one._replace(x=one.x + x, y=one.y + y)
                for one, (x, y) in zip(truth.others, errors, strict=True)
            )
            truth = truth._replace(x=truth.x + dx, y=truth.y + dy, others=tuple(others))
        self._under_way.append((t, truth))
        while len(self._under_way) > 1 and self._under_way[1][0] <= t - self._delay_s + 1e-9:
            self._under_way.popleft()
        return self._under_way[0][1]
