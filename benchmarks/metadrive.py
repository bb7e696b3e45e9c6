"""MetaDrive's tests a second through the farm, as a ratio to a plain process pool's, and its memory.

Run as `python -m benchmarks.metadrive [--tests N] [--memory-tests N] [--agent AGENT]`. Start-up is left out
on both sides. The pool has the farm's own loop and oracle, in one process with MetaDrive.
"""

import argparse
import json
import multiprocessing
import tempfile
import time
from contextlib import closing
from functools import cache, partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from benchmarks.drivers import recorded_roads
from benchmarks.harness import sampled
from benchmarks.workloads import recorded_roads_tool
from farm import Road, Setup, drive_in_steps
from farm.core.interpreters.serving import call
from farm.driving.oracle.judge import judge
from farm.driving.simulators.metadrive.car import MetadriveCar
from farm.driving.simulators.metadrive.simulator import MetadriveSimulator
from farm.driving.simulators.metadrive.spec import MetadriveSpec
from farm.driving.simulators.metadrive.world import World

CORES, RUNS = 2, 4


def throughput(tests: int, agent: str | None) -> None:
    """Each of the farm's runs drives the same roads once, and the pool drives them as often."""
    roads = recorded_roads(tests // RUNS)
    drive = partial(_drive_here, Setup(agent=agent))
    with multiprocessing.get_context("spawn").Pool(CORES, drive, (roads[0],)) as pool:
        ends = [(time.time(), cpu_s) for cpu_s in pool.imap_unordered(drive, roads * RUNS)]
    done, total = list(range(len(ends))), len(ends)
    pool_rate = _steady_rate([at for at, _ in ends], done, total)
    pool_cpu_rate = _steady_rate(np.cumsum([cpu_s for _, cpu_s in ends]).tolist(), done, total)
    with tempfile.TemporaryDirectory() as gate:
        file = Path(gate, "roads.jsonl")
        file.write_text("\n".join(json.dumps({"road_points": road.points.tolist()}) for road in roads))
        samples = sampled(
            {
                "simulator": {"kind": "metadrive", "instances": CORES},
                "tools": {"single": recorded_roads_tool(Path(gate), RUNS, file=file)},
                "setups": {"plain": {"budget": f"{len(roads)} tests", "repetitions": RUNS, "agent": agent}},
            }
        )
    done = [sample.tests for sample in samples]
    print(f"{agent or 'Its own driver'}, {total} tests")
    for unit, baseline, times in (
        ("second", pool_rate, [sample.at for sample in samples]),
        ("CPU second", pool_cpu_rate, [sample.cpu_s for sample in samples]),
    ):
        rate = _steady_rate(times, done, total)
        print(f"  a {unit}: pool {baseline:.1f}, farm {rate:.1f}, ratio {rate / baseline:.2f}")


def memory(tests: int) -> None:
    """The resident memory of one MetaDrive process as its tests pile up."""
    with closing(MetadriveSimulator(MetadriveSpec())) as simulator:
        for number, road in enumerate(islice(cycle(recorded_roads(tests)), tests), 1):
            simulator.drive(road, Setup())
            if number % max(tests // 10, 1) == 0:
                print(
                    f"after {number} tests: {simulator.start().process.memory_bytes() / 2**20:.1f} MB",
                    flush=True,
                )


def _steady_rate(times: list[float], done: list[int], total: int) -> float:
    """The slope between 15% and 95% of the tests."""
    steady = np.array(
        [(at - times[0], count) for at, count in zip(times, done, strict=True) if 0.15 < count / total < 0.95]
    )
    return float(np.polyfit(steady[:, 0], steady[:, 1], 1)[0])


_world = cache(World)


def _drive_here(setup: Setup, road: Road) -> float:
    """The CPU time of the same drive and verdict, with MetaDrive in this very process."""
    began = time.process_time()
    car = MetadriveCar(partial(call, _world()), road, setup)
    judge(road, setup, drive_in_steps(car, road, setup))
    return time.process_time() - began


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tests", type=int, default=800)
    parser.add_argument("--agent")
    parser.add_argument("--memory-tests", type=int, default=1000)
    asked = parser.parse_args()
    if asked.tests:
        throughput(asked.tests, asked.agent)
    if asked.memory_tests:
        memory(asked.memory_tests)
