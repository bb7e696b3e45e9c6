"""The drivers as agents, with their `params`."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from farm.driving.agents.cruise import WITHOUT_LIMIT_KMH, positive
from farm.driving.agents.drivers.careful import NOTICES_AFTER_M
from farm.driving.agents.drivers.driver import Manner, decide, new_memory
from farm.driving.agents.drivers.tracks import new_tracks
from farm.driving.agents.interface import CarState, Controls
from farm.driving.scenario.roads.frame import frame_of
from farm.driving.scenario.roads.points import Values
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.script import MAX_OTHERS
from farm.driving.scenario.setup import CAREFUL_DRIVER, IDM, Setup


class Driver:
    """Holds `speed_kmh`, or else the setup's limit, `offset_m` left of its lane's middle."""

    def __init__(self, speed_kmh: float | None = None, offset_m: float = 0.0) -> None:
        self._speed_kmh = None if speed_kmh is None else positive("speed_kmh", speed_kmh)
        self._offset_m = float(offset_m)
        self._own: dict[str, Any] = {}
        self._rows: dict[str, int] = {}

    def manner(self, setup: Setup) -> Manner:
        """How it drives under a setup."""
        cruise_mps = (self._speed_kmh or setup.speed_limit_kmh or WITHOUT_LIMIT_KMH) / 3.6
        conditions = setup.lane_width_m / 2, float(setup.friction), float(setup.visibility_m or math.inf)
        return Manner(True, cruise_mps, self._offset_m, *conditions, 0.0, 0.0, 0.0)._replace(**self._own)

    def act(self, state: CarState) -> Controls:
        if not hasattr(self, "_memory"):
            self._frame, self._manner = frame_of(state.road.lane_centre), self.manner(state.setup)
            self._memory, self._tracks = new_memory(), new_tracks(MAX_OTHERS)
            self._sizes = np.full((MAX_OTHERS + 1, 2), (state.length_m, state.width_m))
        others = np.full((MAX_OTHERS, 4), math.nan)
        for other in state.others:
            row = self._rows.setdefault(other.name, len(self._rows))
            others[row], self._sizes[row + 1] = other[2:6], other[6:]
        car = float(state.x), float(state.y), float(state.heading_rad), float(state.speed_mps)
        known = self._tracks[: len(self._rows)], self._sizes
        return Controls(*decide(self._frame, self._manner, self._memory, *known, float(state.t), car, others))


class CarefulDriver(Driver):
    """Notices a cut-in once the other has moved `notices_after_m` sideways."""

    def __init__(self, notices_after_m: float = NOTICES_AFTER_M, speed_kmh: float | None = None) -> None:
        super().__init__(speed_kmh)
        self._own = {"notices_after_m": positive("notices_after_m", notices_after_m)}


class Idm(Driver):
    """Follows at `headway_s`, and brakes fully from `emergency_s` before a collision."""

    def __init__(
        self, headway_s: float = 1.5, emergency_s: float = 1.0, speed_kmh: float | None = None
    ) -> None:
        super().__init__(speed_kmh)
        times = {
            "headway_s": positive("headway_s", headway_s),
            "emergency_s": positive("emergency_s", emergency_s),
        }
        self._own = {"is_careful": False, **times}


DRIVERS: dict[str, type[Driver]] = {CAREFUL_DRIVER: CarefulDriver, IDM: Idm}


@lru_cache(maxsize=64)
def lane_frame(road: Road) -> Values:
    """The frame that a driver follows on a road."""
    return frame_of(road.lane_centre)
