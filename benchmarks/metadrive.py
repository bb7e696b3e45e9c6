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
        ends = [time.time() for _ in pool.imap_unordered(drive, roads * RUNS)]
    baseline = _steady_rate(ends, list(range(len(ends))), len(ends))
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
    rate = _steady_rate([sample.at for sample in samples], [sample.tests for sample in samples], len(ends))
    print(f"{agent or 'its own driver'}, {len(ends)} tests:", end=" ")
    print(f"pool {baseline:.1f} a second, farm {rate:.1f}, ratio {rate / baseline:.2f}")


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


def _drive_here(setup: Setup, road: Road) -> str:
    """The same drive and verdict, with MetaDrive in this very process."""
    car = MetadriveCar(partial(call, _world()), road, setup)
    return judge(road, setup, drive_in_steps(car, road, setup)).outcome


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
