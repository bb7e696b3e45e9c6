"""One author takes four times a small limit, in run after run, while another's job goes on."""

import time

import pytest

from farm import Results
from farm.driving.campaign.loading import load_campaign
from farm.operations.service.database import Database
from farm.operations.service.intake import Intake
from farm.operations.service.jobs import JobStore
from farm.operations.service.people import Person
from farm.operations.service.submission import pack
from farm_actors.cluster.start import connect
from tests.actors.test_job_launcher import SETTINGS, standing
from tests.support.farms import wait_until

WINDOW_S = 8
SMALL_LIMITS = """
from farm.core.sandbox.limits import Limits
Limits.__new__.__defaults__ = tuple(Limits(memory_bytes=150_000_000, disk_bytes=20_000_000, processes=16))
"""
TOOLS = """
import os, time

def modest(run):
    while True:
        sum(range(100_000))
        run.execute([(20, 20), (90, 90 + run.rng.random())])

def memory(run):
    held = b"x" * 600_000_000
    time.sleep(3)

def process(run):
    for _ in range(64):
        os.fork() or (time.sleep(3), os._exit(0))
    time.sleep(3)

def disk(run):
    for number in range(80):
        open(f"/tmp/{number}", "wb").write(bytes(10**6))
    time.sleep(3)

def CPU(run):
    end = time.monotonic() + 10
    is_first = all([os.fork(), os.fork()])
    while time.monotonic() < end:
        pass
    is_first or os._exit(0)
"""


@pytest.mark.starts_ray
def test_that_job_alone_is_held_or_ended_and_the_other_keeps_two_fifths_of_its_rate(
    tmp_path, write, program, monkeypatch
):
    program("bwrap")
    monkeypatch.setenv("PYTHONPATH", str(write({"sitecustomize.py": SMALL_LIMITS}, "site")))
    store, folder = JobStore(Database(tmp_path / "state")), write({"m.py": TOOLS})

    def submit(author, tool, **setup):
        campaign = {"tools": {"t": f"{folder}/m.py:{tool}"}, "setups": {"s": setup}, "parallel_runs": 2}
        job = Intake(store, SETTINGS).accept(pack(load_campaign(campaign)), Person(author, "author"))
        launcher.take(job)
        return job

    with connect(cpus=2), standing(store) as (launcher, page):

        def tests():
            launcher.tend()
            return sum(page().get(modest.id, {"tests": {}})["tests"].values())

        def rate(is_over):
            before, began = tests(), time.monotonic()
            wait_until(
                lambda: launcher.tend() or (time.monotonic() > began + WINDOW_S and is_over()), every=0.5
            )
            return (tests() - before) / (time.monotonic() - began)

        modest, shares = submit("ann", "modest", budget="1000000 tests"), {}
        wait_until(lambda: tests() > 100, timeout=60, every=0.5)
        for limit, runs in (("memory", 16), ("process", 16), ("disk", 16), ("CPU", 2)):
            usual = rate(lambda: True)
            greedy = submit("bob", limit, repetitions=runs)
            shares[limit] = rate(lambda job=greedy: job.record()["status"] == "done") / usual
            print(f"Beside {limit}: {shares[limit]:.0%} of {usual:.0f} tests a second")
            ended = Results(greedy.plan().location).runs
            if limit == "CPU":
                assert (
                    set(ended.status) == {"done"} and "held to its CPU limit" in greedy.log_path.read_text()
                )
            else:
                assert ended.error.str.contains(f"{limit} limit of").all()
        assert "limit" not in modest.log_path.read_text() and modest.record()["status"] == "running"
        launcher.stop_all()

    assert min(shares.values()) >= 0.4, shares
