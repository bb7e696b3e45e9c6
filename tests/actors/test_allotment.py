import os
from pathlib import Path

import pytest

from farm_actors.cluster.allotment import allotted_cpus, allotted_gpus, allotted_memory, memory_options


@pytest.mark.parametrize(("mask", "slurm"), [({0}, "64"), (set(range(64)), "1")])
def test_farm_takes_no_more_cpus_than_its_affinity_mask_or_slurm_allow(monkeypatch, mask, slurm):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: mask, raising=False)
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", slurm)

    assert allotted_cpus() == 1


@pytest.mark.parametrize("given", [{"MEM_PER_NODE": 1024}, {"MEM_PER_CPU": 512, "CPUS_ON_NODE": 2}])
def test_farm_keeps_to_a_slurm_jobs_memory_and_takes_no_gpu_that_it_lacks(monkeypatch, given):
    for name, value in (given | {"JOB_ID": 7}).items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))

    free, total = allotted_memory()

    assert free < total == sum(memory_options().values()) == 2**30
    assert allotted_gpus() == 0


def test_no_other_user_of_the_machine_reaches_a_farms_token(ray_cluster):
    token = Path(os.environ["RAY_AUTH_TOKEN_PATH"])

    assert token.is_file() and any(not folder.stat().st_mode & 0o077 for folder in token.parents)
