"""Validating, driving and judging roads, as ratios to SciPy's bare spline call on the same roads.

Run as `python -m benchmarks.geometry [ROADS]`; the default is ../shared/data/recorded/roads.jsonl.
"""

import argparse
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from scipy.interpolate import splev, splprep

from benchmarks.workloads import RECORDED
from farm.driving.formats.experiments.simulated import simulate_entry
from farm.driving.formats.road_files.entry import RoadEntry
from farm.driving.formats.road_files.roads import read_roads
from farm.driving.oracle.judge import judge_and_cut
from farm.driving.scenario.roads.validity import validate
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.builtin.simulator import BuiltinSimulator
from farm.driving.simulators.builtin.spec import BuiltinSpec
from farm.driving.simulators.runner import SimulatorRunner

ROUNDS = 5


def main(path: Path = RECORDED) -> None:
    """Print the ratios for the roads of `path`, and the growth with length."""
    if path.exists():
        _against_scipy(path)
    else:
        print(f"{path} is absent, so there are no ratios to SciPy.", file=sys.stderr)
    _growth()


def _against_scipy(path: Path) -> None:
    setup, simulator = Setup.model_validate({}), BuiltinSimulator()
    runner = SimulatorRunner(BuiltinSpec())
    roads = [road for entry in read_roads(path) if (road := validate(entry.points).road)]
    lists = [road.points.tolist() for road in roads]
    # SciPy gets its arrays ready-made, while the farm starts from lists.
    arrays = [(road.points.T.copy(), np.linspace(0, 1, len(road.spine))) for road in roads]

    def scipy_spline(given: Any) -> object:
        return splev(given[1], splprep(given[0], s=0, k=min(3, given[0].shape[1] - 1))[0])

    def whole_test(points: Any) -> object:
        road = validate(points).road
        return road and judge_and_cut(road, setup, simulator.drive(road, setup))

    seconds = _seconds_each(
        {
            "SciPy splprep + splev": (scipy_spline, arrays),
            "interpolate + validate": (validate, lists),
            "drive": (lambda road: simulator.drive(road, setup), roads),
            "judge": (
                lambda pair: judge_and_cut(pair[0], setup, pair[1]),
                [(road, simulator.drive(road, setup)) for road in roads],
            ),
            "validate + drive + judge": (whole_test, lists),
            "a road in farm simulate": (
                lambda entry: simulate_entry(entry, setup, runner, "builtin"),
                [RoadEntry("", road.points) for road in roads],
            ),
        }
    )
    print(f"{len(roads)} valid roads of {path.name}")
    for name, cost in seconds.items():
        print(f"  {name:38}{cost * 1e6:8.0f} us {cost / next(iter(seconds.values())):6.2f} x SciPy")


def _growth() -> None:
    lengths, work = {}, {}
    for turns in (0.25, 1, 3, 8, 20):
        angles = np.linspace(0, 2 * np.pi * turns, min(500, int(60 * turns)))
        spiral = (120 + 18 * angles / (2 * np.pi)) * np.exp(1j * angles) + (500 + 500j)
        points = np.column_stack([spiral.real, spiral.imag]).tolist()
        _, reason, road = validate(points, 1000)
        if road is None:
            raise SystemExit(f"The spiral of {turns} turns is invalid: {reason}")
        lengths[str(turns)] = road.length_m
        work[str(turns)] = (lambda given: validate(given, 1000), [points] * 10)
    print("validating spirals on the 1,000 m map")
    per_metre = {name: cost / lengths[name] for name, cost in _seconds_each(work).items()}
    for name, cost in per_metre.items():
        ratio = cost / next(iter(per_metre.values()))
        print(f"  {lengths[name]:8,.0f} m {cost * 1e9:6.0f} ns a metre {ratio:6.2f} x the shortest")


def _seconds_each(work: dict[str, Any]) -> dict[str, float]:
    """Processor time per item in the best round. The rounds interleave, so that noise hits all alike."""
    best = dict.fromkeys(work, np.inf)
    for _ in range(ROUNDS):
        for name, (function, items) in work.items():
            start = time.process_time()
            for item in items:
                function(item)
            best[name] = min(best[name], (time.process_time() - start) / len(items))
    return best


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("roads", nargs="?", type=Path, default=RECORDED)
    main(parser.parse_args().roads)
