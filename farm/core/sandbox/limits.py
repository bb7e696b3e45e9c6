"""What a sandbox may take, how the kernel is told, and which limit it has met."""

import math
import os
import platform
import random
import re
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import psutil

from farm.core.sandbox import cgroups
from farm.core.sandbox.disk import MAX_FILES, Disk, bytes_in
from farm.core.wording import count_of

Limit = Literal["memory", "process", "disk"]

_REFUSALS: dict[str, Limit] = {
    "MemoryError": "memory",
    "File too large": "disk",
    "Resource temporarily unavailable": "process",
    "can't start new thread": "process",
}
_CENSUS_S = 0.5
_BUSY_CENSUSES = 4
# Numeric libraries and threads reserve this much that they never touch.
_RESERVED_BYTES = 512 * 2**20
# Each step of niceness leaves a thread this much less of a shared CPU.
_NICE_FACTOR = 1.25


class Limits(NamedTuple):
    """For all of a sandbox's processes together. Threads count as processes, and `/tmp` as memory too."""

    memory_bytes: int = 2 * 2**30
    disk_bytes: int = 2**30
    cores: float = 1
    processes: int = 512

    def named(self, limit: Limit) -> str:
        """Such as "memory limit of 200 MB"."""
        amounts = {
            "memory": f"{self.memory_bytes / 1e6:,.0f} MB",
            "process": f"{self.processes} processes and threads",
            "disk": f"{self.disk_bytes / 1e6:,.0f} MB and {MAX_FILES:,} files",
        }
        return f"{limit} limit of {amounts[limit]}"


class Guard:
    """Holds one sandbox to its limits, through a cgroup if the farm has one to divide.

    Without one the kernel limits each process, and their sum is measured. So is the sum of what is written to
    `folders`, which are on the machine's own disk.
    """

    def __init__(self, limits: Limits, job: str, disk: Disk, folders: Sequence[Path]) -> None:
        self._limits, self._disk, self._folders = limits, disk, folders
        self._cgroup = None
        if cgroups.homes():
            self._cgroup = cgroups.Cgroup(job, limits.memory_bytes, limits.processes, limits.cores)
        self.entrances = self._cgroup.entrances if self._cgroup else []
        self._given_bytes, self._folders_at_start = disk.used_bytes(), sum(map(bytes_in, folders))
        self._processes: list[psutil.Process] = []
        self._next_census = self._next_folders_look = 0.0
        self._busy_censuses = 0
        self._cores = random.Random().sample(usable := list(os.sched_getaffinity(0)), len(usable))

    def resource_limits(self) -> list[str]:
        """The options of `prlimit`, which has to run inside, where the user's other processes don't count."""
        import resource

        # A little more, so that a file which reaches it is seen to be over.
        wanted = {"core": 0, "fsize": self._limits.disk_bytes + 2**20}
        if not self._cgroup:
            wanted["data"] = self._limits.memory_bytes + _RESERVED_BYTES
            # Earlier kernels count them for the user, not for the namespace.
            if [*map(int, re.findall(r"\d+", platform.release()))] >= [5, 14]:
                wanted["nproc"] = self._limits.processes + 1
        own = {name: resource.getrlimit(getattr(resource, f"RLIMIT_{name.upper()}"))[1] for name in wanted}
        return [
            f"--{name}={most if own[name] < 0 else min(most, own[name])}" for name, most in wanted.items()
        ]

    def look(self, census: Callable[[], list[psutil.Process]], in_full: bool = False) -> Limit | None:
        """The limit that has been met, if any. What is dear to measure waits its turn, unless `in_full`."""
        if in_full or time.monotonic() >= self._next_census:  # It reads every process of the machine.
            self._processes, self._next_census = census(), time.monotonic() + _CENSUS_S
            threads = _threads_of(self._processes)
            self._hold_to_cores(threads)
            if len(threads) > self._limits.processes:
                return "process"
        if self._is_out_of_memory():
            return "memory"
        if self._cgroup and self._cgroup.ran_out_of_processes():
            return "process"
        return "disk" if self._disk.is_full() or self._are_folders_full(in_full) else None

    def limit_behind(self, error: str) -> Limit | None:
        """The limit that a program's last words point to. A resource limit leaves no other trace."""
        last = error.rstrip().rpartition("\n")[2]
        met = next((limit for words, limit in _REFUSALS.items() if words in last), None)
        return met if met == "disk" or not self._cgroup else None

    def close(self) -> None:
        """Call once the sandbox is gone."""
        if self._cgroup:
            self._cgroup.close()

    def _is_out_of_memory(self) -> bool:
        if self._cgroup:
            return self._cgroup.ran_out_of_memory()
        room = self._limits.memory_bytes - (self._disk.used_bytes() - self._given_bytes)
        return all(sum(map(measure, self._processes)) > room for measure in (_resident, _own))

    def _are_folders_full(self, in_full: bool) -> bool:
        if (now := time.monotonic()) < self._next_folders_look and not in_full:
            return False
        written = sum(map(bytes_in, self._folders)) - self._folders_at_start
        self._next_folders_look = now + max(_CENSUS_S, 10 * (time.monotonic() - now))
        return written > self._limits.disk_bytes

    def _hold_to_cores(self, threads: dict[int, bool]) -> None:
        """Say when the sandbox wants more cores than it has. Without a cgroup, tie it to that many.

        Tied from the start, two modest sandboxes could share a core beside an idle one.
        """
        cores, busy = math.ceil(self._limits.cores), sum(threads.values())
        if self._busy_censuses < _BUSY_CENSUSES:
            self._busy_censuses = self._busy_censuses + 1 if busy > cores else 0
            if self._busy_censuses < _BUSY_CENSUSES:
                return
            print(f"The sandbox is held to its CPU limit of {count_of(cores, 'core')}.", file=sys.stderr)
        # On a core that it shares, all its threads together weigh as much as two of another's.
        niceness = math.log(max(1, busy / cores / 2), _NICE_FACTOR)
        for thread in () if self._cgroup else threads:
            with suppress(OSError):
                os.sched_setaffinity(thread, self._cores[:cores])
                if niceness > os.getpriority(os.PRIO_PROCESS, thread):
                    os.setpriority(os.PRIO_PROCESS, thread, math.ceil(niceness))


def _threads_of(processes: list[psutil.Process]) -> dict[int, bool]:
    """By id, whether each wants a core."""
    threads = {}
    for process in processes:
        with suppress(OSError):
            for thread in Path(f"/proc/{process.pid}/task").iterdir():
                threads[int(thread.name)] = (thread / "stat").read_bytes().rpartition(b") ")[2][:1] == b"R"
    return threads


def _resident(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return int(process.memory_info().rss)
    return 0


def _own(process: psutil.Process) -> int:
    """With shared pages divided among their users, as after a fork. Slower to read than `_resident`."""
    with suppress(psutil.Error):
        return int(process.memory_full_info().pss)
    return _resident(process)
