"""An agent from a function of a vector: what is trained in `farm:Drive-v0` drives through this."""

from __future__ import annotations

import cmath
import copy
from collections.abc import Callable
from types import MethodType
from typing import Any

import numpy as np

from farm.driving.agents.cruise import WITHOUT_LIMIT_KMH
from farm.driving.agents.interface import Camera, CarState, Controls

_AHEAD_M = (5, 10, 20, 30, 45)
_OTHERS, _PER_OTHER = 2, 5
SIZE, BOUND = 4 + len(_AHEAD_M) + _OTHERS * _PER_OTHER, 10.0
# The search for the car's place runs this many samples ahead, and so can't jump to a stretch nearby.
_WINDOW = 50


class Policy:
    """An agent that asks `decide(observation)` for the steering and one pedal, both from −1 to 1.

    The observation is the environment's: a vector, or with a `camera` its picture. `passed_m` is how far the
    car has come along its lane, and `aside` its offset to the left in half lanes.
    """

    def __init__(self, decide: Callable[[Any], Any], camera: Camera | None = None) -> None:
        self.decide, self.camera = decide, camera
        self.passed_m = self.aside = 0.0
        self._row: int | None = None

    def __deepcopy__(self, memo: dict[int, Any]) -> Policy:
        """Each test starts afresh, with the same model."""
        fresh = copy.copy(self)
        Policy.__init__(fresh, self.decide, self.camera)
        if isinstance(self.decide, MethodType) and self.decide.__self__ is self:
            fresh.decide = MethodType(self.decide.__func__, fresh)
        return fresh

    def act(self, state: CarState) -> Controls:
        steering, pedal = map(float, self.decide(self.observe(state)))
        return Controls(steering, max(pedal, 0.0), max(-pedal, 0.0))

    def observe(self, state: CarState) -> Any:
        """The vector's entries are listed in the manual."""
        start, car = self._row or 0, complex(state.x, state.y)
        lane = state.road.lane_centre[
            start : None if self._row is None else start + _WINDOW + 2 * _AHEAD_M[-1]
        ] @ (1, 1j)
        row = min(int(abs(lane[: len(lane) if self._row is None else _WINDOW] - car).argmin()), len(lane) - 2)
        self.passed_m += abs(np.diff(lane[: row + 1])).sum() * (self._row is not None)
        self._row, lane = start + row, lane[row:]
        forward, turn = (lane[1] - lane[0]) / abs(lane[1] - lane[0]), cmath.rect(1, -state.heading_rad)
        self.aside = ((car - lane[0]) / forward).imag / (state.road.lane_width_m / 2)
        if self.camera:
            return state.frame
        # Past its end the lane runs straight on.
        lane = np.append(lane, lane[-1] + (lane[-1] - lane[-2]) * 2 * _AHEAD_M[-1])
        aims = np.interp(_AHEAD_M, np.append(0, abs(np.diff(lane)).cumsum()), lane)
        limit_mps = (state.setup.speed_limit_kmh or WITHOUT_LIMIT_KMH) / 3.6
        values = [state.speed_mps / 30, limit_mps / 30, self.aside, -cmath.phase(forward * turn)]
        values += np.angle((aims - car) * turn).tolist()
        for other in sorted(state.others, key=lambda one: abs(complex(one.x, one.y) - car))[:_OTHERS]:
            place = (complex(other.x, other.y) - car) * turn
            motion = cmath.rect(other.speed_mps, other.heading_rad) * turn - state.speed_mps
            values += [1.0, place.real / 100, place.imag / 10, motion.real / 30, motion.imag / 10]
        return np.pad(values, (0, SIZE - len(values))).clip(-BOUND, BOUND).astype(np.float32)
