"""The two `sbatch` files, under a real `slurmctld` with two `slurmd`."""

import json
import tempfile
from pathlib import Path

import pandas as pd
import pytest

from tests.deploy.slurm import Slurm
from tests.support.farms import count_stored, drives, stored_tests, wait_until, write_campaign

VALID = 36
SMALL = "--cpus-per-task=1 --mem=3G"
LOOKING = """
import json, signal, ray
from farm_actors.cluster.allotment import allotted_memory

def search(run):
    blocked = signal.SIGTERM in signal.pthread_sigmask(signal.SIG_BLOCK, [])
    (run.dir / "found").write_text(json.dumps([ray.cluster_resources(), allotted_memory(), blocked]))
"""


@pytest.fixture(scope="module")
def cache():
    """Where the user keeps compiled kernels, from test to test."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        yield folder


@pytest.fixture
def slurm(program, hosts, cache):
    for name in ("munged", "slurmctld", "slurmd", "sbatch"):
        program(name)
    with tempfile.TemporaryDirectory() as folder, Slurm(hosts, Path(folder), cache) as started:
        started.start()
        yield started
        # Without its cgroup plug-in Slurm misses Ray's agents, which take a while to notice a killed node.
        wait_until(lambda: not started.processes(), every=1)


def campaign_in(slurm, name, **options):
    campaign = write_campaign(slurm.home / name, **options)
    campaign.parent.chmod(0o777)
    return campaign


def completes(slurm, job):
    wait_until(lambda: slurm.states(job) <= {"COMPLETED", "FAILED"}, timeout=300, every=2)
    return slurm.states(job) == {"COMPLETED"}


def test_a_cluster_that_is_preempted_and_then_out_of_time_stores_the_tests_of_a_local_run(slurm, undisturbed):
    campaign = campaign_in(slurm, "first", seconds=0.7, instances=None)
    folder, out = campaign.parent, campaign.with_name("out")
    job = slurm.submit("cluster.sbatch", campaign, out, flags=f"--nodes=2 {SMALL}")

    wait_until(lambda: len(set(drives(folder))) == 2 and len(drives(folder)) >= 6)
    slurm("scontrol", "requeue", job)
    slurm.hurry(job)
    assert count_stored(out) < len(undisturbed)

    before = len(drives(folder))
    wait_until(lambda: len(drives(folder)) > before)
    slurm("scancel", "--batch", "--signal=USR1", job)
    slurm.hurry(job)

    assert completes(slurm, job)
    assert "Restarts=2" in slurm("scontrol", "show", "job", job)
    assert stored_tests(out) == undisturbed
    # At each of two stops, only the drives in flight on two simulators were lost.
    assert len(drives(folder)) <= VALID + 4 and slurm.output().count("Stopped.") == 2
    assert "actor died" not in slurm.output()
    assert set(pd.read_parquet(out / "tests").node) >= {"one", "two"}


def test_two_clusters_on_the_same_nodes_each_keep_to_their_allocation(slurm):
    campaign = campaign_in(
        slurm, "looks", repetitions=1, tools={"adaptive": "adaptive.py:search", "t": "t.py:search"}
    )
    campaign.with_name("t.py").write_text(LOOKING)
    (hold := campaign.with_name("hold")).touch()
    jobs = [
        slurm.submit("cluster.sbatch", campaign, f"out{gpus}", flags=f"--nodes=2 {SMALL} --gres=gpu:{gpus}")
        for gpus in (0, 1)
    ]
    wait_until(
        lambda: len(set(drives(campaign.parent))) >= 3 and slurm.output().count("runtime started") == 2
    )
    hold.unlink()

    for gpus, job in enumerate(jobs):
        assert completes(slurm, job)
        (found,) = (slurm.home / f"out{gpus}").rglob("found")
        resources, (free, total), is_deaf = json.loads(found.read_text())
        nodes = resources["CPU"]
        assert nodes in (1, 2) and resources.get("GPU", 0) == gpus * nodes and not is_deaf
        assert resources["memory"] + resources["object_store_memory"] == pytest.approx(
            nodes * 3 * 2**30, 0.01
        )
        assert 0 < free < total - 200 * 2**20 and total == 3 * 2**30


def test_shards_on_one_node_are_requeued_and_merge_to_the_tests_of_a_local_run(slurm, undisturbed):
    campaign = campaign_in(slurm, "first", seconds=0.5, instances=1)
    folder = campaign.parent
    job = slurm.submit("shards.sbatch", campaign, folder / "shards", flags=f"--array=1-2 -w one {SMALL}")

    wait_until(lambda: len(set(drives(folder))) == 2 and len(drives(folder)) >= 6)
    slurm("scontrol", "requeue", f"{job}_1")
    slurm("scancel", "--batch", "--signal=USR1", f"{job}_2")
    slurm.hurry(job)
    assert sum(map(count_stored, folder.glob("shards/*"))) < len(undisturbed)

    assert completes(slurm, job)
    slurm("farm", "merge", *folder.glob("shards/*"), "--out", "merged")
    assert stored_tests(slurm.home / "merged") == undisturbed
    assert len(drives(folder)) <= VALID + 2 and slurm.output().count("Stopped.") == 2
