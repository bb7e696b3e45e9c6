"""Gives a sandbox a cgroup, in which the kernel holds its memory, processes and CPU.

the farm's own cgroup
├── sdc-farm               the farm's processes; only version 2 needs them in a leaf
└── sdc-farm-sandboxes     when CPUs are short, it gets as much as the farm
    └── a job              as much as any other job, however many sandboxes it has
        └── a sandbox
"""

import hashlib
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

_MOUNT = Path("/sys/fs/cgroup")
_CONTROLLERS = ("memory", "pids", "cpu")
_FARM, _SANDBOXES = "sdc-farm", "sdc-farm-sandboxes"
_PERIOD_US = 100_000


def claim_delegated() -> None:
    """Take over this process's cgroup, if it is the process's alone and may be written to.

    Call before starting any other process.
    """
    with suppress(OSError, KeyError):
        own = _MOUNT / _own_places()[""]
        is_alone = (own / "cgroup.procs").read_text().split() == [str(os.getpid())]
        if is_alone and set(_CONTROLLERS) <= set((own / "cgroup.controllers").read_text().split()):
            (own / _FARM).mkdir(exist_ok=True)
            (own / _FARM / "cgroup.procs").write_text(str(os.getpid()))
            _hand_down(own)


def homes() -> dict[str, Path]:
    """For each controller, the cgroup that the farm may divide. Empty if it has none."""
    places = _own_places()
    if places.keys() >= set(_CONTROLLERS):  # Version 1 has a tree for each.
        found = {name: _MOUNT / name / places[name] for name in _CONTROLLERS}
    else:
        own = _MOUNT / places.get("", "")
        found = dict.fromkeys(_CONTROLLERS, own.parent) if own.name == _FARM else {}
    return found if all(os.access(home / "cgroup.procs", os.W_OK) for home in found.values()) else {}


class Cgroup:
    """One sandbox's, below `homes()`. A process joins it by writing its id to each of `entrances`."""

    def __init__(self, job: str, memory_bytes: int, processes: int, cores: float) -> None:
        place = Path(hashlib.sha256(job.encode()).hexdigest()[:16], f"{os.getpid()}-{secrets.token_hex(4)}")
        self._homes = homes()
        self._folders = {name: home / _SANDBOXES / place for name, home in self._homes.items()}
        self.entrances = [folder / "cgroup.procs" for folder in set(self._folders.values())]
        quota_us = round(cores * _PERIOD_US)
        with self._alone():
            for folder in set(self._folders.values()):
                folder.mkdir(parents=True)
                _hand_down(folder.parents[1])
                _hand_down(folder.parent)
            # Each version has only its own of these files, and those for swap only if there is any.
            for name, value in {
                "pids.max": processes,
                "memory.max": memory_bytes,
                "memory.swap.max": 0,
                "memory.limit_in_bytes": memory_bytes,
                "memory.memsw.limit_in_bytes": memory_bytes,
                "cpu.max": f"{quota_us} {_PERIOD_US}",
            }.items():
                _write_if_there(self._file(name), value)
            with suppress(OSError):  # It is refused if the farm's own is less, which then holds.
                _write_if_there(self._file("cpu.cfs_quota_us"), quota_us)
            # In version 1 the sandboxes compete with each of the farm's processes, not with all as one.
            _write_if_there(self._folders["cpu"].parents[1] / "cpu.shares", 1024 * (os.cpu_count() or 1))

    def ran_out_of_memory(self) -> bool:
        """Whether the kernel has killed a process for that."""
        return self._counts("memory.events", "oom_kill") or self._counts("memory.oom_control", "oom_kill")

    def ran_out_of_processes(self) -> bool:
        """Whether the kernel has refused a process or a thread."""
        return self._counts("pids.events", "max")

    def close(self) -> None:
        """Remove it, and those that killed owners have left. The kernel keeps any that is in use."""
        with self._alone():
            for own in set(self._folders.values()):
                top = own.parents[1]
                left = [one for one in top.glob("*/*-*/") if not psutil.pid_exists(_owner_of(one))]
                for folder in (own, *left, *top.glob("*/"), top):
                    with suppress(OSError):
                        folder.rmdir()

    def _file(self, name: str) -> Path:
        return self._folders[name.partition(".")[0]] / name

    def _counts(self, name: str, event: str) -> bool:
        with suppress(OSError):
            return bool(re.search(f"^{event} [1-9]", self._file(name).read_text(), re.MULTILINE))
        return False

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Keeps one process from removing a job's cgroup while another fills it."""
        import fcntl

        with (self._homes["pids"] / "cgroup.procs").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield


def _own_places() -> dict[str, str]:
    """By controller; version 2 has the empty name."""
    lines = (line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines())
    return {name: place.lstrip("/") for _, names, place in lines for name in names.split(",")}


def _owner_of(folder: Path) -> int:
    return int(folder.name.partition("-")[0])


def _hand_down(folder: Path) -> None:
    _write_if_there(folder / "cgroup.subtree_control", " ".join(f"+{name}" for name in _CONTROLLERS))


def _write_if_there(file: Path, value: object) -> None:
    if file.exists():
        file.write_text(str(value))
