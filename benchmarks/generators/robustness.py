"""Counts robust failures as `farm verify --perturb 10` and the report do, with fewer drives."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from farm.driving.analysis.measures.robustness import ROBUST_FROM
from farm.driving.failures.verify.perturbing import perturbed
from farm.driving.scenario.roads.points import Points
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.runner import SimulatorRunner
from farm.driving.simulators.spec import SimulatorSpec

COPIES = 10


def count_robust(failures: Iterable[list[list[float]]], setup: Setup, simulator: SimulatorSpec) -> int:
    """How many of these roads fail again on at least half of their perturbed copies."""
    runner = SimulatorRunner(simulator)

    def outcome_of(copy: Points) -> str:
        return runner.test(Road.from_points(copy, setup.lane_width_m), setup).outcome

    try:
        return sum(holds_up(perturbed(np.array(road), setup, COPIES), outcome_of) for road in failures)
    finally:
        runner.close()


def holds_up(copies: Sequence[Any], outcome_of: Callable[[Points], str]) -> bool:
    """Whether enough copies fail, of those with a verdict. Stops once the rest can't change the answer."""
    failed = passed = 0
    for driven, copy in enumerate(copies, 1):
        outcome, left = outcome_of(copy), len(copies) - driven
        failed += outcome == "fail"
        passed += outcome == "pass"
        needed = ROBUST_FROM * (failed + passed + left)
        if failed >= needed or failed + left < needed:
            return failed > 0 and failed >= needed
    return False
