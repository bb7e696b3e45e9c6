"""One run of a generator in this process, reduced to the report's measures."""

import os
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from farm.driving.analysis.measures.coverage import coverage
from farm.driving.analysis.measures.distinct import originals
from farm.driving.campaign.tool import Tool
from farm.driving.generators.dry_run.rehearsal import rehearse
from farm.driving.generators.launch import launch
from farm.driving.generators.run import Result, Run
from farm.driving.oracle.records import TestRecord
from farm.driving.scenario.roads.points import unpack_points
from farm.driving.scenario.roads.sparseness import sparseness
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.spec import SimulatorSpec


@dataclass(frozen=True)
class MeasuredRun:
    """A run's figures. `failures` holds the road of each distinct failure, for `robust` to be counted."""

    tests: int
    invalid: int
    errors: int
    repeated: int
    obes: int
    distinct: int
    coverage: int
    sparseness: float
    first_failure: int | None
    generation_ms: float
    simulator: str | None
    failures: list[list[list[float]]]
    robust: int | None = None


def measure(tool: Tool, setup: Setup, seed: int, simulator: SimulatorSpec) -> MeasuredRun:
    """Run a tool to the end of its budget.

    `generation_ms` is processor time per test outside `execute`. For a tool with its own Python it takes in
    that process, from its start, and the programs that it runs.
    """
    generation_s = 0.0

    def timed(run: Any) -> None:
        nonlocal generation_s

        def execute_many(roads: Iterable[Any]) -> list[Result]:
            nonlocal generation_s
            roads = list(roads)
            generation_s += _processor_s()
            try:
                return Run.execute_many(run, roads)
            finally:
                generation_s -= _processor_s()

        run.execute_many = execute_many
        run.validate([])  # Loads Numba, which is the farm's time.
        generation_s -= _processor_s()
        try:
            launch(tool, run)
        finally:
            generation_s += _processor_s()

    tests = rehearse(timed, setup, seed, simulator)
    return figures_of(tests, generation_s)


def figures_of(tests: Sequence[TestRecord], generation_s: float) -> MeasuredRun:
    """What the report would say of these tests."""
    failed = [test for test in tests if test.finding.outcome == "fail"]
    with_obe = [test for test in failed if test.finding.obe]
    obes = [test.finding.obe for test in with_obe if test.finding.obe]
    firsts = originals(obes, [unpack_points(test.road_points) for test in with_obe])
    found_again = {test.number for place, test in enumerate(with_obe) if firsts[place] != place}
    return MeasuredRun(
        tests=len(tests),
        invalid=sum(test.finding.outcome == "invalid" for test in tests),
        errors=sum(test.finding.outcome == "error" for test in tests),
        repeated=len(tests) - len({test.road_points for test in tests}),
        obes=len(obes),
        distinct=len(set(firsts)),
        coverage=coverage(obes[first] for first in set(firsts)),
        sparseness=sparseness([unpack_points(obe.segment) for obe in obes]),
        first_failure=failed[0].number if failed else None,
        generation_ms=1000 * generation_s / max(len(tests), 1),
        simulator=next(filter(None, (test.finding.simulator_version for test in tests)), None),
        failures=[unpack_points(t.road_points).tolist() for t in failed if t.number not in found_again],
    )


def _processor_s() -> float:
    """This process's time, and that of its children that have ended."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system
