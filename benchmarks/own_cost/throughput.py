"""Tests a second with everything stored, and the CPU time of the actors that every test passes through."""

import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import pyarrow.parquet as pq

from benchmarks.own_cost.commands import farm_run, require_success, start
from benchmarks.own_cost.watching import ActorClock, Family
from benchmarks.workloads import recorded_roads_tool

RUNS = 16


class Throughput(NamedTuple):
    """From when all runs are up until the last is stored."""

    tests_per_s: float
    # Of all actors of a kind, such as `Scheduler`.
    cpu_ms_per_test: dict[str, float]


def measure(tests: int, batch: int, instances: int | None = None) -> Throughput:
    """Have `RUNS` runs submit recorded roads, `batch` at a time, to the built-in simulator."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        campaign = {
            "simulator": {"instances": instances},
            "tools": {"roads": recorded_roads_tool(folder, RUNS, batch)},
            "setups": {"plain": {"budget": f"{tests // RUNS} tests", "repetitions": RUNS}},
        }
        process = start(folder, *farm_run(folder, campaign))
        while not (folder / "open").exists() and process.poll() is None:
            time.sleep(0.02)
        clock = ActorClock(Family(process.pid)) if process.poll() is None else None
        while clock and len(list(folder.glob("out/runs/roads-*"))) < RUNS and process.poll() is None:
            time.sleep(0.1)
            clock.read()
        require_success(process, folder)
        assert clock
        stored = pq.read_table(folder / "out" / "tests", columns=["index"]).num_rows
        ended = max(file.stat().st_mtime for file in folder.glob("out/runs/*"))
        seconds = ended - (folder / "open").stat().st_mtime
    return Throughput(stored / seconds, {kind: 1000 * s / stored for kind, s in clock.seconds().items()})
