"""The share of random roads that fail on each named profile: `python -m benchmarks.profiles`."""

import numpy as np

from farm.driving.generators.dry_run.rehearsal import rehearse
from farm.driving.oracle.judge import judge
from farm.driving.scenario.roads.points import unpack_points
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.builtin.named import GRAPH_OF, described
from farm.driving.simulators.builtin.simulator import BuiltinSimulator
from farm.driving.simulators.builtin.spec import BuiltinSpec
from farm_generators.random_roads import search

ROADS, SEED = 2000, 39
TOLERANCES = (0.33, 0.5, 0.85, 0.95)


def random_roads(count: int, seed: int) -> list[Road]:
    """The valid roads among the first that the generator `random` submits."""
    records = rehearse(search, Setup.model_validate({"budget": f"{count} tests"}), seed, BuiltinSpec())
    valid = (record for record in records if record.finding.outcome != "invalid")
    return [Road.from_points(unpack_points(record.road_points)) for record in valid]


def main() -> None:
    """Print a row for each profile and aggression."""
    roads = random_roads(ROADS, SEED)
    print(f"Built-in simulator, {len(roads)} roads at 70 km/h; failing at the tolerances {TOLERANCES}")
    for name in GRAPH_OF:
        simulator = BuiltinSimulator(name)
        for aggression in (0.7, 1.0):
            setup = Setup(aggression=aggression, oob_tolerance=1)
            peaks = np.array([judge(road, setup, simulator.drive(road, setup)).max_oob for road in roads])
            shares = "".join(f"{(peaks > tolerance).mean():8.2%}" for tolerance in TOLERANCES)
            print(f"{shares}  aggression {aggression}, {described(name)}")


if __name__ == "__main__":
    main()
