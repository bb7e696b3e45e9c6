"""One BeamNG.tech process tree, with its port, user folder and logs."""

import contextlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil

from farm.driving.simulators.base import Slot
from farm.driving.simulators.beamng import installation
from farm.driving.simulators.beamng.ports import PortLease
from farm.driving.simulators.beamng.spec import BeamngSpec

_KEEPER = Path(__file__).with_name("keeper.py")
_OUTPUT = "output.log"
_TAIL_LINES = 20
_TAIL_BYTES = 3000
# The old pipeline wrote each road into this file of the level, so a used copy still holds the last one.
_STALE_ROAD = "main/MissionGroup/generated/items.level.json"
# On Windows: no console, and deaf to the farm's Ctrl-C.
_DETACHED = getattr(subprocess, "CREATE_NO_WINDOW", 0) | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)


class Process:
    """Starts BeamNG.tech under a keeper, which ends the whole tree even if this process is killed."""

    def __init__(self, spec: BeamngSpec, slot: Slot) -> None:
        home = installation.find_home(spec, slot.node)
        binary = installation.find_binary(home)
        self._spec = spec
        self._level_dir = installation.find_level(spec, slot.node)
        self._ending: str | None = None
        with contextlib.ExitStack() as held:
            self.folder = installation.make_user_folder(spec, slot.node)
            held.callback(shutil.rmtree, self.folder, ignore_errors=True)
            lease = PortLease()
            held.callback(lease.release)
            self.port = lease.port
            command = installation.command_line(spec, slot, binary, self.port, self.folder)
            self._keeper = subprocess.Popen(
                [sys.executable, "-I", "-S", _KEEPER, self.folder, self.folder / _OUTPUT, *command],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                bufsize=0,
                cwd=home,
                env=installation.environment(spec, slot),
                start_new_session=True,
                creationflags=_DETACHED,
            )
            self._held = held.pop_all()

    def is_running(self) -> bool:
        return self._keeper.poll() is None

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

    def memory_bytes(self) -> int:
        """The resident memory of the tree."""
        total = 0
        with contextlib.suppress(psutil.Error):
            for process in psutil.Process(self._keeper.pid).children(recursive=True):
                total += process.memory_info().rss
        return total

    def kill(self) -> None:
        """Have the tree killed, without waiting. Any thread may call this, any number of times."""
        assert self._keeper.stdin
        with contextlib.suppress(OSError, ValueError):
            self._keeper.stdin.write(b"k")

    def wait(self, seconds: float) -> bool:
        """Whether the whole tree is gone within this time."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._keeper.wait(seconds)
        return not self.is_running()

    def end(self) -> str:
        """Kill the tree. Returns how BeamNG.tech had ended by itself, or nothing if it was still running."""
        if self._ending is None:
            self.kill()
            # A process that is stuck in the GPU driver can't be killed; its keeper goes on waiting.
            gone = self.wait(self._spec.close_timeout)
            self._ending = self._keeper.communicate()[0].decode(errors="replace") if gone else ""
        return self._ending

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


def _tail(log: Path) -> str:
    try:
        with log.open("rb") as stream:
            stream.seek(max(0, stream.seek(0, os.SEEK_END) - _TAIL_BYTES))
            lines = stream.read(_TAIL_BYTES).decode(errors="replace").strip().splitlines()
    except OSError:
        return ""
    return "\n".join(lines[-_TAIL_LINES:])
