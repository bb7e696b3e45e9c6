"""Campaigns and processes for the tests that go through Ray."""

import json
import re
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd
import psutil
import pyarrow.parquet as pq
from typer.testing import CliRunner

from farm.cli.main import app
from farm.core.processes.killing import kill_trees

CPUS = 2
KEY = ["tool", "setup", "repetition", "index"]
FARM = [sys.executable, "-P", "-m", "farm"]

SLOW_SIMULATOR = """
import os, time
import farm

class Slow(farm.BuiltinSimulator):
    def __init__(self, seconds=0.05, log=None):
        super().__init__()
        self.seconds, self.log = seconds, log

    def drive(self, road, setup):
        if self.log:
            with open(self.log, "a") as log:
                print(os.getpid(), file=log)
        time.sleep(self.seconds)
        while self.log and os.path.exists(os.path.join(os.path.dirname(self.log), "hold")):
            time.sleep(0.05)
        return super().drive(road, setup)
"""

# Each road depends on every earlier trace and on `remaining`, so any slip in a replay shows.
ADAPTIVE_GENERATOR = """
def search(run):
    bend = 0.0
    while True:
        roads = [[(20, 20), (60, 30 + bend + 60 * run.rng.random()), (150, 90)] for _ in range(3)]
        for result in run.execute_many([*roads, [(5, 5)]]):
            if result.trace is not None:
                bend = (bend + result.trace.x.sum() + result.max_oob + run.remaining) % 17
"""


def write_campaign(folder, *, seconds=0.05, budget="24 tests", repetitions=2, instances=2, **more):
    """A campaign of the adaptive generator on the slow simulator, which logs each drive's process id.

    While the folder has a file called `hold`, drives don't end.
    """
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "slow.py").write_text(SLOW_SIMULATOR)
    (folder / "adaptive.py").write_text(ADAPTIVE_GENERATOR)
    params = {"seconds": seconds, "log": str(folder / "drives")}
    campaign = {
        "name": "trial",
        "simulator": {"kind": "slow.py:Slow", "instances": instances, "params": params},
        "tools": {"adaptive": "adaptive.py:search"},
        "setups": {"plain": {"budget": budget, "repetitions": repetitions}},
    }
    (folder / "campaign.yaml").write_text(json.dumps(campaign | more))
    return folder / "campaign.yaml"


def farm_here(*args, status=0):
    """The `farm` command in this process, so that it uses `ray_cluster`. Gives its output."""
    done = CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.stdout


def drives(folder):
    """The process id of each drive that has begun."""
    log = folder / "drives"
    return [int(line) for line in log.read_text().split()] if log.exists() else []


def stored_tests(location):
    """What must be the same whenever a campaign is run again."""
    tests = pd.read_parquet(Path(location, "tests")).sort_values(KEY)
    tests["road_points"] = [str([list(point) for point in road]) for road in tests["road_points"]]
    columns = [*KEY, "outcome", "reason", "road_points", "max_oob", "duration_s", "charged_s"]
    return tests[columns].fillna(-1).to_dict("records")


def count_stored(location):
    return sum(pq.ParquetFile(file).metadata.num_rows for file in Path(location).glob("tests/[!.]*.parquet"))


def stored_runs(location):
    return pd.read_parquet(Path(location, "runs")).set_index("tool")


def wait_until(condition, timeout=180, every=0.1):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "the awaited condition never held"
        time.sleep(every)
    return result


def ray_processes(title, root=None):
    """This process's descendants, or another's, that Ray has given a title such as `SchedulerActor`."""
    found = []
    for process in psutil.Process(root).children(recursive=True):
        with suppress(psutil.Error):
            if re.match(rf"ray::(\S*:)?{title}", " ".join(process.cmdline())):
                found.append(process)
    return found


def living(processes):
    alive = []
    for process in processes:
        with suppress(psutil.Error):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                alive.append(process)
    return alive


def kill_family(pid):
    with suppress(psutil.NoSuchProcess):
        kill_trees([psutil.Process(pid)])


@contextmanager
def background(log, *args, prefix=(), **options):
    """The `farm` command, with its output in a file. Whatever is left of it is killed afterwards."""
    with log.open("a") as output:
        start = output.tell()
        command = [*prefix, *FARM, *map(str, args)]
        process = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True, **options)
    try:
        yield process
    finally:
        if process.poll() is None:
            family = psutil.Process(process.pid).children(recursive=True)
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(30)
            kill_trees(family)
            process.kill()
            process.wait()
        print(log.read_bytes()[start:].decode())
