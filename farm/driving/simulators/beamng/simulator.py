"""The simulator that drives each road on BeamNG.tech."""

import logging

import numpy as np
from numpy.typing import NDArray

from farm.core.errors import SimulatorFault
from farm.driving.agents.interface import Camera
from farm.driving.oracle.trace import Trace
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.base import Slot
from farm.driving.simulators.beamng.car import BeamngCar
from farm.driving.simulators.beamng.instance import Instance
from farm.driving.simulators.beamng.releases import OPEN_PORT
from farm.driving.simulators.beamng.spec import BeamngSpec

_log = logging.getLogger(__name__)


class BeamngSimulator:
    """Drives roads on one instance, which it keeps from test to test and replaces when worn or gone."""

    def __init__(self, spec: BeamngSpec, slot: Slot | None = None) -> None:
        self.version: str | None = None
        self._spec = spec
        self._slot = slot or Slot()
        self._instance: Instance | None = None
        self._tests = 0

    def start(self) -> Instance:
        """Launch or attach, unless a sound instance is there."""
        if self._instance is None or not self._instance.is_usable() or self._is_worn(self._instance):
            self.close()
            self._instance = Instance(self._spec, self._slot)
            self._tests = 0
            if self._instance.pair.release.listens_everywhere and not (self.version or self._spec.cautions()):
                _log.warning(OPEN_PORT)  # Only this node knows its release.
            self.version = self._instance.version
        return self._instance

    def drive(self, road: Road, setup: Setup) -> Trace:
        """Drive until the oracle has a verdict."""
        instance = self.start()
        instance.spec.check_setup(setup)
        self._tests += 1
        with instance.phase("load", "load_timeout"):
            instance.load(road)
        with instance.phase("start", "reply_timeout"):
            instance.client.start_scenario()
            if not setup.agent:
                instance.client.engage_ai(setup)
        with instance.phase("drive", "drive_timeout"):
            trace = instance.client.drive(road, setup, instance.call)
        try:
            with instance.phase("unload", "reply_timeout"):
                instance.client.unload()
        except SimulatorFault as fault:
            _log.warning("%s\nThe test was complete, and the next one gets a new instance.", fault)
        return trace

    def picture(self, road: Road) -> NDArray[np.uint8]:
        """What the default camera sees at a road's start."""
        instance = self.start()
        with instance.phase("load", "load_timeout"):
            instance.load(road)
        with instance.phase("camera", "drive_timeout"):
            instance.client.start_scenario()
            car = BeamngCar(instance.client.options, instance.call, road, Setup())
            while (frame := car.frame(Camera())) is None:
                car.step(None)
            instance.client.unload()
        return frame

    def close(self) -> None:
        instance, self._instance = self._instance, None
        if instance:
            instance.close()

    def _is_worn(self, instance: Instance) -> bool:
        if self._spec.attach or self._tests == 0:
            return False
        limit = self._spec.recycle_memory
        return self._tests >= self._spec.recycle_after or bool(limit and instance.memory_bytes() > limit)
