"""How far `farm minimize` shrinks failures.

Run as `python -m benchmarks.minimize [--simulator KIND] [--source GENERATOR] [--count N]`. It drives in this
process, and checks each shrunk road with one more drive.
"""

import argparse
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import islice

import numpy as np

from benchmarks.drivers import recorded_roads
from farm import Road, Setup
from farm.driving.campaign.tool import Tool
from farm.driving.failures.minimize.shrinker import Seen, Shrinker, Symptom
from farm.driving.generators.dry_run.rehearsal import rehearse
from farm.driving.generators.launch import launch
from farm.driving.oracle.trace import unpack
from farm.driving.scenario.roads.points import unpack_points
from farm.driving.simulators.registry import parse_simulator
from farm.driving.simulators.runner import SimulatorRunner

SETUP = Setup(budget="300 tests")


def roads_of(source: str) -> Iterator[Road]:
    """The recorded roads, or those that run after run of a generator finds on the built-in simulator."""
    if source == "recorded":
        yield from recorded_roads(10_000)
        return
    for seed in range(1, 100):
        records = rehearse(partial(launch, Tool(generator=source)), SETUP, seed)
        yield from (Road.from_points(unpack_points(one.road_points)) for one in records if one.finding.obe)


def drive(runner: SimulatorRunner, road: Road) -> Seen:
    """Only an OBE is a symptom here."""
    finding = runner.test(road, SETUP)
    obe = finding.obe
    return Seen(obe and Symptom(obe.side, obe.x, obe.y), unpack(finding.trace) if finding.trace else None)


def main(simulator: str, source: str, count: int, skip: int = 0) -> None:
    """Print a line for each of up to `count` failures, and the share of its length that the median keeps."""
    kept = []
    with closing(SimulatorRunner(parse_simulator(simulator))) as runner:
        failures = ((road, symptom) for road in roads_of(source) if (symptom := drive(runner, road).symptom))
        for road, symptom in islice(failures, skip, skip + count):
            shrinker = Shrinker(road.points, symptom, SETUP)
            steps = shrinker.steps()
            with suppress(StopIteration):
                points = next(steps)
                while True:
                    points = steps.send(drive(runner, Road.from_points(points)))
            best = shrinker.best
            kept.append(best.length_m / road.length_m)
            again = "fails alike" if symptom.matches(drive(runner, best).symptom) else "DOES NOT fail alike"
            print(f"{kept[-1]:.2f} of {road.length_m:.0f} m, {shrinker.drives} drives, {again}", flush=True)
    halved = sum(share <= 0.5 for share in kept)
    print(f"{len(kept)} failures ({source}) on {simulator}: median {np.median(kept):.2f}, {halved} halved")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulator", default="builtin")
    parser.add_argument("--source", default="recorded")
    parser.add_argument("--count", type=int, default=60)
    parser.add_argument("--skip", type=int, default=0)
    main(**vars(parser.parse_args()))
