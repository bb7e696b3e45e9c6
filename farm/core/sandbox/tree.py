"""Starts a command in a sandbox, and ends it at its limits."""

import math
import os
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from farm.core import kept_folders
from farm.core.processes.tree import ProcessTree, Stream
from farm.core.sandbox import view
from farm.core.sandbox.disk import Disk, program
from farm.core.sandbox.limits import Guard, Limit, Limits
from farm.core.sandbox.system_calls import compiled_filter

_LOOK_S = 0.05
_ISOLATION = "--unshare-all --unshare-user --cap-drop ALL --die-with-parent --new-session --seccomp 9"
# Its arguments are the filter, the cgroups to join, `--` and the command.
_JOINING = 'until [ "$1" = -- ]; do echo $$ >"$1" || exit; shift; done; shift; exec "$@" 9<"$0"'


@dataclass(frozen=True)
class Sandbox:
    """What a command gets beyond `view`. `writable` maps a folder's place inside to its place outside.

    `/tmp` lies on `disk`, or else on a new one; put writable folders there too, if they can be. Sandboxes of
    the same `job` have one share of the CPUs between them.
    """

    readable: Sequence[Path] = ()
    writable: Mapping[Path, Path] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)
    limits: Limits = field(default_factory=Limits)
    network: bool = False
    cwd: Path = Path("/tmp")
    disk: Disk | None = None
    job: str = ""


class SandboxedTree(ProcessTree):
    """A `ProcessTree` in a sandbox. It is killed when it meets its limit of memory, processes or disk.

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
        self._limits, self._looking = sandbox.limits, threading.Lock()
        self._met: Limit | None = None
        self._guard: Guard | None = None
        self._held = ExitStack()
        with ExitStack() as stack:
            if not (disk := sandbox.disk):
                disk = Disk(min(self._limits.disk_bytes, 2 * self._limits.memory_bytes))
                stack.callback(disk.close)
            for folder in filter(Path.is_dir, sandbox.readable):
                stack.enter_context(kept_folders.in_use(folder))
            outside = [path for path in sandbox.writable.values() if not path.is_relative_to(disk.path)]
            guard = Guard(self._limits, sandbox.job, disk, outside)
            stack.callback(guard.close)
            # Numeric libraries would start a thread for each of the machine's cores.
            threads = {"OMP_NUM_THREADS": str(math.ceil(self._limits.cores))}
            super().__init__(
                [*_prefix(sandbox, disk, guard), *command],
                env=view.variables() | threads | dict(sandbox.variables),
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
            )
            self._guard, self._held = guard, stack.pop_all()
        threading.Thread(target=self._watch, daemon=True).start()

    def limit_met(self, error: str = "") -> Limit | None:
        """The limit for which the tree is killed, if any. Give the `error` that its code has reported."""
        return self._look(in_full=True, error=error)

    @property
    def ending(self) -> str:
        """As for `ProcessTree`, or the limit that it met."""
        met = self.limit_met()
        return f"was stopped at its {self._limits.named(met)}" if met else super().ending

    def close(self, seconds: float | None = None) -> None:
        super().close(seconds)
        self.limit_met()
        with self._looking:
            self._guard = None
            self._held.close()

    def _watch(self) -> None:
        while self.is_running() and not self._look(in_full=False):
            time.sleep(_LOOK_S)

    def _look(self, in_full: bool, error: str = "") -> Limit | None:
        with self._looking:
            if self._guard and not self._met:
                # The first is the inner keeper, which is the farm's.
                self._met = self._guard.look(lambda: self.processes()[1:], in_full)
                self._met = self._met or self._guard.limit_behind(error)
        if self._met:
            self.kill()
        return self._met


def _prefix(sandbox: Sandbox, disk: Disk, guard: Guard) -> list[str | Path]:
    """The words that put a command into its cgroup, onto its disk, under bubblewrap and under its limits."""
    (disk.path / "filter").write_bytes(compiled_filter())
    words: list[str | Path] = ["/bin/sh", "-c", _JOINING, disk.path / "filter", *guard.entrances, "--"]
    words += [*disk.entering, program("bwrap"), *_ISOLATION.split(), *["--share-net"] * sandbox.network]
    words += ["--uid", str(os.getuid()), "--gid", str(os.getgid()), "--proc", "/proc", "--dev", "/dev"]
    for name, inside in (("tmp", "/tmp"), ("shm", "/dev/shm")):
        (disk.path / name).mkdir()
        words += ["--bind", disk.as_entered(disk.path / name), inside]
    for path in (*view.shared_paths(), *sandbox.readable):
        words += ["--ro-bind", path, path]
    for place, outside in sandbox.writable.items():
        words += ["--bind", disk.as_entered(outside), place]
    # Both are in memory, and have no size.
    words += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", sandbox.cwd]
    return [*words, "--", "prlimit", *guard.resource_limits(), "--"]
