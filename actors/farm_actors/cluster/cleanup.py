"""Clears up after a farm's Ray, even if the farm was killed: ends its processes and deletes its folder.

`ray.init` starts its processes itself, so they can't be a `ProcessTree`. This process is told their ids on
standard input instead, and starts work when that closes.
"""

import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from farm.core.processes.killing import kill_trees, with_descendants

_LOOK_EVERY_S = 2.0
# Deleting a tool's environment can take much longer, and then goes on after the farm has ended.
_PATIENCE_S = 3.0


class CleanupProcess:
    """The farm's handle on its cleanup process."""

    def __init__(self, folder: Path) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            # Out of reach of Ctrl-C, on either kind of system.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    def watch(self, processes: Iterable[psutil.Process]) -> None:
        """Have these processes, and whatever they start, ended with the farm."""
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.write("".join(f"{process.pid}\n" for process in processes).encode())
            self._process.stdin.flush()

    def close(self) -> None:
        """Have it clear up now."""
        with suppress(subprocess.TimeoutExpired):
            self._process.communicate(timeout=_PATIENCE_S)


def _main(folder: str) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # Slurm sends it to all of a job's processes.
    roots: list[psutil.Process] = []

    def listen() -> None:
        for line in sys.stdin:
            with suppress(psutil.Error):
                roots.append(psutil.Process(int(line)))

    listener = threading.Thread(target=listen)
    listener.start()
    family: list[psutil.Process] = []
    while listener.is_alive():
        # Looked up ahead of time, because an orphan can't be traced to its parent.
        family = with_descendants(roots)
        listener.join(_LOOK_EVERY_S)
    kill_trees([*roots, *family])
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _main(sys.argv[1])
