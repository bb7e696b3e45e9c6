"""The built-in car one step at a time, for a user's agent to drive."""

from farm.driving.agents.interface import Controls
from farm.driving.roads.road import Road
from farm.driving.simulators.builtin import vehicle
from farm.driving.simulators.builtin.parameters import Parameters

_SLOWEST_MPS = 0.5
_GRACE_S = 60.0


class AgentCar:
    """The built-in simulator's `SteppedCar`. It has no driver of its own and no camera."""

    def __init__(self, road: Road, parameters: Parameters) -> None:
        self._parameters = parameters
        self._car = vehicle.car_at_rest(*road.start_pose)
        self._steps = 0
        self._throttle = self._brake = 0.0
        # An agent may circle for ever without leaving the lane's tolerance; stopping it gives a verdict.
        self._patience_s = road.length_m / _SLOWEST_MPS + _GRACE_S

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

    def step(self, controls: Controls | None) -> None:
        assert controls is not None
        rightward, self._throttle, self._brake = controls
        if self._steps * vehicle.STEP_S > self._patience_s:
            self._throttle, self._brake = 0.0, 1.0
        self._car = vehicle.advance(self._car, -rightward, self._throttle, self._brake, self._parameters)
        self._steps += 1
