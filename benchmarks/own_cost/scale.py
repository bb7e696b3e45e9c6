"""A large pool of one-second simulators: how soon all drive, in how much memory, and how busy they stay."""

import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.own_cost import commands
from benchmarks.own_cost.commands import farm_run, require_success
from benchmarks.own_cost.watching import ActorClock, Family
from benchmarks.workloads import recorded_roads_tool
from farm.engine.scheduling.run_limit import RunLimit

_SIMULATOR = Path(__file__).with_name("steady_simulator.py")


class Scale(NamedTuple):
    """`busy` is by the simulators' own clocks, from when all have driven a road and all runs are up."""

    all_driving_s: float
    memory_bytes: int
    busy: float
    cpu_ms_per_test: dict[str, float]


def measure(size: int, window_s: float) -> Scale:
    """Feed the pool with as many runs as the farm has going at once, each a road at a time."""
    runs = RunLimit(None, time.monotonic).limit(size)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        params = {"seconds": 1, "gate": name}
        campaign = {
            "simulator": {"kind": f"{_SIMULATOR}:Steady", "instances": size, "params": params},
            # No run waits for the others: until its first test it claims memory, which holds them back.
            "tools": {"roads": recorded_roads_tool(folder, 1)},
            "setups": {"plain": {"budget": "10000 tests", "repetitions": runs}},
        }
        began, process = time.time(), commands.start(folder, *farm_run(folder, campaign))
        try:
            while len(list(folder.glob("drives-*"))) < size or len(list(folder.glob("run-*"))) < runs:
                if process.poll() is not None:
                    require_success(process, folder)
                    raise SystemExit("The campaign ended before all simulators had driven.")
                time.sleep(0.25)
            family = Family(process.pid)
            clock, start = ActorClock(family), time.time()
            time.sleep(window_s)
            clock.read()
            end = time.time()
            time.sleep(2)  # A drive is logged when it ends.
            memory_bytes = family.memory_bytes()
        finally:
            process.terminate()
            process.wait()
        drives = [np.loadtxt(log, ndmin=2) for log in folder.glob("drives-*")]
    busy_s = sum(np.diff(np.clip(log, start, end)).sum() for log in drives)
    tests = sum(((start < log[:, 1]) & (log[:, 1] <= end)).sum() for log in drives)
    cpu_ms = {kind: 1000 * seconds / tests for kind, seconds in clock.seconds().items()}
    return Scale(
        max(log[0, 0] for log in drives) - began, memory_bytes, busy_s / (size * (end - start)), cpu_ms
    )
