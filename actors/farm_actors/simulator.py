"""The simulator actor: one simulator, and the oracle that judges its traces."""

import os
import pickle
from functools import lru_cache
from pathlib import Path

import ray

from farm.campaign.paths import Convert, convert_setup, convert_simulator, moved
from farm.campaign.setup import Setup
from farm.campaign.simulator import SimulatorSpec
from farm.campaign.tool import split_reference
from farm.scheduling.scheduler import Fault
from farm.simulators.base import Slot
from farm_actors import nodes
from farm_actors.environment import restore_user_home
from farm_actors.pulse import Pulse
from farm_actors.shipping import Shipment


class SimulatorActor:
    """Payloads are pickled by hand, because Ray passes bytes several times faster than objects."""

    def __init__(self, spec: SimulatorSpec, number: int, shipment: Shipment, pulse_key: str) -> None:
        # Imported here, so that the processes which only call this actor don't load Numba.
        from farm.simulators.station import Station
        from farm.simulators.warm_up import warm_up

        restore_user_home()
        warm_up()
        spec = convert_simulator(spec, shipment.unpack())
        if reference := split_reference(spec.kind):
            os.chdir(Path(reference[0]).parent)
        self._node = nodes.own().name
        self._station = Station(spec, Slot(number, self._node, tuple(map(str, ray.get_gpu_ids()))))
        self._agents: dict[str, Convert] = {}
        self._setup = lru_cache(maxsize=256)(self._read_setup)
        self._pulse = Pulse(pulse_key)

    def ping(self) -> str:
        """Answer with the node's name."""
        self._pulse.note_ping()
        return self._node

    def start(self) -> Fault | None:
        """Bring the simulator up, or say why not."""
        from farm.simulators.batch import fault_of

        try:
            self._station.start()
        except (Exception, SystemExit) as error:
            return fault_of(error)
        return None

    def receive(self, job: str, shipment: Shipment) -> None:
        """Take the files of a job's driving agents."""
        self._agents[job] = shipment.unpack()

    def drive(self, roads: bytes) -> bytes:
        """From a list of (job, setup as JSON, packed points) to findings and a fault."""
        from farm.simulators.batch import drive_all

        batch = [(points, self._setup(job, setup)) for job, setup, points in pickle.loads(roads)]
        return pickle.dumps(drive_all(self._station, batch))

    def stop(self) -> None:
        """Shut the simulator down; `start` brings it back."""
        self._station.close()

    def _read_setup(self, job: str, setup: str) -> Setup:
        return convert_setup(Setup.model_validate_json(setup), self._agents.get(job, moved({})))


remote_simulator = ray.remote(SimulatorActor)
