"""The simulator that drives each road on MetaDrive."""

import os
import sys
from functools import partial
from pathlib import Path

from farm.core.interpreters.finding import find_python
from farm.core.interpreters.remote import RemoteObject
from farm.driving.oracle.trace import Trace
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.beside import UNCOMPILED, can_run_in, drive_beside
from farm.driving.simulators.metadrive.car import MetadriveCar
from farm.driving.simulators.metadrive.release import RELEASE
from farm.driving.simulators.metadrive.spec import MetadriveSpec
from farm.driving.simulators.metadrive.world import World
from farm.driving.simulators.stepping import drive_in_steps

_QUIET_ON_ONE_CORE = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYGAME_HIDE_SUPPORT_PROMPT": "1"}
# The car starts at its goal.
_SHORTEST_ROAD = ((0, 0), (5, 0))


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
            python, seconds = find_python(self._spec.python or sys.executable), self._spec.launch_timeout
            self._is_farms = python.parent == Path(sys.executable).parent
            # In the farm's own Python, MetaDrive is wherever the farm finds its libraries.
            variables = {"PYTHONPATH": os.environ.get("PYTHONPATH", "")} if self._is_farms else UNCOMPILED
            self._world = RemoteObject(
                python,
                f"{World.__module__}:{World.__name__}",
                label="MetaDrive",
                seconds=seconds,
                variables=_QUIET_ON_ONE_CORE | variables,
            )
            self._python, self._tests = self._world.call("python", seconds=seconds), 0
            # So that no test pays for loading the oracle.
            self._drive(self._world, Road.from_points(_SHORTEST_ROAD), Setup(), seconds)
        return self._world

    def drive(self, road: Road, setup: Setup) -> Trace:
        """Ten observations a second, until the oracle has a verdict."""
        world = self.start()
        self._tests += 1
        return self._drive(world, road, setup, self._spec.reply_timeout)

    def _drive(self, world: RemoteObject, road: Road, setup: Setup, seconds: float) -> Trace:
        if can_run_in(self._python, self._is_farms, setup):
            return drive_beside(world, MetadriveCar, road, setup, seconds)
        return drive_in_steps(MetadriveCar(partial(world.call, seconds=seconds), road, setup), road, setup)

    def close(self) -> None:
        world, self._world = self._world, None
        if world:
            world.close()

    def _is_worn(self, world: RemoteObject) -> bool:
        limit = self._spec.recycle_memory
        is_bloated = bool(self._tests and limit and world.process.memory_bytes() > limit)
        return is_bloated or self._tests >= self._spec.recycle_after
