"""One car on MetaDrive's ground plane. This module keeps to Python 3.7, and to what MetaDrive installs."""

from __future__ import annotations

import logging
import math
import sys
from typing import Any, NamedTuple

from farm.core.errors import InputError
from farm.driving.simulators.metadrive.release import RELEASE, check_importable

STEP_S = 0.1
_PHYSICS_STEPS = 5

_DRY_WHEEL_FRICTION = 0.9
# MetaDrive's own top speed, which its driver aims for where a setup has no limit.
_UNLIMITED_KMH = 80.0
_GOVERNOR_OFF_KMH = 1000.0


class Sample(NamedTuple):
    """The car at its centre. The controls run from −1 to 1: to full left, and from brake to throttle."""

    x: float
    y: float
    heading_rad: float
    speed_mps: float
    steering: float
    pedal: float


class World:
    """MetaDrive's engine without a map, pictures or assets. Each `reset` builds the car anew."""

    python = sys.version_info[:2]

    def __init__(self) -> None:
        self._environment = _environment()
        self._environment.reset(seed=0)
        # MetaDrive has taken the root logger. This handler follows sys.stderr to an agent's log.
        handler: Any = logging.lastResort
        handler.setLevel(logging.NOTSET)
        logging.root.handlers = [handler]
        self.car_size_m = self._environment.agent.LENGTH, self._environment.agent.WIDTH

    def reset(self, pose: tuple[float, float, float], friction: float, speed_mps: float = 0.0) -> Sample:
        """Put a new car at x, y and a heading."""
        self._environment.config["agent_configs"]["default_agent"].update(
            {
                "spawn_position_heading": (pose[:2], pose[2]),
                "wheel_friction": _DRY_WHEEL_FRICTION * friction,
                "max_speed_km_h": _GOVERNOR_OFF_KMH,
            }
        )
        self._environment.reset(seed=0)
        self._car, self._engine = self._environment.agent, self._environment.engine
        self._engine.task_manager.step()  # Frees what the last drive has left in Panda3D's caches.
        if speed_mps:
            self._car.set_velocity((math.cos(pose[2]), math.sin(pose[2])), speed_mps)
        return self._sample(0.0, 0.0)

    def engage_driver(self, lane_centre: Any, lane_width_m: float, speed_limit_kmh: float | None) -> None:
        """Give MetaDrive's own policy the lane to follow."""
        from metadrive.component.lane.point_lane import PointLane
        from metadrive.policy.idm_policy import TrajectoryIDMPolicy

        lane = PointLane(lane_centre, lane_width_m, auto_generate_polygon=False)
        self._driver = TrajectoryIDMPolicy(self._car, 0, lane)
        self._driver.target_speed = speed_limit_kmh or _UNLIMITED_KMH

    def step(self, steering: float, pedal: float) -> Sample:
        """Hold these controls for one step."""
        steering, pedal = (min(max(float(value), -1.0), 1.0) for value in (steering, pedal))
        # Most of the environment's own `step` goes to rewards, observations and reports that nobody reads.
        self._car.before_step([steering, pedal])
        for _ in range(_PHYSICS_STEPS):
            self._engine.step_physics_world()
        return self._sample(steering, pedal)

    def let_drive(self) -> Sample:
        """A step by MetaDrive's own policy: its `act`, less the search for others on the road."""
        driver = self._driver
        pedal = driver.acceleration(None, driver.IDM_MAX_DIST)
        return self.step(driver.steering_control(driver.traj_to_follow), pedal)

    def _sample(self, steering: float, pedal: float) -> Sample:
        x, y = self._car.position
        return Sample(
            float(x), float(y), float(self._car.heading_theta), float(self._car.speed), steering, pedal
        )


def _environment() -> Any:
    check_importable()
    from metadrive.engine.base_engine import BaseEngine
    from metadrive.envs.base_env import BaseEnv
    from metadrive.version import VERSION

    if VERSION != RELEASE:
        raise InputError(
            f"The farm drives MetaDrive {RELEASE}, not {VERSION}: pip install metadrive-simulator=={RELEASE}"
        )
    # It would download its textures and models, and no setting stops that. Physics needs none of them.
    BaseEngine.try_pull_asset = staticmethod(lambda: None)
    car = {
        # The default model draws its engine's and brakes' forces at random.
        "vehicle_model": "static_default",
        "spawn_position_heading": ((0.0, 0.0), 0.0),
    }
    return BaseEnv(
        {
            "agent_configs": {"default_agent": car},
            "physics_world_step_size": STEP_S / _PHYSICS_STEPS,
            # A car that is reused keeps some of its last drive's state.
            "force_destroy": True,
            "log_level": logging.ERROR,
        }
    )
