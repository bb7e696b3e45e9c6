"""The built-in car one step at a time, for an agent to drive."""

import numpy as np
from numpy.typing import NDArray

from farm.driving.agents.camera.renderer import Renderer
from farm.driving.agents.interface import Camera, Controls
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.setup import Look
from farm.driving.simulators.builtin import vehicle
from farm.driving.simulators.builtin.parameters import Parameters
from farm.driving.simulators.stepping import patience_s


class AgentCar:
    """The built-in simulator's `SteppedCar`. It has no driver of its own."""

    def __init__(self, road: Road, parameters: Parameters, look: Look = "day") -> None:
        self._renderer = Renderer(road, look)
        self._parameters = parameters
        self._car = vehicle.car_at_rest(*road.start_pose)
        self._steps = 0
        self._throttle = self._brake = 0.0
        self._patience_s = patience_s(road)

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
