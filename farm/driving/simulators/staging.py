"""Puts a simulator's car into a scenario: at its start and speed, and among the other road users."""

import math
import zlib
from typing import Any

import numpy as np

from farm.core.errors import SimulatorFault
from farm.driving.agents.drivers.agents import Driver
from farm.driving.agents.interface import CarState, Controls, RoadUser
from farm.driving.scenario.layout import own_lane
from farm.driving.scenario.roads.frame import locate
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.script import Scenario
from farm.driving.scenario.setup import Setup
from farm.driving.scenario.traffic import Traffic, move

_LONGEST_RUN_UP_S = 300.0
_SPEED_WITHIN_MPS = 1.0


class Stage:
    """A scenario around a `SteppedCar`. `lane` is the agent's road, and `seed` the test's."""

    def __init__(self, car: Any, road: Road, scenario: Scenario, setup: Setup) -> None:
        self._car, self._road, self._scenario, self._setup = car, road, scenario, setup
        self._traffic, start = Traffic.of(scenario), scenario.start
        self.lane, self.seed = own_lane(scenario), _seed_of(self._traffic)
        self.others: tuple[RoadUser, ...] = ()
        self.has_ended = False
        self.size_m = start.length_m, start.width_m
        self._holder = Driver(start.speed_kmh or None, start.offset_m)
        self._t = 0.0
        self._zero_s: float | None = None
        self._waiting: dict[str, Any] | None = None
        if place := getattr(car, "place", None):
            place(*self._traffic.start_pose, start.speed_kmh / 3.6)
        elif start.speed_kmh:
            self._run_up()

    def observe(self) -> dict[str, Any]:
        """The car's observation at the scenario's time, with the `others`."""
        seen, self._waiting = self._waiting or self._observe_middle(), None
        if self._zero_s is None:
            self._zero_s = seen["t"]
        t, others = seen["t"] - self._zero_s, np.empty((len(self._scenario.others), 4))
        car = float(seen["x"]), float(seen["y"]), float(seen["speed_mps"])
        self.has_ended, self._t = move(*self._traffic, self._t, float(t), car, others), float(t)
        self.others = tuple(
            RoadUser._make((other.name, other.kind, *row, *other.size_m))
            for other, row in zip(self._scenario.others, others.tolist(), strict=True)
        )
        if show := getattr(self._car, "show", None):
            show(self.others)
        return seen | {"t": t, "others": others}

    def held(self, seen: dict[str, Any]) -> Controls | None:
        """The controls that hold lane and speed, for as long as the agent has not taken over."""
        if seen["t"] >= self._scenario.start.takes_over_s:
            return None
        return self._hold(seen) if self._scenario.start.speed_kmh else Controls(brake=1.0)

    def _hold(self, seen: dict[str, Any]) -> Controls:
        pose = seen["t"] + (self._zero_s or 0.0), seen["x"], seen["y"], seen["heading_rad"], seen["speed_mps"]
        return self._holder.act(CarState(*pose, self._road, self._setup))

    def _run_up(self) -> None:
        """Drive from rest to the start. The scenario's time begins as the car passes it."""
        start = self._scenario.start
        along_m = start.along_m - math.dist(self._road.start_pose[:2], self.lane.start_pose[:2])
        while (seen := self._observe_middle())["t"] < _LONGEST_RUN_UP_S:
            along_m = locate(self._traffic.frame, float(seen["x"]), float(seen["y"]), along_m)[0]
            if (past_m := along_m - start.along_m - start.pivot_m) >= 0:
                break
            self._car.step(self._hold(seen))
        if past_m < 0 or abs(seen["speed_mps"] - start.speed_kmh / 3.6) > _SPEED_WITHIN_MPS:
            raise SimulatorFault(
                f"The car did not reach the scenario's {start.speed_kmh:g} km/h in its run-up."
            )
        self._waiting, self._zero_s = seen, seen["t"] - past_m / max(seen["speed_mps"], 0.1)

    def _observe_middle(self) -> dict[str, Any]:
        seen = self._car.observe()
        if (box := seen.get("box")) is None:
            return seen
        corners = np.asarray(box)
        self.size_m = float(np.hypot(*(corners[2] - corners[1]))), float(np.hypot(*(corners[1] - corners[0])))
        return seen | dict(zip("xy", corners.mean(axis=0).tolist(), strict=True))


def _seed_of(traffic: Traffic) -> int:
    """From what happens and not from how it is written, so that an exported test has the same."""
    numbers = np.concatenate([traffic.users.view(float), traffic.steps.view(float), traffic.frame[-1]])
    return zlib.crc32((np.nan_to_num(numbers) * 1000).round().astype("<i8").tobytes()) >> 1
