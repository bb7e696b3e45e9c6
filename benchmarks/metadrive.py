"""MetaDrive's tests a second through the farm, as a ratio to a plain process pool's, and its memory.

Run as `python -m benchmarks.metadrive [--tests N] [--memory-tests N] [--agent AGENT]`. Start-up is left out
on all sides. Both pools have the farm's loop and oracle in one process with MetaDrive, and store nothing. One
steps through MetaDrive's environment, as its users do, and one takes the farm's shorter step.
"""

import argparse
import json
import multiprocessing
import tempfile
import time
from collections.abc import Callable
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
from farm.driving.simulators.metadrive.world import Sample, World

CORES, RUNS = 2, 4


class StockWorld(World):
    """Steps through the environment's `step` and the policy's `act`."""

    def step(self, steering: float, pedal: float) -> Sample:
        self._environment.step([steering, pedal])
        return self._sample(steering, pedal)

    def let_drive(self) -> Sample:
        return self.step(*self._driver.act(True))


def throughput(tests: int, agent: str | None) -> None:
    """Each of the farm's runs drives the same roads once, and the pool drives them as often."""
    roads = recorded_roads(tests // RUNS)
    total = len(roads) * RUNS
    pools = {
        "env.step": _pool_rates(StockWorld, agent, roads * (RUNS // 2)),
        "the farm's step": _pool_rates(World, agent, roads * RUNS),
    }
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
    clocks = {"second": [one.at for one in samples], "CPU second": [one.cpu_s for one in samples]}
    for unit, times in clocks.items():
        print(f"  a {unit}: the farm {(rate := _steady_rate(times, done, total)):.1f}")
        for name, rates in pools.items():
            print(f"    a pool with {name} {rates[unit]:.1f}, ratio {rate / rates[unit]:.2f}")


def _pool_rates(world: type[World], agent: str | None, roads: list[Road]) -> dict[str, float]:
    drive, done = partial(_drive_here, world, Setup(agent=agent)), list(range(len(roads)))
    with multiprocessing.get_context("spawn").Pool(CORES, drive, (roads[0],)) as pool:
        ends = np.array([(time.time(), cpu_s) for cpu_s in pool.imap_unordered(drive, roads)])
    clocks = {"second": ends[:, 0], "CPU second": ends[:, 1].cumsum()}
    return {unit: _steady_rate(times.tolist(), done, len(roads)) for unit, times in clocks.items()}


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


_the: Callable[..., World] = cache(lambda world: world())


def _drive_here(world: type[World], setup: Setup, road: Road) -> float:
    """The CPU time of the same drive and verdict, with MetaDrive in this very process."""
    began = time.process_time()
    car = MetadriveCar(partial(call, _the(world)), road, setup)
    judge(road, setup, drive_in_steps(car, road, setup))
    return time.process_time() - began


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tests", type=int, default=1920)
    parser.add_argument("--agent")
    parser.add_argument("--memory-tests", type=int, default=1000)
    asked = parser.parse_args()
    if asked.tests:
        throughput(asked.tests, asked.agent)
    if asked.memory_tests:
        memory(asked.memory_tests)
