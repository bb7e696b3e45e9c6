"""One tool on one split: its calls, checked and scored."""

import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

import numpy as np

from farm.regression.case import CallFailed, Case, RegressionTool
from farm.regression.evaluation.entrants import Entrant, built_in_tool
from farm.regression.evaluation.metrics import Metrics, order_metrics, selection_metrics
from farm.regression.evaluation.splits import Split, SplitPlan

Answer = TypeVar("Answer")

TRACKS = ("select", "prioritize")


@dataclass(frozen=True)
class Call:
    """A tool's answer in one track. A call whose `status` is not `ok` has no metrics."""

    tool: str
    repetition: int
    track: str
    status: str = "ok"
    error: str | None = None
    initialize_s: float | None = None
    call_s: float | None = None
    ids: list[str] = field(default_factory=list)
    metrics: Metrics = field(default_factory=dict)


@dataclass(frozen=True)
class Evaluation:
    """Everything that a trial needs, wherever it runs. `simulator` is the one that made the labels."""

    source: str
    simulator: str
    cases: Sequence[Case]
    entrants: Sequence[Entrant]
    plan: SplitPlan
    splits: Sequence[Split]
    timeout_s: float

    def suite(self, split: Split) -> list[Case]:
        """The tests offered in a repetition, with their results."""
        return [self.cases[index] for index in split.suite]

    def trial(
        self, entrant: Entrant, split: Split, server: AbstractContextManager[RegressionTool] | None = None
    ) -> list[Call]:
        """One call for each track, whatever the tool does. A program's `server` is started here."""
        labelled = [_as_sent(self.cases[index], with_outcome=True) for index in split.train]
        calls = [Call(entrant.name, split.repetition, track) for track in TRACKS]
        try:
            with server or self._reach(entrant, split) as tool:
                _, seconds = self._timed(partial(tool.initialize, labelled))
                suite = self.suite(split)
                return [self._answered(replace(call, initialize_s=seconds), tool, suite) for call in calls]
        except CallFailed as failure:
            status = "crashed" if failure.status == "unsupported" else failure.status
            return [replace(call, status=status, error=str(failure)) for call in calls]

    def _reach(self, entrant: Entrant, split: Split) -> AbstractContextManager[RegressionTool]:
        if entrant.is_remote:
            from farm.regression.wire.client import RemoteTool

            return closing(RemoteTool(entrant.target, self.timeout_s))
        # The last word sets the tool's random numbers apart from those that drew the split.
        return nullcontext(built_in_tool(entrant.target, [self.plan.seed, split.repetition, 1]))

    def _answered(self, call: Call, tool: RegressionTool, suite: list[Case]) -> Call:
        selecting, by_id = call.track == "select", {case.id: case for case in suite}
        try:
            offered = [_as_sent(case) for case in suite]
            ids, call_s = self._timed(partial(tool.select if selecting else tool.prioritize, offered))
            call = replace(call, ids=ids, call_s=call_s)
            _check_ids(ids, list(by_id), complete=not selecting)
        except CallFailed as failure:
            return replace(call, status=failure.status, error=str(failure))
        if selecting:
            return replace(call, metrics=selection_metrics(suite, ids))
        return replace(call, metrics=order_metrics([by_id[test_id] for test_id in ids]))

    def _timed(self, ask: Callable[[], Answer]) -> tuple[Answer, float]:
        start = time.perf_counter()
        try:
            answer = ask()
        except CallFailed:
            raise
        except Exception as error:  # A built-in tool's fault is a result, as a server's is.
            raise CallFailed("crashed", f"{type(error).__name__}: {error}") from error
        elapsed_s = time.perf_counter() - start
        if elapsed_s > self.timeout_s:
            raise CallFailed("timeout", f"No answer within {self.timeout_s:g} s.")
        return answer, elapsed_s


def _as_sent(case: Case, with_outcome: bool = False) -> Case:
    """A built-in tool sees what the wire carries: single precision, and no duration or run."""
    with np.errstate(over="ignore"):
        points = case.points.astype(np.float32).astype(np.float64)
    return Case(case.id, points, case.failed if with_outcome else None)


def _check_ids(ids: list[str], offered: list[str], complete: bool) -> None:
    known, seen = set(offered), set[str]()
    for test_id in ids:
        if test_id not in known:
            raise CallFailed("unknown_ids", f"The id {test_id!r:.100} was not offered.")
        if test_id in seen:
            raise CallFailed("repeated_ids", f"The id {test_id!r:.100} came back more than once.")
        seen.add(test_id)
    if complete and (missing := [test_id for test_id in offered if test_id not in seen]):
        raise CallFailed("missing_ids", f"{len(missing)} did not come back, such as {missing[0]!r:.100}.")
