"""One track's calls as each tool's figures."""

import math
from collections.abc import Sequence

from farm.engine.statistics import DEFAULT_TEST, Scores
from farm.regression.evaluation.metrics import ORDER_METRICS, SELECTION_METRICS
from farm.regression.evaluation.trial import Call

TIMES = ("initialize_s", "call_s")
MEASURES = {"prioritize": (*ORDER_METRICS, *TIMES), "select": (*SELECTION_METRICS, *TIMES)}
RANKED_BY = {"prioritize": "auc", "select": "f1"}

# A failed call scores 0 on these: left out, it would reward a tool for failing on the hard suites.
SCORES = frozenset({"auc", "apfd", "apfdc_textbook", "apfdc_competition", "precision", "recall", "f1"})


class Standings:
    """A track's tools, scored. `calls` has those of each that entered, and `absent` names the others."""

    def __init__(self, calls: Sequence[Call], track: str, test: str = DEFAULT_TEST) -> None:
        self.track, self._test = track, test
        by_tool: dict[str, list[Call]] = {}
        for call in calls:
            if call.track == track:
                by_tool.setdefault(call.tool, []).append(call)
        self.absent = [tool for tool, own in by_tool.items() if _is_absent(own)]
        self.calls = {tool: own for tool, own in by_tool.items() if tool not in self.absent}

    def failures(self, tool: str) -> list[Call]:
        """The tool's failed calls."""
        return [call for call in self.calls[tool] if call.status != "ok"]

    def scores(self, measure: str) -> Scores:
        """Each tool's value in each repetition, NaN where the measure is undefined."""
        answered = {
            (call.tool, call.repetition): value
            for calls in self.calls.values()
            for call in calls
            if (value := getattr(call, measure) if measure in TIMES else call.metrics.get(measure))
            is not None
        }
        # Where even an answer has no value, as in a suite without failures, failing loses nothing.
        succeeded = {call.repetition for own in self.calls.values() for call in own if call.status == "ok"}
        undefined = succeeded - {repetition for _, repetition in answered}
        is_scored = measure in SCORES and bool(answered)

        def value_of(call: Call) -> float:
            if call.status == "ok":
                return answered.get((call.tool, call.repetition), math.nan)
            return 0.0 if is_scored and call.repetition not in undefined else math.nan

        return Scores(
            {tool: {call.repetition: value_of(call) for call in own} for tool, own in self.calls.items()},
            test=self._test,
        )

    def ranks(self) -> dict[str, int | None]:
        """Each tool's rank by the track's main measure, the best first."""
        return self.scores(RANKED_BY[self.track]).ranks()

    def summary(self) -> list[dict[str, object]]:
        """A line for each tool: its calls, its failed calls and each measure's mean."""
        scores = {measure: self.scores(measure) for measure in MEASURES[self.track]}
        return [
            {"tool": tool, "track": self.track, "calls": len(calls), "failed": len(self.failures(tool))}
            | {measure: one.mean(tool) if one.sample(tool) else None for measure, one in scores.items()}
            for tool, calls in self.calls.items()
        ]


def _is_absent(calls: list[Call]) -> bool:
    statuses = {call.status for call in calls}
    return "unsupported" in statuses and "ok" not in statuses
