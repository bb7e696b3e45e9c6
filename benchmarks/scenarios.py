"""What a cut-in costs, beside a bare road and beside other programs.

Run as `python -m benchmarks.scenarios [FILE.py:FUNCTION ...]`. Each function is another program: it drives
the cut-in of the parameters that it is given, and returns the simulated seconds.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import farm
from farm.core.user_code.loading import load_object
from farm.driving.formats.spaces import space_of
from farm.driving.scenario.packing import Test
from farm.driving.scenario.roads.validity import validate
from farm.driving.scenario.rules import broken_rule
from farm.driving.simulators.builtin.spec import BuiltinSpec
from farm.driving.simulators.runner import SimulatorRunner

TESTS, ROUNDS = 200, 5
_RUNNER = SimulatorRunner(BuiltinSpec())


def _on_the_farm(setup: farm.Setup, test: Test) -> float:
    """Validated, driven and judged, with the careful driver's drive after a collision."""
    assert not broken_rule(test, setup)
    return _RUNNER.test(*_RUNNER.prepare(test, setup)).duration_s


def _on_highway_env(ego_kmh: float, other_kmh: float, gap_m: float, **_: float) -> float:
    """Its road and vehicles alone, without an environment's observations, at our 10 Hz."""
    from highway_env.road.road import Road, RoadNetwork
    from highway_env.vehicle.behavior import IDMVehicle
    from highway_env.vehicle.controller import ControlledVehicle

    road = Road(RoadNetwork.straight_road_network(2))
    car = IDMVehicle(road, [0, 4], speed=ego_kmh / 3.6, enable_lane_change=False)
    other = ControlledVehicle(road, [gap_m + 5, 0], speed=other_kmh / 3.6, target_lane_index=("0", "1", 1))
    road.vehicles, steps = [car, other], 0
    while steps < 130 and not car.crashed:
        road.act()
        road.step(0.1)
        steps += 1
    return steps / 10


def main(peers: list[str]) -> None:
    """Print the least CPU time of some rounds, in which the programs take turns."""
    rng, plain = np.random.default_rng(0), farm.Setup()
    space = space_of(farm.Setup(scenario="cut-in"))
    assert space
    scenarios = list(map(space.scenario, space.draw(rng, TESTS)))
    shapes = (farm.road_from_curvatures(rng.uniform(-0.015, 0.015, 16), 10) for _ in range(TESTS))
    roads = [road for shape in shapes if validate(road := farm.fit_into_map(shape, 200, 4))]
    work: dict[str, tuple[Callable[[Any], float], list[Any]]] = {
        "a bare road, own driver": (partial(_on_the_farm, plain), roads),
        **{
            f"a cut-in, {agent}": (partial(_on_the_farm, farm.Setup(agent=agent)), scenarios)
            for agent in ("idm", "careful-driver")
        },
    }
    for name, peer in {"highway-env": _on_highway_env, **{name: load_object(name) for name in peers}}.items():
        work[name] = (lambda one, peer=peer: peer(**one.parameters)), scenarios[:10]  # type: ignore[misc]
    least = dict.fromkeys(work, (np.inf, 0.0))
    for _ in range(ROUNDS):
        for name, (drive, tests) in work.items():
            started = time.process_time()
            seconds = sum(map(drive, tests))
            least[name] = min(
                least[name], ((time.process_time() - started) / len(tests), seconds / len(tests))
            )
    print("ms a test, its simulated seconds, and the cost of a simulated second beside the bare road's")
    first = np.divide(*next(iter(least.values())))
    for name, (cpu_s, driven_s) in least.items():
        print(f"{name:32} {1000 * cpu_s:8.2f} {driven_s:6.1f} {cpu_s / driven_s / first:7.2f}")


if __name__ == "__main__":
    main(sys.argv[1:])
