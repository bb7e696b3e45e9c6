"""One BeamNG.tech process tree, with its port, user folder and logs."""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

import psutil

from farm.core.errors import SimulatorFault
from farm.core.processes.tree import ProcessTree
from farm.driving.simulators.base import Slot
from farm.driving.simulators.beamng import installation
from farm.driving.simulators.beamng.gpus import gpu_for, name_of_gpu
from farm.driving.simulators.beamng.ports import PORTS, PortLease
from farm.driving.simulators.beamng.releases import NEWEST, RELEASES
from farm.driving.simulators.beamng.spec import BeamngSpec
from farm.driving.simulators.beamng.user_folder import Seed, holds_a_release, write_road

_OUTPUT = "output.log"
_TAIL_LINES = 20
_TAIL_BYTES = 3000


class Process:
    """Starts BeamNG.tech. Its processes and its user folder go even if this process is killed."""

    def __init__(self, spec: BeamngSpec, slot: Slot) -> None:
        home = installation.find_home(spec, slot.node)
        binary = installation.find_binary(home)
        self._release = release = RELEASES[spec.release] if spec.release else NEWEST
        with contextlib.ExitStack() as held:
            lease = PortLease()
            held.callback(lease.release)
            self.port = lease.port
            # Each of a machine's instances has the lowest port that was free.
            gpu = gpu_for(slot, self.port - PORTS.start)
            gpu_name = name_of_gpu(gpu) if spec.gpu else None
            self._spec = spec = installation.with_gpu(spec, gpu, gpu_name)
            seed = Seed(spec, release, slot.node)
            self.folder = installation.make_user_folder(spec, slot.node)
            held.callback(shutil.rmtree, self.folder, ignore_errors=True)
            seed.plant(self.folder, gpu_name)
            command = installation.command_line(spec, release, binary, self.port, self.folder)
            self.tree = _launch(command, home, os.environ | spec.env, self.folder)
            self._held = held.pop_all()

    def owns(self, user_path: str) -> bool:
        """Whether the instance on the port is the one started here. Before 0.35 it tells no user path."""
        return self.folder.name.lower() in (user_path or self._command_on_port() or self.folder.name).lower()

    def _command_on_port(self) -> str | None:
        with contextlib.suppress(psutil.Error):
            for link in psutil.net_connections("tcp4"):
                if link.status == psutil.CONN_LISTEN and link.pid and link.laddr[1:] == (self.port,):
                    return " ".join(psutil.Process(link.pid).cmdline())
        return None

    def release_folders(self) -> list[str]:
        """The names of the folders in which the instance keeps its files. They tell its release."""
        return [path.name for path in self.folder.iterdir() if holds_a_release(path)]

    def put_into_level(self, items: str) -> None:
        """Replace the objects that the level's next load adds."""
        write_road(self.folder / self._release.user_folders[0], self._spec.level_name, items)

    def end(self) -> str:
        """Kill the tree. Returns how BeamNG.tech had ended by itself, or nothing if it was still running."""
        self.tree.close(self._spec.close_timeout)
        return self.tree.ending

    def log_tail(self) -> str:
        """The end of BeamNG.tech's own log and of what it printed."""
        logs = [*self.folder.glob("beamng.log"), *self.folder.glob("*/beamng.log"), self.folder / _OUTPUT]
        tails = {tail: log.name for log in reversed(logs) if (tail := _tail(log))}
        parts = [f"End of {name}:\n{tail}" for tail, name in tails.items()]
        return "\n".join(parts) or "It wrote no log."

    def close(self) -> None:
        """Kill the tree, and give up the port and the folder."""
        self.end()
        self._held.close()


def _launch(command: list[str], home: Path, env: dict[str, str], folder: Path) -> ProcessTree:
    with (folder / _OUTPUT).open("ab") as log:
        try:
            return ProcessTree(
                command, cwd=home, env=env, stdin=subprocess.PIPE, stdout=log, stderr=log, scratch=folder
            )
        except OSError as error:
            raise SimulatorFault(f"{command[0]} could not be run ({error.strerror}).") from None


def _tail(log: Path) -> str:
    try:
        with log.open("rb") as stream:
            stream.seek(max(0, stream.seek(0, os.SEEK_END) - _TAIL_BYTES))
            lines = stream.read(_TAIL_BYTES).decode(errors="replace").strip().splitlines()
    except OSError:
        return ""
    return "\n".join(lines[-_TAIL_LINES:])
