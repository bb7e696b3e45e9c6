"""`agent: pure-pursuit`, the baseline that knows the road and the car's state, and has no camera."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from farm.driving.agents.cruise import CruiseControl, positive
from farm.driving.agents.interface import CarState, Controls

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

# At full lock and low speed: between the built-in car's and MetaDrive's.
_FULL_LOCK_PER_M = 0.24
# The search for the car's place runs this many samples ahead, and so can't jump to a stretch nearby.
_WINDOW = 20


class PurePursuit:
    """Steers along the arc to a point of the lane's centre that lies `look_ahead_s` ahead, or further."""

    def __init__(
        self, look_ahead_s: float = 0.6, least_look_ahead_m: float = 5.0, speed_kmh: float | None = None
    ) -> None:
        self._look_ahead_s = positive("look_ahead_s", look_ahead_s)
        self._least_m = positive("least_look_ahead_m", least_look_ahead_m)
        self._cruise = CruiseControl(speed_kmh)
        self._passed = 0

    def act(self, state: CarState) -> Controls:
        ahead = state.road.lane_centre[self._passed :]
        nearest = int(np.hypot(*(ahead[:_WINDOW] - (state.x, state.y)).T).argmin())
        self._passed += nearest
        look_ahead_m = max(self._least_m, self._look_ahead_s * state.speed_mps)
        steering = pursue(ahead[nearest:], state.x, state.y, state.heading_rad, look_ahead_m)
        return self._cruise.controls(state, steering)


def pursue(path: ArrayLike, x: float, y: float, heading_rad: float, look_ahead_m: float) -> float:
    """The steering towards where a path, which starts beside the car, gets `look_ahead_m` away from it."""
    points = (np.asarray(path) - (x, y)) @ (1, 1j) * complex(math.cos(heading_rad), -math.sin(heading_rad))
    distances = np.maximum.accumulate(abs(points))
    aim = np.interp(look_ahead_m, distances, points)
    return float(-2 * aim.imag / max(abs(aim) ** 2, 1.0) / _FULL_LOCK_PER_M)
