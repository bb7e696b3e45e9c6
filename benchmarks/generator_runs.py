"""One run of a built-in generator in this process, reduced to the report's measures."""

import time
from collections.abc import Iterable
from typing import Any

from farm.driving.checking.rehearsal import rehearse
from farm.driving.generator.run import Result, Run
from farm.driving.measures.coverage import coverage
from farm.driving.measures.distinct import count_distinct
from farm.driving.measures.sparseness import sparseness
from farm.driving.roads.points import unpack_points
from farm.driving.setup import Setup
from farm.driving.simulators.spec import SimulatorSpec
from farm.driving.user_code.installed import installed_generator


def measure(tool: str, setup: Setup, seed: int, simulator: SimulatorSpec) -> dict[str, Any]:
    """`generation_ms` is processor time per test outside `execute`; `batch` is roads per submission."""
    search = installed_generator(tool).load()
    batches: list[int] = []
    generation_s, since = 0.0, time.process_time()

    def timed(run: Any) -> None:
        def execute_many(roads: Iterable[Any]) -> list[Result]:
            nonlocal generation_s, since
            roads = list(roads)
            generation_s += time.process_time() - since
            batches.append(len(roads))
            results = Run.execute_many(run, roads)
            since = time.process_time()
            return results

        run.execute_many = execute_many
        search(run)

    tests = rehearse(timed, setup, seed, simulator)
    obes = [test.finding.obe for test in tests if test.finding.obe]
    return {
        "tool": tool,
        "tests": len(tests),
        "invalid": sum(test.finding.outcome == "invalid" for test in tests),
        "repeated": len(tests) - len({test.road_points for test in tests}),
        "obes": len(obes),
        "distinct": count_distinct(obes, [unpack_points(t.road_points) for t in tests if t.finding.obe]),
        "coverage": coverage(obes),
        "sparseness": sparseness([unpack_points(obe.segment) for obe in obes]),
        "generation_ms": 1000 * generation_s / max(len(tests), 1),
        "batch": sum(batches) / max(sum(map(bool, batches)), 1),
    }
