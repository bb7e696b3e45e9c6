import os

import pytest

from farm_actors.cluster.start import allotted_cpus


@pytest.mark.parametrize(("mask", "slurm"), [({0}, "64"), (set(range(64)), "1")])
def test_farm_takes_no_more_cpus_than_its_affinity_mask_or_slurm_allow(monkeypatch, mask, slurm):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: mask, raising=False)
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", slurm)

    assert allotted_cpus() == 1
