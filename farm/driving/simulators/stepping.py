"""The loop that every stepped simulator shares: observe, judge, act.

Without an agent it needs only NumPy, so that it can run in a simulator's own Python.
"""

from __future__ import annotations

from contextlib import nullcontext
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from farm.core.errors import InputError
from farm.core.user_code.seeding import random_state_kept
from farm.core.wording import printable
from farm.driving.agents.interface import Camera, Controls
from farm.driving.agents.loaded import is_seeded, seed_of
from farm.driving.agents.senses import Sensed, Senses
from farm.driving.oracle.judge import Oracle
from farm.driving.oracle.trace import Trace
from farm.driving.scenario.roads.road import Road

if TYPE_CHECKING:
    from farm.driving.scenario.setup import Setup

_SLOWEST_MPS = 0.5
_GRACE_S = 60.0


class SteppedCar(Protocol):
    """A car at the start of a road, in a simulation that waits between steps.

    One that can draw also has `frame(camera)`, which returns the picture for `CarState.frame`, or None
    while there is none yet. For scenarios, `place(x, y, heading_rad, speed_mps)` spares the car its run-up,
    and `show(others)` is told where the other road users are.
    """

    def observe(self) -> dict[str, Any]:
        """The car's state now: one value for each column of its `Trace`."""
        ...

    def step(self, controls: Controls | None) -> None:
        """Simulate until the next observation. It gets None where no agent has answered."""
        ...


class SteppedDrive:
    """One test on a `SteppedCar`, an observation at a time.

    `lane` is the agent's road, and `seed` the test's.
    """

    def __init__(self, car: SteppedCar, road: Road, setup: Setup) -> None:
        self._car, self._oracle = car, Oracle(road, setup)
        self._stage = None
        self.lane, self.seed = road, seed_of(road)
        if road.scenario:
            from farm.driving.simulators.staging import Stage

            self._stage = Stage(car, road, road.scenario, setup)
            self.lane, self.seed = self._stage.lane, self._stage.seed
        self._senses = Senses(setup, self.seed)
        self._observations: list[dict[str, Any]] = []
        self._signals: dict[str, dict[int, float]] = {}

    def observe(self) -> bool:
        """Take observations up to the next that the driver has to answer. False once there is a verdict."""
        stage = self._stage
        while True:
            self._observations.append(seen := (stage or self._car).observe())
            pose = seen["t"], seen["x"], seen["y"], seen["heading_rad"]
            is_judged = self._oracle.observe(*pose, seen.get("box"), seen.get("z", 0.0), seen.get("others"))
            if is_judged or (stage and stage.has_ended):
                return False
            if not (held := stage and stage.held(seen)):
                return True
            self._car.step(held)

    def sensed(self, camera: Camera | None) -> tuple[Any, ...] | None:
        """The arguments of `Agent.act` for the last observation; None while the camera has no picture."""
        seen, frame, stage = self._observations[-1], None, self._stage
        if camera and (frame := self._car.frame(camera)) is None:  # type: ignore[attr-defined]
            return None
        truth = Sensed(seen["x"], seen["y"], seen["heading_rad"], frame, stage.others if stage else ())
        *pose, frame, others = self._senses.sense(seen["t"], truth)
        return seen["t"], *pose, seen["speed_mps"], frame, *((others, *stage.size_m) if stage else ())

    def log(self, signals: dict[str, float]) -> None:
        """Keep an agent's own signals with the last observation."""
        for name, value in signals.items():
            self._signals.setdefault(printable(name), {})[len(self._observations) - 1] = value

    def trace(self) -> Trace:
        """All observations so far."""
        rows = self._observations
        signals = {
            name: np.array([own.get(row, np.nan) for row in range(len(rows))])
            for name, own in self._signals.items()
        }
        return Trace(**{name: np.array([row[name] for row in rows]) for name in rows[-1]}, signals=signals)


def drive_in_steps(car: SteppedCar, road: Road, setup: Setup) -> Trace:
    """Drive until the oracle has a verdict, with the setup's agent at the wheel if it has one."""
    if setup.agent:
        with random_state_kept() if is_seeded(setup.agent) else nullcontext():
            return _with_agent(car, SteppedDrive(car, road, setup), setup)
    drive = SteppedDrive(car, road, setup)
    while drive.observe():
        car.step(None)
    return drive.trace()


def _with_agent(car: SteppedCar, drive: SteppedDrive, setup: Setup) -> Trace:
    from farm.driving.agents.agent import Agent

    agent = Agent(drive.lane, setup, drive.seed)
    if agent.camera and not hasattr(car, "frame"):
        raise InputError(
            f"The agent {agent.name} needs a camera, and this simulator draws no pictures. "
            "Use another simulator, or an agent that drives by the car's state."
        )
    while drive.observe():
        sensed = drive.sensed(agent.camera)
        car.step(agent.act(*sensed) if sensed else None)
        if sensed and agent.signals:
            drive.log(agent.signals)
    return drive.trace()


def patience_s(road: Road) -> float:
    """When to stop a car for good: it may circle for ever without leaving the lane's tolerance."""
    return road.length_m / _SLOWEST_MPS + _GRACE_S
