"""Starts a command in a sandbox, and ends it at its limits."""

import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from farm.core.errors import FarmError
from farm.core.processes.tree import ProcessTree, Stream
from farm.core.sandbox import view

DEFAULT_MEMORY_BYTES = 2 * 2**30
MAX_PROCESSES = 256

_LOOK_S = 0.05
_CENSUS_S = 0.5
_ISOLATION = "--unshare-all --unshare-user --disable-userns --cap-drop ALL --die-with-parent --new-session"


@dataclass(frozen=True)
class Sandbox:
    """What a command gets beyond `view`. `writable` maps a folder's place inside to its place outside."""

    readable: Sequence[Path] = ()
    writable: Mapping[Path, Path] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)
    memory_bytes: int = DEFAULT_MEMORY_BYTES
    network: bool = False
    cwd: Path = Path("/tmp")


class SandboxedTree(ProcessTree):
    """A `ProcessTree` in a sandbox, with a `/tmp` of its own. It is killed if it outgrows its memory.

    Give it pipes, not shared files: a process can open any file that it holds anew, and read it.
    """

    def __init__(
        self,
        command: Sequence[str | Path],
        sandbox: Sandbox,
        *,
        stdin: Stream = subprocess.DEVNULL,
        stdout: Stream = subprocess.DEVNULL,
        stderr: Stream = subprocess.DEVNULL,
    ) -> None:
        bubblewrap = shutil.which("bwrap")
        if not bubblewrap:
            raise FarmError("This machine has no sandbox: bubblewrap, the program `bwrap`, is not installed.")
        self._memory_limit, self._breach = sandbox.memory_bytes, ""
        self._temporary = Path(tempfile.mkdtemp(prefix="farm-sandbox-"))
        super().__init__(
            [bubblewrap, *_arguments(sandbox, self._temporary), "--", *command],
            env=view.variables() | dict(sandbox.variables),
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            scratch=self._temporary,
        )
        threading.Thread(target=self._watch, daemon=True).start()

    @property
    def ending(self) -> str:
        """As for `ProcessTree`, or the limit that it passed."""
        return self._breach or super().ending

    def close(self, seconds: float | None = None) -> None:
        super().close(seconds)
        with suppress(RecursionError):
            shutil.rmtree(self._temporary, ignore_errors=True)

    def _watch(self) -> None:
        """Memory is measured, because a limit on address space would stop NumPy and Numba from loading."""
        processes: list[psutil.Process] = []
        next_census = 0.0
        while not self._breach:
            time.sleep(_LOOK_S)
            if not self.is_running():
                return
            if time.monotonic() >= next_census:  # It reads every process of the machine.
                # The first is the inner keeper, which is the farm's.
                processes, next_census = self.processes()[1:], time.monotonic() + _CENSUS_S
            if len(processes) > MAX_PROCESSES:
                self._breach = f"was stopped for having over {MAX_PROCESSES} processes"
            elif all(sum(map(measure, processes)) > self._memory_limit for measure in (_resident, _own)):
                self._breach = f"was stopped at its memory limit of {self._memory_limit / 1e6:,.0f} MB"
        self.kill()


def why_no_sandbox() -> str | None:
    """Why this machine can't run Python in a sandbox, or None if it can."""
    command = [sys.executable, "-I", "-S", "-c", ""]
    try:
        with SandboxedTree(command, Sandbox(), stderr=subprocess.PIPE) as tree:
            assert tree.stderr
            with tree.stderr as stream:
                said = stream.read().decode(errors="replace").strip()
            tree.wait()
    except FarmError as error:
        return str(error)
    if tree.returncode == 0:
        return None
    return f"This machine has no sandbox, which needs bubblewrap 0.8 and user namespaces: {said}."


def _arguments(sandbox: Sandbox, temporary: Path) -> list[str | Path]:
    words: list[str | Path] = [*_ISOLATION.split(), *(["--share-net"] if sandbox.network else [])]
    words += ["--proc", "/proc", "--dev", "/dev"]
    # These are on disk, and the rest is read-only, because files in memory would escape its limit.
    for name, inside in (("tmp", "/tmp"), ("shm", "/dev/shm")):
        (temporary / name).mkdir()
        words += ["--bind", temporary / name, inside]
    for path in (*view.shared_paths(), *sandbox.readable):
        words += ["--ro-bind", path, path]
    for place, outside in sandbox.writable.items():
        words += ["--bind", outside, place]
    return [*words, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", sandbox.cwd]


def _resident(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return int(process.memory_info().rss)
    return 0


def _own(process: psutil.Process) -> int:
    """With shared pages divided among their users, as after a fork. Slower to read than `_resident`."""
    with suppress(psutil.Error):
        return int(process.memory_full_info().pss)
    return _resident(process)
