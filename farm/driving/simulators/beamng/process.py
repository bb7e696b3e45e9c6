"""One BeamNG.tech process tree, with its port, user folder and logs."""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

from farm.core.errors import SimulatorFault
from farm.core.processes.tree import ProcessTree
from farm.driving.simulators.base import Slot
from farm.driving.simulators.beamng import installation
from farm.driving.simulators.beamng.ports import PortLease
from farm.driving.simulators.beamng.spec import BeamngSpec

_OUTPUT = "output.log"
_TAIL_LINES = 20
_TAIL_BYTES = 3000
# The old pipeline wrote each road into this file of the level, so a used copy still holds the last one.
_STALE_ROAD = "main/MissionGroup/generated/items.level.json"


class Process:
    """Starts BeamNG.tech. Its processes and its user folder go even if this process is killed."""

    def __init__(self, spec: BeamngSpec, slot: Slot) -> None:
        home = installation.find_home(spec, slot.node)
        binary = installation.find_binary(home)
        self._spec = spec
        self._level_dir = installation.find_level(spec, slot.node)
        with contextlib.ExitStack() as held:
            self.folder = installation.make_user_folder(spec, slot.node)
            held.callback(shutil.rmtree, self.folder, ignore_errors=True)
            lease = PortLease()
            held.callback(lease.release)
            self.port = lease.port
            command = installation.command_line(spec, slot, binary, self.port, self.folder)
            self.tree = _launch(command, home, installation.environment(spec, slot), self.folder)
            self._held = held.pop_all()

    def owns(self, user_path: str) -> bool:
        """Whether the instance that reports this user path is the one started here."""
        return self.folder.name.lower() in user_path.lower()

    def install_level(self, user_path: str) -> None:
        """Copy `level_dir` into the versioned user folder, whose name only the running instance knows."""
        if self._level_dir is None:
            return
        level = Path(user_path, "levels", self._spec.level)
        shutil.copytree(self._level_dir, level, dirs_exist_ok=True, copy_function=shutil.copyfile)
        # Folders keep their source's permissions, and BeamNG.tech writes its scenarios into the level.
        for folder, _, _ in os.walk(level):
            Path(folder).chmod(0o700)
        if (level / _STALE_ROAD).is_file():
            (level / _STALE_ROAD).write_bytes(b"")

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
