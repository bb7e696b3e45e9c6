"""The simulator actor: one simulator, and the oracle that judges its traces."""

import os
import pickle
from collections import defaultdict
from contextlib import ExitStack, suppress
from functools import lru_cache
from multiprocessing.connection import Client
from pathlib import Path

import ray

from farm.core.user_code.reference import split_reference
from farm.driving.campaign.paths import convert_setup
from farm.driving.scenario.setup import SANDBOX, Setup
from farm.driving.simulators.base import Slot
from farm.driving.simulators.spec import SimulatorSpec
from farm.engine.campaign.paths import Convert, moved
from farm.engine.recovery.faults import Fault
from farm_actors.cluster import nodes
from farm_actors.cluster.environment import restore_user_home
from farm_actors.cluster.keepalive import Keepalive
from farm_actors.cluster.shipping import ShippedFiles
from farm_actors.cluster.signals import hear_sigterm


class SimulatorActor:
    """Drives the leases that the scheduler sends it, one at a time."""

    def __init__(self, spec: SimulatorSpec, number: int, files: ShippedFiles, keepalive_key: str) -> None:
        # Imported here, so that the processes which only call this actor don't load Numba.
        from farm.driving.simulators.runner import SimulatorRunner
        from farm.driving.simulators.warm_up import warm_up

        restore_user_home()
        hear_sigterm()
        warm_up()
        # The files and processes to keep: the simulator's own, and by job its agents'.
        self._own, self._held = ExitStack(), defaultdict[str, ExitStack](ExitStack)
        spec = spec.with_shipped_paths(files.unpack(self._own))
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
        self._agents[job] = files.unpack(self._held[job])

    def forget(self, job: str) -> None:
        """End a job's sandboxed agents, and let go of its files."""
        self._held.pop(job, ExitStack()).close()
        self._agents.pop(job, None)
        self._setup.cache_clear()

    def drive(self, lease: bytes) -> bytes:
        """Answer a list of (job, setup as JSON, packed points) with findings and a fault."""
        from farm.driving.simulators.batch import drive_all

        batch = [(points, self._setup(job, setup)) for job, setup, points in pickle.loads(lease)]
        return pickle.dumps(drive_all(self._runner, batch))

    def node_id(self) -> str:
        """Tells the scheduler whether a local socket reaches this actor."""
        return nodes.own_id()

    def serve(self, path: str) -> None:
        """`drive` what comes through a local socket. Other calls wait until the scheduler hangs up."""
        with suppress(EOFError, OSError), Client(path) as socket:
            while True:
                socket.send_bytes(self.drive(socket.recv_bytes()))

    def stop(self) -> None:
        """Shut the simulator down; `start` brings it back."""
        self._runner.close()

    def _read_setup(self, job: str, setup: str) -> Setup:
        from farm.driving.agents.agent import close_processes

        read = convert_setup(Setup.model_validate_json(setup), self._agents.get(job, moved({})))
        if read.agent_options.python == SANDBOX:
            self._held[job].callback(close_processes, read.agent)
        return read


remote_simulator = ray.remote(SimulatorActor)
