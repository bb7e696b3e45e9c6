"""The one place where code that isn't ours is started: tools, and the tests that they wrote."""

import os
import queue
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, Self

import psutil

from farm.core.sandbox.disk import bytes_in
from farm.core.sandbox.limits import Limit, Limits
from farm.core.sandbox.tree import Sandbox, SandboxedTree
from farm.java.jvm.jdk import Jdk
from farm.java.jvm.surroundings import OWN_FOLDERS, start

Reason = Literal["exited", "timeout", "out_of_memory", "out_of_disk"]

_POLL_S = 0.1
_CENSUS_S = 0.5
_MAX_LINE_BYTES = 2**20
_LOG_BYTES = 20_000
_REASONS: dict[Limit | None, Reason] = {"memory": "out_of_memory", "disk": "out_of_disk"}
_WANTS_A_CORE = (psutil.STATUS_RUNNING, psutil.STATUS_STOPPED, psutil.STATUS_DISK_SLEEP)


class Stopped(Exception):
    """The process is gone: by itself, or because it passed a limit."""

    def __init__(self, reason: Reason, detail: str = "") -> None:
        super().__init__(detail or reason.replace("_", " "))
        self.reason = reason


class Confined:
    """A process tree that works in `folder/work`, talks in lines, and is ended at its limits.

    Its home and temporary folder are in `folder` too, and all of that counts as its disk. Without a `sandbox`
    it has its owner's rights.
    """

    def __init__(
        self,
        command: Sequence[str | Path],
        folder: Path,
        jdk: Jdk,
        limits: Limits,
        sandbox: Sandbox | None = None,
    ) -> None:
        self._folder, self._limits = folder, limits
        for name in OWN_FOLDERS:
            (folder / name).mkdir(parents=True, exist_ok=True)
        self._disk_at_start = bytes_in(folder)
        self._lines: queue.Queue[str | None] = queue.Queue(1000)
        self._log, self._closed = b"", False
        self._own_s = self._cpu_s = 0.0
        self._processes: list[psutil.Process] = []
        self._looked_at = self._next_disk_look = self._next_census = time.monotonic()
        self._tree = start(command, folder, jdk, limits, sandbox)
        self._readers = [
            threading.Thread(target=read, daemon=True) for read in (self._listen, self._keep_log)
        ]
        for reader in self._readers:
            reader.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def own_s(self) -> float:
        """The time that the tree has computed or slept, to a tenth of a second.

        Waiting for a core doesn't count, so this is what the clock would show on an idle machine.
        """
        return self._own_s

    @property
    def returncode(self) -> int | None:
        """As for `ProcessTree`."""
        return self._tree.returncode

    @property
    def log(self) -> str:
        """The end of what the tree wrote to standard error."""
        lines = self._log.decode(errors="replace").splitlines()
        return "\n".join(line for line in lines if not line.startswith("Picked up JAVA_TOOL_OPTIONS"))

    def send(self, *lines: object) -> None:
        """Write lines, without waiting for a process that doesn't read. `read` tells if it is gone."""

        def write() -> None:
            with suppress(OSError, ValueError):
                assert self._tree.stdin
                self._tree.stdin.write("".join(f"{line}\n" for line in lines).encode())
                self._tree.stdin.flush()

        threading.Thread(target=write, daemon=True).start()

    def read(self, *, own_deadline: float = float("inf"), deadline: float = float("inf")) -> str:
        """The next line. Raises `Stopped`, at the latest when `own_s` or `time.monotonic` pass a deadline."""
        while True:
            if time.monotonic() - self._looked_at >= _POLL_S:
                self._look()
            if time.monotonic() > deadline:
                raise self._stop("timeout")
            try:
                line = self._lines.get(timeout=_POLL_S)
            except queue.Empty:
                if self._own_s > own_deadline:
                    raise self._stop("timeout") from None
                continue
            if line is None:
                self._tree.wait(5)
                met = self._tree.limit_met() if isinstance(self._tree, SandboxedTree) else None
                raise self._stop(_REASONS.get(met, "exited"), self._tree.ending or "closed its output")
            if self._own_s > own_deadline + 1:  # It never pauses in its output.
                raise self._stop("timeout")
            return line

    def is_over_disk(self) -> bool:
        """Whether the tree has written more than it may."""
        return bytes_in(self._folder) - self._disk_at_start > self._limits.disk_bytes

    def close(self) -> None:
        """End the whole tree."""
        self._closed = True
        self._tree.close()
        for reader in self._readers:
            reader.join(5)

    def _stop(self, reason: Reason, detail: str = "") -> Stopped:
        self.close()
        return Stopped(reason, detail)

    def _look(self) -> None:
        now, cpu_s, memory_bytes = time.monotonic(), 0.0, 0
        if now >= self._next_census:  # It reads every process of the machine.
            self._processes, self._next_census = self._tree.processes(), now + _CENSUS_S
        for process in self._processes:
            with suppress(psutil.Error):
                cpu_s += sum(process.cpu_times()[:4])
                memory_bytes += process.memory_info().rss
        computed_s = max(0.0, cpu_s - self._cpu_s)
        busy = computed_s > _POLL_S / 4 or any(map(_wants_a_core, self._processes))
        # A late look, as after a suspend, says nothing about the time before it.
        passed_s = now - self._looked_at
        self._own_s += min(passed_s, max(computed_s, 0.0 if busy else min(passed_s, 2 * _POLL_S)))
        self._cpu_s, self._looked_at = cpu_s, now
        if memory_bytes > self._limits.memory_bytes:
            raise self._stop("out_of_memory")
        if now >= self._next_disk_look:
            if self.is_over_disk():
                raise self._stop("out_of_disk")
            self._next_disk_look = now + max(2 * _POLL_S, 10 * (time.monotonic() - now))

    def _listen(self) -> None:
        assert self._tree.stdout
        with self._tree.stdout as stream:
            while line := stream.readline(_MAX_LINE_BYTES):
                self._pass_on(line.decode(errors="replace").rstrip("\r\n"))
        self._pass_on(None)

    def _pass_on(self, line: str | None) -> None:
        while not self._closed:
            with suppress(queue.Full):
                return self._lines.put(line, timeout=_POLL_S)
        return None

    def _keep_log(self) -> None:
        assert self._tree.stderr
        with self._tree.stderr as stream:
            while chunk := os.read(stream.fileno(), 2**16):
                self._log = (self._log + chunk)[-_LOG_BYTES:]


def _wants_a_core(process: psutil.Process) -> bool:
    try:
        if sys.platform != "linux":
            return process.cpu_percent() > 0
        return any(psutil.Process(thread.id).status() in _WANTS_A_CORE for thread in process.threads())
    except psutil.Error:  # A thread has just ended, or else the whole process.
        return process.is_running()
