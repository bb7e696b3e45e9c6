"""The built-in car one step at a time, for an agent to drive."""

import math

import numpy as np
from numpy.typing import NDArray

from farm.driving.agents.camera.renderer import Renderer
from farm.driving.agents.interface import Camera, Controls
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.builtin import vehicle
from farm.driving.simulators.builtin.parameters import Parameters
from farm.driving.simulators.stepping import patience_s


class AgentCar:
    """The built-in simulator's `SteppedCar`. It has no driver of its own."""

    def __init__(self, road: Road, parameters: Parameters, setup: Setup) -> None:
        self._renderer = Renderer(road, setup)
        self.show = self._renderer.show
        self._parameters = parameters
        self._car = vehicle.car_at(*road.start_pose)
        self._steps = 0
        self._throttle = self._brake = 0.0
        self._patience_s = patience_s(road)

    def place(self, x: float, y: float, heading_rad: float, speed_mps: float) -> None:
        self._car, self._patience_s = vehicle.car_at(x, y, heading_rad, speed_mps), math.inf

    def observe(self) -> dict[str, float]:
        x, y = vehicle.reported_position(self._car)
        return {
            "t": self._steps * vehicle.STEP_S,
            "x": x,
            "y": y,
            "heading_rad": self._car.heading_rad,
            "speed_mps": self._car.speed_mps,
            "steering": self._car.steering * vehicle.WHEEL_LOCK_DEG,
            "throttle": self._throttle,
            "brake": self._brake,
        }

    def frame(self, camera: Camera) -> NDArray[np.uint8]:
        return self._renderer.frame(camera, *vehicle.reported_position(self._car), self._car.heading_rad)

    def step(self, controls: Controls | None) -> None:
        assert controls is not None
        rightward, self._throttle, self._brake = controls
        if self._steps * vehicle.STEP_S > self._patience_s:
            self._throttle, self._brake = 0.0, 1.0
        self._car = vehicle.advance(self._car, -rightward, self._throttle, self._brake, self._parameters)
        self._steps += 1
