"""The simulator that drives each road on MetaDrive."""

import cmath
import math
import os
import sys
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from farm.core.interpreters.remote import RemoteObject
from farm.driving.agents.camera.renderer import Renderer
from farm.driving.agents.interface import Camera, Controls
from farm.driving.oracle.trace import Trace
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.builtin.vehicle import WHEEL_LOCK_DEG
from farm.driving.simulators.metadrive.release import RELEASE
from farm.driving.simulators.metadrive.spec import MetadriveSpec
from farm.driving.simulators.metadrive.world import STEP_S, Sample, World
from farm.driving.simulators.stepping import drive_in_steps, patience_s

# MetaDrive's own driver needs nothing from this side, so one message covers several steps.
_STEPS_AT_ONCE = 10
_QUIET_ON_ONE_CORE = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYGAME_HIDE_SUPPORT_PROMPT": "1"}
# Rear-left, rear-right, front-right and front-left, as halves of the car's length and width.
_CORNERS = np.array([(-1, 1), (-1, -1), (1, -1), (1, 1)]) / 2


class MetadriveSimulator:
    """Drives roads in one MetaDrive process, kept from test to test and replaced when worn or gone."""

    version = f"MetaDrive {RELEASE}"

    def __init__(self, spec: MetadriveSpec) -> None:
        self._spec = spec
        self._world: RemoteObject | None = None
        self._tests = 0

    def start(self) -> RemoteObject:
        """Start the process, unless a sound one is there."""
        if self._world is None or not self._world.process.is_running() or self._is_worn(self._world):
            self.close()
            # In the farm's own Python, MetaDrive is wherever the farm finds its libraries.
            search_path = {} if self._spec.python else {"PYTHONPATH": os.environ.get("PYTHONPATH", "")}
            self._world = RemoteObject(
                self._spec.python or sys.executable,
                f"{World.__module__}:{World.__name__}",
                label="MetaDrive",
                seconds=self._spec.launch_timeout,
                variables=_QUIET_ON_ONE_CORE | search_path,
            )
            self._tests = 0
        return self._world

    def drive(self, road: Road, setup: Setup) -> Trace:
        """Ten observations a second, until the oracle has a verdict."""
        call = partial(self.start().call, seconds=self._spec.reply_timeout)
        self._tests += 1
        return drive_in_steps(MetadriveCar(call, road, setup), road, setup)

    def close(self) -> None:
        world, self._world = self._world, None
        if world:
            world.close()

    def _is_worn(self, world: RemoteObject) -> bool:
        limit = self._spec.recycle_memory
        is_bloated = bool(self._tests and limit and world.process.memory_bytes() > limit)
        return is_bloated or self._tests >= self._spec.recycle_after


class MetadriveCar:
    """The car in a `World`, as a `SteppedCar`. `call` reaches the world's methods and attributes by name."""

    def __init__(self, call: Callable[..., Any], road: Road, setup: Setup) -> None:
        self._call = call
        self._renderer = Renderer(road, setup)
        self.show, self._friction = self._renderer.show, setup.friction
        self._corners = (_CORNERS * call("car_size_m")) @ (1, 1j)
        self._steps, self._most_steps = 0, patience_s(road) / STEP_S
        self._now: Sample = call("reset", road.start_pose, setup.friction)
        self._coming: deque[Sample] = deque()
        if not setup.agent:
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
        if self._steps > self._most_steps and not self._coming:
            controls = Controls(brake=1.0)
        self._steps += 1
        if controls is not None:
            self._now = self._call("step", -controls.steering, controls.throttle - controls.brake)
            return
        if not self._coming:
            self._coming.extend(self._call("let_drive", _STEPS_AT_ONCE))
        self._now = self._coming.popleft()
