"""The processes that the farm started, and the CPUs and memory that it may use."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

import psutil


def kill_all(processes: Iterable[psutil.Process]) -> None:
    """psutil checks each one's start time, so a process that has only inherited the id is safe."""
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def with_descendants(processes: list[psutil.Process]) -> list[psutil.Process]:
    """The processes, then all that they have started."""
    children = defaultdict(list)
    for process in psutil.process_iter(["ppid"]):
        children[process.info["ppid"]].append(process)
    family = dict.fromkeys(process for process in processes if process.is_running())
    unvisited = list(family)
    while unvisited:
        born = [child for child in children[unvisited.pop().pid] if child not in family]
        family |= dict.fromkeys(born)
        unvisited += born
    return list(family)


def kill_tree(pid: int, started_at: float) -> None:
    """Kill a worker and what it started, if it is still there."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        if abs(process.create_time() - started_at) < 2:
            kill_all(with_descendants([process]))


def allotted_cpus() -> int:
    """The least of what the machine, a container, the affinity mask and Slurm allow."""
    from ray._private.utils import get_num_cpus

    limits = [get_num_cpus(override_docker_cpu_warning=True)]
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    slurm = os.environ.get("SLURM_CPUS_PER_TASK") or os.environ.get("SLURM_CPUS_ON_NODE", "")
    if slurm.isdecimal():
        limits.append(int(slurm))
    return max(1, int(min(limits)))


def free_memory_share() -> float:
    """How much of this machine's memory, or its container's, is free, as Ray's memory monitor counts it."""
    from ray._common.utils import get_system_memory
    from ray._private.utils import estimate_available_memory

    return estimate_available_memory() / get_system_memory()
