"""The built-in car, with a user's agent at the wheel."""

from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from farm.core.errors import InputError
from farm.driving.agents.agent import Agent
from farm.driving.oracle.judge import Oracle
from farm.driving.oracle.trace import Trace
from farm.driving.simulators.builtin.parameters import Parameters
from farm.driving.simulators.builtin.vehicle import (
    STEP_S,
    WHEEL_LOCK_DEG,
    advance,
    car_at_rest,
    reported_position,
)

if TYPE_CHECKING:
    from farm.driving.roads.road import Road
    from farm.driving.setup import Setup

_SLOWEST_MPS = 0.5
_GRACE_S = 60.0


def drive_agent(road: "Road", setup: "Setup", parameters: Parameters) -> Trace:
    """Ask the agent for its controls at every observation, until the oracle has a verdict."""
    agent = Agent(road, setup)
    if agent.camera:
        raise InputError(
            f"The agent {setup.agent} needs a camera, and the built-in simulator draws no pictures. "
            "Use `simulator: beamng`, or an agent that drives by the car's state."
        )
    oracle, car = Oracle(road, setup), car_at_rest(*road.start_pose)
    # An agent may circle for ever without leaving the lane's tolerance; stopping it gives a verdict.
    patience_s = road.length_m / _SLOWEST_MPS + _GRACE_S
    rows = []
    throttle = brake = 0.0
    for step in count():
        pose = (step * STEP_S, *reported_position(car), car.heading_rad)
        rows.append((*pose, car.speed_mps, car.steering * WHEEL_LOCK_DEG, throttle, brake))
        if oracle.observe(*pose):
            break
        rightward, throttle, brake = agent.act(*pose, car.speed_mps)
        if pose[0] > patience_s:
            throttle, brake = 0.0, 1.0
        car = advance(car, -rightward, throttle, brake, parameters)
    return Trace(*np.array(rows).T)
