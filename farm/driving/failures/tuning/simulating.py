"""`farm.simulate`."""

import atexit
from typing import Any

from farm.driving.failures.tuning.bench import Bench, drive, lent
from farm.driving.generators.run import Result
from farm.driving.simulators.runner import SimulatorRunner
from farm.driving.simulators.spec import SimulatorSpec

# An optimiser calls again and again, and a simulator may take seconds to start.
_kept: list[tuple[SimulatorSpec, SimulatorRunner]] = []


def simulate(tests: Any, agent: Any = None, simulator: Any = None, **setup: Any) -> list[Result]:
    """Drive tests in this process, one after another, with no Ray and nothing stored.

    A test is a road, a `Scenario`, a family's parameters, a file or a results folder. `agent` is as in a
    campaign, or the function, class or object itself. The other keywords are those of a setup.
    """
    with lent(agent) as name:
        bench = Bench(tests, simulator, setup | ({"agent": name} if name else {}))
        if not _kept or _kept[0][0] != bench.spec:
            _close()
            _kept.append((bench.spec, SimulatorRunner(bench.spec)))
        return [drive(_kept[0][1], *test, index) for index, test in enumerate(bench.tests, 1)]


@atexit.register
def _close() -> None:
    while _kept:
        _kept.pop()[1].close()
