"""The loop that every stepped simulator shares: observe, judge, act."""

from typing import Any, Protocol

import numpy as np

from farm.core.errors import InputError
from farm.core.user_code.seeding import random_state_kept
from farm.driving.agents.agent import Agent
from farm.driving.agents.interface import Controls
from farm.driving.oracle.judge import Oracle
from farm.driving.oracle.trace import Trace
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.setup import Setup

_SLOWEST_MPS = 0.5
_GRACE_S = 60.0


class SteppedCar(Protocol):
    """A car at the start of a road, in a simulation that waits between steps.

    One that can draw also has `frame(camera)`, which returns the picture for `CarState.frame`, or None
    while there is none yet.
    """

    def observe(self) -> dict[str, Any]:
        """The car's state now: one value for each column of its `Trace`."""
        ...

    def step(self, controls: Controls | None) -> None:
        """Simulate until the next observation. It gets None where no agent has answered."""
        ...


@random_state_kept()
def drive_in_steps(car: SteppedCar, road: Road, setup: Setup) -> Trace:
    """Drive until the oracle has a verdict, with the setup's agent at the wheel if it has one."""
    oracle = Oracle(road, setup)
    agent = Agent(road, setup) if setup.agent else None
    observations = []
    while True:
        seen = car.observe()
        observations.append(seen)
        pose = seen["t"], seen["x"], seen["y"], seen["heading_rad"]
        if oracle.observe(*pose, seen.get("box"), seen.get("z", 0.0)):
            return Trace(**{name: np.array([row[name] for row in observations]) for name in seen})
        car.step(_ask(agent, car, (*pose, seen["speed_mps"])) if agent else None)


def patience_s(road: Road) -> float:
    """When to stop a car for good: it may circle for ever without leaving the lane's tolerance."""
    return road.length_m / _SLOWEST_MPS + _GRACE_S


def _ask(agent: Agent, car: SteppedCar, state: tuple[float, float, float, float, float]) -> Controls | None:
    if agent.camera is None:
        return agent.act(*state)
    if not hasattr(car, "frame"):
        raise InputError(
            f"The agent {agent.name} needs a camera, and this simulator draws no pictures. "
            "Use another simulator, or an agent that drives by the car's state."
        )
    frame = car.frame(agent.camera)
    return None if frame is None else agent.act(*state, frame)
