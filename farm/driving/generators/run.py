"""What a generator is given, and what it gets back."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final, NamedTuple, Protocol

import numpy as np

from farm.core.errors import BudgetExhausted
from farm.driving.generators.stopwatch import Stopwatch
from farm.driving.oracle.records import Finding, Outcome
from farm.driving.oracle.trace import Trace, unpack
from farm.driving.scenario.roads.points import Points, pack_points, unpack_points
from farm.driving.scenario.setup import Setup

if TYPE_CHECKING:
    from farm.driving.scenario.roads.validity import Validity

# A generator sees this many of a finding's fields, in a `Result`.
RESULT_FIELDS: Final = 6


class Reply(NamedTuple):
    """The findings on submitted roads, in order. Fewer than roads means that the budget ended."""

    answers: list[Finding]
    remaining: float


class Link(Protocol):
    """A run's way to the scheduler."""

    def submit(self, roads: list[bytes | None], generation_s: float) -> Reply:
        """Have packed roads tested. `generation_s` is the clock time spent since the last reply."""
        ...


@dataclass(frozen=True)
class Result:
    """One test's result. The two OOB figures and the trace are None where nothing was driven."""

    outcome: Outcome
    reason: str
    max_oob: float | None
    min_oob_distance: float | None
    duration_s: float
    _packed_trace: bytes | None = field(default=None, repr=False)

    @cached_property
    def trace(self) -> Trace | None:
        """The drive up to its verdict."""
        return None if self._packed_trace is None else unpack(self._packed_trace)


@dataclass(frozen=True, eq=False)
class PastTest(Result):
    """An entry of `Run.history`: a result with its road."""

    _packed_points: bytes = field(default=b"", repr=False)

    @property
    def road_points(self) -> Points:
        """The road as it was submitted."""
        return unpack_points(self._packed_points)


class Run:
    """One tool under one setup for one repetition. The farm makes it; a generator only uses it."""

    def __init__(
        self,
        setup: Setup,
        seed: int,
        link: Link,
        make_dir: Callable[[], Path],
        stopwatch: Stopwatch | None = None,
        read_history: Callable[[], Iterable[tuple[bytes, Finding]]] = list,
    ) -> None:
        self.setup = setup
        self.seed = seed
        self.rng = np.random.default_rng(seed)
        self._link = link
        self._make_dir = make_dir
        self._read_history = read_history
        self._remaining = setup.budget.amount
        self._stopwatch = stopwatch or Stopwatch()
        self._lock = threading.Lock()

    @cached_property
    def dir(self) -> Path:
        """A folder for the run's own files, kept with the results."""
        return self._make_dir()

    @cached_property
    def history(self) -> list[PastTest]:
        """The tests that the run had stored before it was restarted, in order. Empty on a first start."""
        with self._lock, self._stopwatch.paused():
            return [PastTest(*finding[:RESULT_FIELDS], points) for points, finding in self._read_history()]

    @property
    def remaining(self) -> float:
        """What is left of the budget: a whole number of tests, or seconds."""
        kind = self.setup.budget.kind
        if kind == "wall":
            return max(0.0, self._remaining - self._stopwatch.elapsed_s)
        return int(self._remaining) if kind == "tests" else self._remaining

    def validate(self, points: Any) -> "Validity":
        """Check a road here and now, free of charge."""
        return self._validate(points, self.setup.map_size, self.setup.lane_width_m)

    @cached_property
    def _validate(self) -> Callable[..., "Validity"]:
        # Numba loads only in the runs that need it, and its start-up is the farm's time, not the tool's.
        with self._stopwatch.paused():
            from farm.driving.scenario.roads.validity import validate

            validate([(10, 10), (40, 40)])
        return validate

    def execute(self, points: Any) -> Result:
        """Test one road, given as (x, y) pairs. Raises `BudgetExhausted` if it no longer fits."""
        return self.execute_many([points])[0]

    def execute_many(self, roads: Iterable[Any]) -> list[Result]:
        """Test roads in parallel. If not all fit, stores those that do and raises `BudgetExhausted`."""
        packed = [pack_points(points) for points in roads]
        if not packed:
            return []
        with self._lock, self._stopwatch.paused():
            answers, self._remaining = self._link.submit(packed, self._stopwatch.lap())
        if len(answers) < len(packed):
            raise BudgetExhausted(f"The budget of {self.setup.budget} is spent.")
        return [Result(*finding[:RESULT_FIELDS]) for finding in answers]

    def __deepcopy__(self, memo: dict[int, Any]) -> "Run":
        # Libraries such as pymoo copy whatever holds the run; a copy must still be this run.
        return self

    def __copy__(self) -> "Run":
        return self


def start_up_is_over(run: Run) -> None:
    """Call once the generator's code is loaded: its generation time counts from here."""
    run._stopwatch.begin()
