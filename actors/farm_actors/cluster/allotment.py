"""What a farm may use of this machine, which a container or a Slurm job may own only a part of."""

import os
from contextlib import suppress

import psutil

from farm.engine.scheduling.starting_runs import Memory
from farm_actors.cluster import ray_internals

_OBJECT_STORE_BYTES = 2**30


def allotted_cpus() -> int:
    """The least of what the machine, a container, the affinity mask and Slurm allow."""
    limits = [ray_internals.container_cpus()]
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    if slurm := _slurm("CPUS_PER_TASK") or _slurm("CPUS_ON_NODE"):
        limits.append(slurm)
    return max(1, int(min(limits)))


def allotted_gpus() -> int | None:
    """A Slurm job's. Otherwise Ray counts them, and would give a job that has none all of the machine's."""
    return _slurm("GPUS_ON_NODE") if _slurm("JOB_ID") else None


def allotted_memory() -> Memory:
    """The machine's, its container's or the Slurm job's, whichever has least free."""
    machine = Memory(*ray_internals.container_memory())
    if not (limit := _slurm_memory()):
        return machine
    used = 0
    # Not from its cgroup, since many sites only measure a job.
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if os.getpid() == process.pid or _is_of_this_job(process):
                used += process.memory_full_info().pss
    return min(machine, Memory(limit - used, limit))


def memory_options() -> dict[str, int]:
    """The bytes for Ray's object store and, in a Slurm job, for tools to reserve."""
    store = min(_OBJECT_STORE_BYTES, psutil.virtual_memory().available // 8)
    if not (limit := _slurm_memory()):
        return {"object_store_memory": store}
    store = max(80 * 2**20, min(store, limit // 8))  # Ray needs that much.
    return {"object_store_memory": store, "memory": limit - store}


def _is_of_this_job(process: psutil.Process) -> bool:
    # Ray's workers write their titles over their variables, but their parents don't.
    return process.uids().real == os.getuid() and any(
        one.environ().get("SLURM_JOB_ID") == os.environ.get("SLURM_JOB_ID", "")
        for one in (process, process.parent() or process)
    )


def _slurm_memory() -> int:
    return (_slurm("MEM_PER_NODE") or _slurm("MEM_PER_CPU") * _slurm("CPUS_ON_NODE")) * 2**20


def _slurm(name: str) -> int:
    value = os.environ.get(f"SLURM_{name}", "")
    return int(value) if value.isdecimal() else 0
