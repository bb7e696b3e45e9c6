"""The simulator actor: one simulator, and the oracle that judges its traces."""

import os
import pickle
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path

import ray

from farm.core.user_code.reference import split_reference
from farm.driving.campaign.paths import convert_setup
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.base import Slot
from farm.driving.simulators.spec import SimulatorSpec
from farm.engine.campaign.paths import Convert, moved
from farm.engine.recovery.faults import Fault
from farm_actors.cluster import nodes
from farm_actors.cluster.channels import Channel, Invitation
from farm_actors.cluster.environment import restore_user_home
from farm_actors.cluster.keepalive import Keepalive
from farm_actors.cluster.shipping import ShippedFiles


class SimulatorActor:
    """Ray starts and stops it, and its roads come through a channel from the scheduler."""

    def __init__(self, spec: SimulatorSpec, number: int, files: ShippedFiles, keepalive_key: str) -> None:
        # Imported here, so that the processes which only call this actor don't load Numba.
        from farm.driving.simulators.runner import SimulatorRunner
        from farm.driving.simulators.warm_up import warm_up

        restore_user_home()
        warm_up()
        spec = spec.with_shipped_paths(files.unpack())
        if reference := split_reference(spec.kind):
            os.chdir(Path(reference[0]).parent)
        self._node = nodes.own().name
        self._runner = SimulatorRunner(spec, Slot(number, self._node, tuple(map(str, ray.get_gpu_ids()))))
        self._agents: dict[str, Convert] = {}
        self._setup = lru_cache(maxsize=256)(self._read_setup)
        self._keepalive = Keepalive(keepalive_key)

    def ping(self) -> str:
        """Answer with the node's name."""
        self._keepalive.note_ping()
        return self._node

    def start(self) -> Fault | None:
        """Bring the simulator up, or say why not."""
        from farm.driving.simulators.batch import fault_of

        try:
            self._runner.start()
        except (Exception, SystemExit) as error:
            return fault_of(error)
        return None

    def receive(self, job: str, files: ShippedFiles) -> None:
        """Take the files of a job's driving agents."""
        self._agents[job] = files.unpack()

    def serve(self, invitation: Invitation) -> None:
        """Answer each list of (job, setup as JSON, packed points) with findings and a fault.

        Other calls wait until the scheduler hangs up, or dies.
        """
        from farm.driving.simulators.batch import drive_all

        with closing(Channel(invitation)) as channel, suppress(OSError):
            while True:
                roads = pickle.loads(channel.receive())
                batch = [(points, self._setup(job, setup)) for job, setup, points in roads]
                channel.send(pickle.dumps(drive_all(self._runner, batch)))

    def stop(self) -> None:
        """Shut the simulator down; `start` brings it back."""
        self._runner.close()

    def _read_setup(self, job: str, setup: str) -> Setup:
        return convert_setup(Setup.model_validate_json(setup), self._agents.get(job, moved({})))


remote_simulator = ray.remote(SimulatorActor)
