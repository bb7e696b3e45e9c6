"""How often each driver fails on recorded roads, by simulator and speed, and how far the simulators agree.

Run as `python -m benchmarks.drivers [--count N] [--roads FILE]`. No driver was trained on these roads.
"""

import argparse
from contextlib import closing
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.workloads import RECORDED
from farm import Road, Setup, read_roads
from farm.driving.scenario.roads.validity import validate
from farm.driving.simulators.registry import parse_simulator
from farm.driving.simulators.runner import SimulatorRunner

DRIVERS = ("dave2", "pure-pursuit", None)
SPEEDS_KMH = (30, 60)


def recorded_roads(count: int, path: Path = RECORDED) -> list[Road]:
    """A seeded sample of a file's valid roads."""
    entries = read_roads(str(path))
    shuffled = (entries[index] for index in np.random.default_rng(0).permutation(len(entries)))
    return [road for entry in shuffled if (road := validate(entry.points).road)][:count]


def main(count: int = 40, roads: Path = RECORDED) -> None:
    """Print a row for each driver and speed."""
    sample = recorded_roads(count, roads)
    print(f"Failures in {len(sample)} roads\n\n| driver | km/h | builtin | MetaDrive | both | same verdict |")
    print("| --- | --: | --: | --: | --: | --: |")
    builtin, metadrive = (SimulatorRunner(parse_simulator(kind)) for kind in ("builtin", "metadrive"))
    with closing(metadrive):
        for driver, speed in product(DRIVERS, SPEEDS_KMH):
            setup = Setup(agent=driver, speed_limit_kmh=speed)
            ours, theirs = (
                np.array([runner.test(road, setup).outcome != "pass" for road in sample])
                for runner in (builtin, metadrive)
            )
            counts = (
                f"{ours.sum()} | {theirs.sum()} | {(ours & theirs).sum()} | {(ours == theirs).mean():.0%}"
            )
            print(f"| {driver or 'its own'} | {speed} | {counts} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--roads", type=Path, default=RECORDED)
    main(**vars(parser.parse_args()))
