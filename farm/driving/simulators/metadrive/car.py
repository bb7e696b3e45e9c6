"""The car in a `World`, on either side of the pipe. Without an agent it needs only NumPy."""

from __future__ import annotations

import cmath
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from farm.driving.oracle.trace import WHEEL_LOCK_DEG
from farm.driving.simulators.metadrive.world import STEP_S, Sample
from farm.driving.simulators.stepping import patience_s

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from farm.driving.agents.interface import Camera, Controls
    from farm.driving.scenario.roads.road import Road
    from farm.driving.scenario.setup import Setup
    from farm.driving.simulators.beside import Call

# Rear-left, rear-right, front-right and front-left, as halves of the car's length and width.
_CORNERS = np.array([(-1, 1), (-1, -1), (1, -1), (1, 1)]) / 2


class MetadriveCar:
    """A `SteppedCar`. `call` reaches the world."""

    def __init__(self, call: Call, road: Road, setup: Setup) -> None:
        self._call, self._friction = call, setup.friction
        self._corners = (_CORNERS * call("car_size_m")) @ (1, 1j)
        self._steps, self._most_steps = 0, patience_s(road) / STEP_S
        self._now: Sample = call("reset", road.start_pose, setup.friction)
        if setup.agent:
            from farm.driving.agents.camera.renderer import Renderer

            self._renderer = Renderer(road, setup)
            self.show = self._renderer.show
        else:
            call("engage_driver", road.lane_centre, road.lane_width_m, setup.speed_limit_kmh)

    def place(self, x: float, y: float, heading_rad: float, speed_mps: float) -> None:
        self._now = self._call("reset", (x, y, heading_rad), self._friction, speed_mps)
        self._most_steps = math.inf

    def observe(self) -> dict[str, Any]:
        now = self._now
        box = complex(now.x, now.y) + self._corners * cmath.rect(1.0, now.heading_rad)
        return {
            "t": round(self._steps * STEP_S, 6),
            "x": now.x,
            "y": now.y,
            "heading_rad": now.heading_rad,
            "speed_mps": now.speed_mps,
            # MetaDrive has no steering wheel; this is the competition's car's at the same share of full lock.
            "steering": now.steering * WHEEL_LOCK_DEG,
            "throttle": max(now.pedal, 0.0),
            "brake": max(-now.pedal, 0.0),
            "box": box.view(np.float64).reshape(4, 2),
        }

    def frame(self, camera: Camera) -> NDArray[np.uint8]:
        return self._renderer.frame(camera, self._now.x, self._now.y, self._now.heading_rad)

    def step(self, controls: Controls | None) -> None:
        if self._steps > self._most_steps:
            self._now = self._call("step", 0.0, -1.0)
        elif controls is None:
            self._now = self._call("let_drive")
        else:
            self._now = self._call("step", -controls.steering, controls.throttle - controls.brake)
        self._steps += 1
