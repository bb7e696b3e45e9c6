"""Brief runs of a tool that show its author whether it works."""

import sys
import threading
import traceback
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import Any

from farm.core.errors import FarmError
from farm.driving.campaign.tool import Tool
from farm.driving.generators.dry_run.rehearsal import rehearse
from farm.driving.generators.launch import launch
from farm.driving.oracle.records import TestRecord
from farm.driving.scenario.setup import Setup
from farm.engine.results.runs import RunStatus

_TICK_S = 0.2


@dataclass
class Check:
    """What a rehearsal showed. None stands for a question that it didn't reach."""

    tool: str
    status: RunStatus = "done"
    error: str | None = None
    outcomes: Counter[str] = field(default_factory=Counter)
    invalid_reasons: Counter[str] = field(default_factory=Counter)
    reproducible: bool | None = None
    first_difference: int | None = None
    depends_on_seed: bool | None = None

    def count(self, tests: Iterable[tuple[str, str]]) -> None:
        """Add tests, each as its outcome and reason."""
        for outcome, reason in tests:
            self.outcomes[outcome] += 1
            if outcome == "invalid":
                self.invalid_reasons[reason] += 1

    def as_json(self) -> dict[str, Any]:
        """The line that `farm check --json` prints."""
        tests, invalid = self.outcomes.total(), self.outcomes["invalid"]
        return {
            "tool": self.tool,
            "simulator": "builtin",
            "status": self.status,
            "error": self.error,
            "tests": tests,
            "failed": self.outcomes["fail"],
            "invalid": invalid,
            "invalid_share": invalid / tests if tests else None,
            "invalid_reasons": dict(self.invalid_reasons.most_common()),
            "reproducible": self.reproducible,
            "first_difference": self.first_difference,
            "depends_on_seed": self.depends_on_seed,
        }


class Checker:
    """Rehearses a tool in this process: twice with one seed, then with another."""

    def __init__(
        self, tool: Tool, setup: Setup, on_crash: Callable[[BaseException], None] | None = None
    ) -> None:
        self._tool = tool
        self._setup = setup
        self._on_crash = on_crash
        self._rehearsals: list[list[TestRecord]] = []
        self._check = Check(tool.generator)

    def run(self, seed: int) -> Check:
        """Make the three runs. The first crash ends them, and becomes the check's error."""
        check = self._check
        try:
            first = self._roads(seed)
            # A budget on the clock gives the two runs different lengths.
            pairs = zip if self._setup.budget.kind == "wall" else zip_longest
            numbered = enumerate(pairs(first, self._roads(seed)), start=1)
            check.first_difference = next((number for number, (a, b) in numbered if a != b), None)
            check.reproducible = check.first_difference is None
            if check.reproducible and first:
                check.depends_on_seed = any(a != b for a, b in pairs(first, self._roads(seed + 1)))
        except (Exception, SystemExit) as error:
            if self._on_crash:
                self._on_crash(error)
            return self._ended("crashed", _described(error))
        return self._ended("done", None)

    def _ended(self, status: RunStatus, error: str | None) -> Check:
        """The check so far, with the tests of its first rehearsal."""
        self._check.status, self._check.error = status, error
        records = [record for rehearsal in self._rehearsals[:1] for record in rehearsal]
        self._check.count((record.finding.outcome, record.finding.reason) for record in records)
        return self._check

    @contextmanager
    def watched(self, on_hang: Callable[[Check], None]) -> Iterator[None]:
        """Watch for a hang: call `on_hang` once a generation budget passes with no test and no debugger."""
        finished = threading.Event()
        threading.Thread(target=self._watch, args=(finished, on_hang), daemon=True).start()
        try:
            yield
        finally:
            finished.set()

    def _watch(self, finished: threading.Event, on_hang: Callable[[Check], None]) -> None:
        limit_s, seen, waited_s = self._setup.generation_budget, 0, 0.0
        while not finished.wait(_TICK_S):
            frame = sys._current_frames()[threading.main_thread().ident or 0]
            modules = {caller.f_globals.get("__name__") for caller, _ in traceback.walk_stack(frame)}
            progress = sum(1 + len(records) for records in self._rehearsals)
            if progress != seen or modules & {"bdb", "pdb"} or "pydevd" in sys.modules:
                seen, waited_s = progress, 0.0
            waited_s += _TICK_S
            if waited_s > limit_s:
                stack = _users_frames(traceback.extract_stack(frame)).rstrip()
                place = f" It was at:\n{stack}" if stack else ""
                on_hang(self._ended("timeout", f"No test for {limit_s:g} s (see --timeout).{place}"))
                return

    def _roads(self, seed: int) -> list[bytes]:
        records: list[TestRecord] = []
        self._rehearsals.append(records)
        try:
            rehearse(lambda run: launch(self._tool, run, in_place=True), self._setup, seed, records=records)
        except SystemExit as stop:
            if stop.code not in (None, 0):
                raise
        return [record.road_points for record in records]


def _users_frames(frames: Iterable[traceback.FrameSummary]) -> str:
    """A stack from the first frame that is not the farm's."""
    stack = list(frames)
    ours = Path(__file__).parents[3]
    launched = [index for index, frame in enumerate(stack) if frame.filename == launch.__code__.co_filename]
    del stack[: launched[0] if launched else 0]
    while stack and (Path(stack[0].filename).is_relative_to(ours) or "importlib" in stack[0].filename):
        del stack[0]
    return "".join(traceback.format_list(stack))


def _described(error: BaseException) -> str:
    if isinstance(error, FarmError) and error.__cause__ is not None:
        error = error.__cause__
    stack = _users_frames(traceback.extract_tb(error.__traceback__))
    if isinstance(error, FarmError) and not stack:
        return str(error)
    cause = "".join(traceback.format_exception_only(error)).rstrip()
    return f"Traceback (most recent call last):\n{stack}{cause}"
