"""A head and two workers, each in a network namespace and with a disk of its own for users' files."""

import json
import os
import re
import secrets
import subprocess
import sys
from contextlib import ExitStack

import pandas as pd
import pytest

from farm_actors.cluster.start import connect
from tests.support.farms import (
    FARM,
    SLOW_SIMULATOR,
    background,
    count_stored,
    farm_here,
    kill_family,
    stored_tests,
    wait_until,
)

GENERATOR = """
import os, time
from src import GATE, SHAPE
def search(run):
    height = 0.0
    while True:
        while run.remaining <= 16 and not os.path.exists(GATE):
            time.sleep(0.2)
        roads = [[(20, 20), (SHAPE, 30 + height + 50 * run.rng.random()), (150, 90)] for _ in range(2)]
        height = sum(result.duration_s for result in run.execute_many(roads)) % 13
"""


def write_author(folder, shape, gate):
    """Both authors call their package `src`. Their runs can't end until the file `gate` exists."""
    (folder / "src").mkdir(parents=True)
    (folder / "src" / "__init__.py").write_text(f"SHAPE = {shape}\nGATE = {str(gate)!r}")
    (folder / "tool.py").write_text(GENERATOR)
    return [
        "--generator",
        f"{folder}/tool.py:search",
        "--budget",
        "40 tests",
        "--repetitions",
        "2",
        "--seed",
        str(shape),
    ]


@pytest.mark.timeout(900)
def test_two_authors_jobs_survive_a_lost_node_and_a_restart_of_the_farm(tmp_path, tmp_path_factory, hosts):
    gate = tmp_path_factory.mktemp("everywhere") / "gate"
    env = os.environ | {"RAY_AUTH_TOKEN": secrets.token_hex(16), "FARM_ADDRESS": "http://10.77.0.1:8470"}
    head, log = hosts["head"], tmp_path / "log"
    (tmp_path / "simulator").mkdir()
    (tmp_path / "simulator" / "slow.py").write_text(SLOW_SIMULATOR)
    simulator = json.dumps({"kind": f"{tmp_path}/simulator/slow.py:Slow", "params": {"seconds": 0.3}})
    serve = ["serve", "--address", f"{head.ip}:6379", "--host", head.ip, "--simulator", simulator]
    serve += ["--state", tmp_path / "state"]

    def laptop(*args, check=True):
        command = [*hosts["laptop"].prefix, *FARM, *map(str, args)]
        done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=400, check=False)
        assert not check or done.returncode == 0, done.stderr
        return done.stdout

    def working_nodes():
        status = json.loads(laptop("status", "--json", check=False) or "{}")
        return {s["node"] for s in status.get("simulators", ()) if s["state"] in ("idle", "busy")}

    def autoscaler_status():
        command = [*head.prefix, sys.executable, "-m", "ray.scripts.scripts", "status"]
        command.append(f"--address={head.ip}:6379")
        return subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout

    def stored(job):
        return count_stored(tmp_path / "state" / "jobs" / job / "results")

    with ExitStack() as running:

        def start(name, *args):
            own_log = log.with_name(f"{name}-{args[0]}.log")
            return running.enter_context(background(own_log, *args, prefix=hosts[name].prefix, env=env))

        def join(name):
            return start(
                name, "node", "--join", f"{head.ip}:6379", "--ip", hosts[name].ip, "--name", name, "--cpus", 2
            )

        start("head", "node", "--ip", head.ip, "--name", "head", "--cpus", 0)
        wait_until(lambda: "Ray runtime started" in log.with_name("head-node.log").read_text())
        join("one")
        server = start("head", *serve)
        wait_until(lambda: working_nodes() == {"one"}, every=1)
        doomed = join("two")
        wait_until(lambda: working_nodes() == {"one", "two"}, every=1)

        fetch = "import urllib.request as r; print(r.urlopen('http://127.0.0.1:9464/status.json').read().decode())"
        page = subprocess.run([*head.prefix, sys.executable, "-c", fetch], capture_output=True, check=True)
        assert {"one", "two"} <= {node["name"] for node in json.loads(page.stdout)["nodes"]}

        endless = laptop("submit", "--generator", "random", "--budget", "100h").strip()
        wait_until(lambda: re.search(r"'CPU': 1\S*: \d+ from request_resources", autoscaler_status()))
        flags = [write_author(tmp_path / f"author{shape}", shape, gate) for shape in (50, 70)]
        jobs = [laptop("submit", *given).strip() for given in flags]
        wait_until(lambda: all(stored(job) >= 16 for job in jobs))
        kill_family(doomed.pid)
        laptop("pause", jobs[0])
        assert "cancelled" in laptop("cancel", endless)
        wait_until(lambda: working_nodes() == {"one"}, every=1)
        server.kill()
        start("head", *serve)
        wait_until(working_nodes, every=1)
        assert "paused" in laptop("status", jobs[0])
        laptop("continue", jobs[0])
        gate.touch()

        assert "The job ended as done." in laptop("logs", "--follow", jobs[0])
        for job in jobs:
            laptop("fetch", job, "--wait", "--out", tmp_path / job)

    with connect():
        for job, given in zip(jobs, flags, strict=True):
            farm_here("run", *given, "--instances", 1, "--out", tmp_path / f"local-{job}")
    for job in jobs:
        assert stored_tests(tmp_path / job) == stored_tests(tmp_path / f"local-{job}")
        assert count_stored(tmp_path / job) == 80
    assert {node for job in jobs for node in pd.read_parquet(tmp_path / job / "tests").node} == {"one", "two"}
