"""The `executor` that an old-style class is given."""

import time
from typing import Any, Callable, Dict, List, Tuple

from farm.core.errors import BudgetExhausted
from farm.driving.generators.run import Run, Shared

from .clock import BUDGET_EXIT, Clock
from .road_tests import RoadTest, SimulationDataRecord, TestValidator, points_of
from .time_values import RemainingSeconds, TimeBudget, remaining_times

_COUNTERS = {"PASS": "test_passed", "FAIL": "test_failed", "ERROR": "test_in_error"}


class Stats:
    """The tool's own counters, named as in `generation_stats.csv`. The results don't depend on them."""

    def __init__(self) -> None:
        self.test_generated = self.test_valid = self.test_invalid = 0
        self.test_passed = self.test_failed = self.test_in_error = 0
        self.real_time_generation = self.real_time_execution = self.simulated_time_execution = 0.0


class Executor(Shared):
    """Runs an old-style tool's tests. `is_2021` picks the remaining time's type; each works as the other."""

    road_visualizer = None

    def __init__(self, run: Run, ask: Callable[..., Any], clock: Clock, is_2021: bool) -> None:
        self._run, self._ask = run, ask
        self._clock = clock
        self._is_2021 = is_2021
        self._answered_at = time.monotonic()
        self.map_size = run.setup.map_size
        self.oob_tolerance = run.setup.oob_tolerance
        self.time_budget = TimeBudget.of(clock)
        self.stats = Stats()

    def execute_test(self, the_test: Any) -> Tuple[str, str, List[SimulationDataRecord]]:
        """The outcome, its description and the records. Exits with 123 once the budget is spent."""
        self._clock.submitting()
        submitted_at = time.monotonic()
        try:
            result = self._run.execute(points_of(the_test))
        except BudgetExhausted:
            raise SystemExit(BUDGET_EXIT) from None
        outcome, description = result.outcome.upper(), result.reason
        trace = result._packed_trace if outcome in ("PASS", "FAIL") else None
        records = _records(self._ask("record_columns", trace)) if trace else []
        self._count(outcome, submitted_at, result.duration_s)
        if isinstance(the_test, RoadTest):
            the_test.set_validity(outcome != "INVALID", description if outcome == "INVALID" else "")
            the_test.test_outcome, the_test.description = outcome, description
            the_test.execution_data = records
            vars(the_test).pop("features", None)
        return outcome, description, records

    def validate_test(self, the_test: Any) -> Tuple[bool, str]:
        return TestValidator(self.map_size).validate_test(the_test)

    def get_remaining_time(self) -> Any:
        seconds = self._clock.look()
        return RemainingSeconds(seconds) if self._is_2021 else remaining_times(seconds)

    def is_over(self) -> bool:
        return self._clock.look() <= 0

    def get_stats(self) -> Stats:
        return self.stats

    def close(self) -> None:
        """Do nothing: the farm closes its simulators itself."""

    def _count(self, outcome: str, submitted_at: float, duration_s: float) -> None:
        stats, now = self.stats, time.monotonic()
        for counter in ["test_valid", _COUNTERS[outcome]] if outcome in _COUNTERS else ["test_invalid"]:
            setattr(stats, counter, getattr(stats, counter) + 1)
        stats.test_generated += 1
        stats.real_time_generation += submitted_at - self._answered_at
        stats.real_time_execution += now - submitted_at
        stats.simulated_time_execution += duration_s
        self._answered_at = now


def _records(columns: Dict[str, List[Any]]) -> List[SimulationDataRecord]:
    vectors = {name: map(tuple, columns[name]) for name in ("pos", "dir", "vel")}
    ordered = [vectors.get(name) or columns[name] for name in SimulationDataRecord._fields]
    return list(map(SimulationDataRecord._make, zip(*ordered)))
