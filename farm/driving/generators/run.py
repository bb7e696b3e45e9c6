"""What a generator is given, and what it gets back, in whichever Python it runs.

So this keeps to the standard library of Python 3.6, and leaves the rest to `arrays`.
"""

import json
import threading
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable, Dict, Iterable, List, NamedTuple, Optional, Sequence, Tuple

from farm.core.errors import BudgetExhausted, InputError
from farm.driving.generators.recorded import Recorded
from farm.driving.generators.stopwatch import Stopwatch

if TYPE_CHECKING:
    from typing import Final, Protocol

    from numpy.random import Generator

    from farm.driving.oracle.records import FailureKind, Finding, Outcome
    from farm.driving.oracle.trace import Trace
    from farm.driving.scenario.roads.points import Points
    from farm.driving.scenario.roads.validity import Validity
    from farm.driving.scenario.setup import Setup
    from farm.driving.scenario.space import Space
else:
    Protocol = object

# A generator sees this many of a finding's fields, in a `Result`.
RESULT_FIELDS: "Final" = 11

_HOMES = {
    "Validity": "scenario.roads.validity",
    "pack_points": "scenario.roads.points",
    "pack_test": "generators.submitting",
    "rejection": "scheduling.rejection",
    "space_of": "formats.spaces",
    "unpack_points": "scenario.roads.points",
    "unpack": "oracle.trace",
    "validate": "scenario.roads.validity",
}


class Reply(NamedTuple):
    """The findings on submitted roads, in order. Fewer than roads means that the budget ended.

    `indices` are theirs in the run, if they don't simply follow the last reply's.
    """

    answers: List["Finding"]
    remaining: float
    indices: Sequence[int] = ()


class Link(Protocol):
    """A run's way to the scheduler."""

    def submit(self, roads: List[Optional[bytes]], generation_s: float) -> Reply:
        """Have packed roads tested. `generation_s` is the clock time spent since the last reply."""
        ...


