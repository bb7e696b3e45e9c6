"""How far `farm minimize` shrinks the failures of recorded roads.

Run as `python -m benchmarks.minimize [--simulator KIND] [--agent AGENT] [--count N]`. It drives in this
process, and checks each shrunk road with one more drive.
"""

import argparse
from contextlib import closing

import numpy as np

from benchmarks.drivers import recorded_roads
from farm import Setup
from farm.driving.checking.rehearsal import rehearse
from farm.driving.shrinking.generator import shrink_all
from farm.driving.shrinking.shrinker import MAX_DRIVES, Shrinker, Symptom
from farm.driving.simulators.registry import parse_simulator
from farm.driving.simulators.runner import SimulatorRunner


def main(simulator: str, agent: str | None, count: int) -> None:
    """Print the shares of their length that the first `count` failures keep."""
    setup, spec = Setup(agent=agent, budget=f"{count * MAX_DRIVES} tests"), parse_simulator(simulator)
    symptoms: dict[Shrinker, Symptom] = {}
    with closing(SimulatorRunner(spec)) as runner:
        for road in recorded_roads(100 * count):
            if len(symptoms) < count and (obe := runner.test(road, setup).obe):
                symptom = Symptom(obe.side, obe.x, obe.y)
                symptoms[Shrinker(road.points, symptom, setup)] = symptom
    rehearse(lambda run: shrink_all(run, list(symptoms)), setup, 0, spec)
    with closing(SimulatorRunner(spec)) as runner:
        again = [(runner.test(one.best, setup).obe, symptom) for one, symptom in symptoms.items()]
    same = sum(bool(obe and symptom.matches(Symptom(obe.side, obe.x, obe.y))) for obe, symptom in again)
    kept = np.array([one.best.length_m / one.original.length_m for one in symptoms])
    print(
        f"{len(kept)} failures of {agent or 'its own driver'} on {spec.label}; {same} fail alike when shrunk"
    )
    print(
        f"length kept: quartiles {np.percentile(kept, [25, 50, 75]).round(2)}; {(kept <= 0.5).sum()} halved"
    )
    print(f"median points: {np.median([len(one.best.points) for one in symptoms]):g}")
    print(f"most drives: {max(one.drives for one in symptoms)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulator", default="builtin")
    parser.add_argument("--agent")
    parser.add_argument("--count", type=int, default=60)
    main(**vars(parser.parse_args()))
