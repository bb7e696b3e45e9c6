"""The simulator that drives each road on BeamNG.tech."""

import logging
from typing import TYPE_CHECKING

import numpy as np

from farm.core.errors import SimulatorFault
from farm.driving.agents.agent import Agent
from farm.driving.oracle.judge import Oracle
from farm.driving.oracle.trace import Trace
from farm.driving.roads.road import Road
from farm.driving.setup import Setup
from farm.driving.simulators.base import Slot
from farm.driving.simulators.beamng.recording import Recording, Sample
from farm.driving.simulators.beamng.spec import BeamngSpec
from farm.driving.simulators.beamng.versions import beamngpy_version

if TYPE_CHECKING:
    from farm.driving.simulators.beamng.instance import Instance

_log = logging.getLogger(__name__)

# A camera has no picture until it has rendered once.
_CAMERA_WARM_UP_S = 2.0


class BeamngSimulator:
    """Keeps one instance from test to test, and replaces it when it is worn or gone."""

    def __init__(self, spec: BeamngSpec, slot: Slot | None = None) -> None:
        self.version: str | None = None
        self._spec = spec
        self._slot = slot or Slot()
        self._instance: Instance | None = None
        self._tests = 0

    def start(self) -> "Instance":
        """Launch or attach, unless a sound instance is there."""
        if self._instance is None or not self._instance.is_usable() or self._is_worn(self._instance):
            self.close()
            beamngpy_version()
            from farm.driving.simulators.beamng.instance import Instance  # It needs the optional beamngpy.

            self._instance = Instance(self._spec, self._slot)
            self._tests = 0
            self.version = self._instance.client.version
        return self._instance

    def drive(self, road: Road, setup: Setup) -> Trace:
        """Drive until the oracle has a verdict."""
        agent = Agent(road, setup) if setup.agent else None
        if agent and agent.camera:
            self._spec.check_setup(setup)
        oracle = Oracle(road, setup)
        instance = self.start()
        self._tests += 1
        with instance.phase("load", "load_timeout"):
            instance.client.load(road)
        with instance.phase("start", "reply_timeout"):
            instance.client.start_scenario()
            if agent is None:
                instance.client.engage_ai(setup)
            elif agent.camera:
                instance.client.mount(agent.camera)
        with instance.phase("drive", "drive_timeout"):
            trace = _follow(instance, Recording(self._spec, road), oracle, agent)
        try:
            with instance.phase("unload", "reply_timeout"):
                instance.client.unload()
        except SimulatorFault as fault:
            _log.warning("%s\nThe test was complete, and the next one gets a new instance.", fault)
        return trace

    def close(self) -> None:
        instance, self._instance = self._instance, None
        if instance:
            instance.close()

    def _is_worn(self, instance: "Instance") -> bool:
        if self._spec.attach or self._tests == 0:
            return False
        limit = self._spec.recycle_memory
        return self._tests >= self._spec.recycle_after or bool(limit and instance.memory_bytes() > limit)


def _follow(instance: "Instance", recording: Recording, oracle: Oracle, agent: Agent | None) -> Trace:
    client = instance.client
    while True:
        with instance.deadline("reply_timeout"):
            sample = recording.add(client.observe())
        if oracle.observe(sample.t, sample.x, sample.y, sample.heading_rad, np.array(sample.box), sample.z):
            return recording.trace()
        if agent:
            _let_act(agent, sample, instance)
        with instance.deadline("reply_timeout"):
            client.advance()


def _let_act(agent: Agent, sample: Sample, instance: "Instance") -> None:
    """The agent's own time counts towards the drive's deadline, but not towards a reply's."""
    frame = None
    if agent.camera:
        with instance.deadline("reply_timeout"):
            frame = instance.client.frame()
        if frame is None and sample.t < _CAMERA_WARM_UP_S:
            return
        if frame is None:
            raise SimulatorFault("the camera gives no picture. Raise the graphics quality above Lowest")
    controls = agent.act(sample.t, sample.x, sample.y, sample.heading_rad, sample.speed_mps, frame)
    with instance.deadline("reply_timeout"):
        instance.client.control(controls)