class _Arrays:
    """The functions that need the farm's libraries, imported on first use. A guest sets its own."""

    def __getattr__(self, name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(name)
        function = vars(self)[name] = getattr(import_module(f"farm.driving.{_HOMES[name]}"), name)
        return function


arrays: Any = _Arrays()


class Result:
    """One test's result. `index` is its place in the run, from 1.

    Figures are None where nothing was driven, and the last four without other road users.
    """

    outcome: "Outcome"
    reason: str
    max_oob: Optional[float]
    min_oob_distance: Optional[float]
    duration_s: float
    failure: Optional["FailureKind"]
    avoidable: Optional[bool]
    min_gap_m: Optional[float]
    min_ttc_s: Optional[float]
    impact_kmh: Optional[float]

    def __init__(self, finding: Sequence[Any], packed_test: Optional[bytes] = None, index: int = 0) -> None:
        self.index = index
        self._packed_points = packed_test or b""
        self._fields = tuple(finding[:RESULT_FIELDS])
        self.outcome, self.reason, self.max_oob, self.min_oob_distance, self.duration_s = finding[:5]
        self._packed_trace: Optional[bytes] = finding[5]
        self.failure, self.avoidable, self.min_gap_m, self.min_ttc_s, self.impact_kmh = self._fields[6:]
        self._trace: Optional[Trace] = None

    @property
    def parameters(self) -> Dict[str, Any]:
        """The value of each of the family's parameters. Each is an attribute too."""
        return json.loads(self._packed_points).get("parameters", {}) if len(self._packed_points) % 2 else {}

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self.parameters:
            raise AttributeError(f"A result has no attribute {name!r}.")
        return self.parameters[name]

    @property
    def trace(self) -> Optional["Trace"]:
        """The drive up to its verdict."""
        if self._trace is None and self._packed_trace is not None:
            self._trace = arrays.unpack(self._packed_trace)
        return self._trace

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and self._fields == other._fields

    def __hash__(self) -> int:
        return hash(self._fields)

    def __repr__(self) -> str:
        shown = (f"{name}={getattr(self, name)!r}" for name in Result.__annotations__)
        return f"Result({', '.join(shown)})"


class PastTest(Result):
    """An entry of `Run.history`: a result with its road."""

    @property
    def road_points(self) -> "Points":
        """The road as it was submitted."""
        return arrays.unpack_points(self._packed_points)


class Shared:
    """An object whose copy is itself, because libraries such as pymoo copy whatever holds the run."""

    def __deepcopy__(self, memo: Dict[int, Any]) -> Any:
        return self

    def __copy__(self) -> Any:
        return self


class Run(Shared):
    """One tool under one setup for one repetition. The farm makes it; a generator only uses it."""

    def __init__(
        self,
        setup: "Setup",
        seed: int,
        link: Link,
        make_dir: Callable[[], Path],
        stopwatch: Optional[Stopwatch] = None,
        read_history: Callable[[], Iterable[Tuple[bytes, "Finding"]]] = list,
        keep: Optional[Callable[[int, Dict[str, Any]], None]] = None,
    ) -> None:
        self.setup = setup
        self.seed = seed
        self._link = link
        self._make_dir = make_dir
        self._read_history = read_history
        self._keep = keep or Recorded().add
        self._last_index = 0
        self._remaining = setup.budget.amount
        self._stopwatch = stopwatch or Stopwatch()
        self._lock = threading.Lock()
        self._rng: Optional[Generator] = None
        self._dir: Optional[Path] = None
        self._history: Optional[List[PastTest]] = None
        self._has_validated = False
        self._space: Optional[Space] = None

    @property
    def rng(self) -> "Generator":
        """A NumPy generator made from the seed. Only the tools that ask for it need NumPy."""
        if self._rng is None:
            self._rng = import_module("numpy.random").default_rng(self.seed)
        return self._rng

    @property
    def dir(self) -> Path:
        """A folder for the run's own files, kept with the results."""
        if self._dir is None:
            self._dir = self._make_dir()
        return self._dir

    @property
    def space(self) -> Optional["Space"]:
        """The parameters that vary, if the setup names a `scenario`; else None."""
        if self._space is None and self.setup.scenario:
            self._space = arrays.space_of(self.setup)
        return self._space

    @property
    def history(self) -> List[PastTest]:
        """The tests that the run had stored before it was restarted, in order. Empty on a first start."""
        if self._history is None:
            with self._lock, self._stopwatch.paused():
                stored = enumerate(self._read_history(), 1)
                self._history = [PastTest(finding, test, index) for index, (test, finding) in stored]
        return self._history

    @property
    def remaining(self) -> float:
        """What is left of the budget: a whole number of tests, or seconds."""
        kind = self.setup.budget.kind
        if kind == "wall":
            return max(0.0, self._remaining - self._stopwatch.elapsed_s)
        return int(self._remaining) if kind == "tests" else self._remaining

    def validate(self, points: Any) -> "Validity":
        """Check a test here and now, free of charge."""
        if not self._has_validated:
            # Numba loads only in the runs that need it, and its start-up is the farm's time, not the tool's.
            with self._stopwatch.paused():
                arrays.validate([(10, 10), (40, 40)], 200, 4.0)
            self._has_validated = True
        if self._is_bare(points):
            return arrays.validate(points, self.setup.map_size, self.setup.lane_width_m)
        reason = arrays.rejection(self._pack(points), self.setup)
        return arrays.Validity(valid=not reason, reason=reason, road=None)

    def execute(self, points: Any) -> Result:
        """Test a road of (x, y) pairs, a `Scenario`, or a mapping of parameters.

        Raises `BudgetExhausted` if it no longer fits.
        """
        return self.execute_many([points])[0]

    def execute_many(self, roads: Iterable[Any]) -> List[Result]:
        """Test roads in parallel. If not all fit, `BudgetExhausted` has the `results` of those that do."""
        packed = [self._pack(test) for test in roads]
        if not packed:
            return []
        with self._lock, self._stopwatch.paused():
            answers, self._remaining, indices = self._link.submit(packed, self._stopwatch.lap())
            indices = indices or range(self._last_index + 1, self._last_index + 1 + len(answers))
            self._last_index = max(self._last_index, *indices[-1:], 0)
        results = list(map(Result, answers, packed, indices))
        if len(results) < len(packed):
            ending = BudgetExhausted("The run's budget is spent.")
            ending.results = results
            raise ending
        return results

    def record(self, result: Result, **values: Any) -> None:
        """Attach numbers or short texts to a test, such as its fitness.

        They become columns of `Results.tests`.
        """
        if not isinstance(result, Result):
            raise InputError(
                "run.record takes a result of run.execute, as in run.record(result, fitness=0.3)."
            )
        plain = {
            name: value.item() if getattr(value, "size", None) == 1 else value
            for name, value in values.items()
        }
        self._keep(result.index, plain)

    def _is_bare(self, test: Any) -> bool:
        return not (self.setup.scenario or isinstance(test, dict) or hasattr(test, "others"))

    def _pack(self, test: Any) -> Optional[bytes]:
        return (
            arrays.pack_points(test)
            if self._is_bare(test)
            else arrays.pack_test(test, self.setup, self.space)
        )


def start_up_is_over(run: Run) -> None:
    """Call once the generator's code is loaded: its generation time counts from here."""
    run._stopwatch.begin()
