"""A contest scored: each run's measures, each tool's means, and the tools' order."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from farm.core.errors import InputError, suggest
from farm.driving.analysis.measures import scores
from farm.driving.analysis.measures.contests import Contest
from farm.driving.analysis.measures.coverage import DEFAULT_AXES, Axis, filled_cells
from farm.driving.analysis.measures.measures import COLLISIONS, ROBUST_FAILURES, Measure, built_in_measures
from farm.driving.analysis.measures.runs import StoredRun
from farm.engine.statistics import DEFAULT_TEST, Scores
from farm.engine.verdict import Verdict, verdict

MAX_COMPARED_TOOLS = 16
_ON_BARE_ROADS = ["coverage", "distinct_obes", "obes", "sparseness"]


@dataclass(frozen=True)
class Scoring:
    """How runs are scored. With `partial`, unfinished and cancelled runs count as far as they got.

    Without `rank_by`, each contest is ranked by its own first measure.
    """

    axes: Sequence[Axis] = DEFAULT_AXES
    own_measures: Sequence[Measure] = ()
    rank_by: str | None = None
    partial: bool = False
    test: str = DEFAULT_TEST

    def __post_init__(self) -> None:
        if len({axis.feature for axis in self.axes}) < len(self.axes):
            raise InputError("--axis: a feature is given twice.")
        taken = [measure.key for measure in built_in_measures(self.axes)]
        taken += [
            "tool",
            "setup",
            "simulator",
            "folders",
            "rank",
            "runs",
            "scored_runs",
            "pooled_coverage",
            "intervals",
        ]
        for measure in self.own_measures:
            if measure.source and measure.key.lower() in taken:
                raise InputError(f"--measure: the name '{measure.key}' is taken; rename the function.")
            taken.append(measure.key.lower())
        if self.rank_by and self.rank_by not in self.measures:
            hint = suggest(self.rank_by, [*self.measures, ROBUST_FAILURES.key])
            raise InputError(f"--rank-by {self.rank_by}: there is no such measure. {hint}")

    @cached_property
    def measures(self) -> dict[str, Measure]:
        """The built-in measures and the organizer's, by key."""
        asked = [ROBUST_FAILURES] if self.rank_by == ROBUST_FAILURES.key else []
        return {
            measure.key: measure for measure in (*built_in_measures(self.axes), *asked, *self.own_measures)
        }

    def counts(self, run: StoredRun) -> bool:
        """Whether a run enters the means. Left out, a crash would spare a tool its bad runs."""
        return run.is_over or (self.partial and len(run.test_rows) > 0)


class Standings:
    """A contest's tools, measured and ranked.

    `values` has every run's measures; `scored` has the runs that count, by tool, the best tool first.
    `main_keys` are the measures that get intervals, box plots and tests, starting with `rank_by`.
    """

    def __init__(self, contest: Contest, scoring: Scoring) -> None:
        self.contest = contest
        self.scoring = scoring
        usual = [*(one.key for one in COLLISIONS), "obes"] if contest.has_traffic else _ON_BARE_ROADS
        self.rank_by = scoring.rank_by or usual[0]
        self.main_keys = list(
            dict.fromkeys([self.rank_by, *usual, *(one.key for one in scoring.own_measures)])
        )
        self.scored = {tool: list(filter(scoring.counts, runs)) for tool, runs in contest.runs.items()}
        self.values = {run: self._measure(run) for run in contest.all_runs()}
        for run, score in scores.score_2022(self.scored, scores.axes_2022(scoring.axes)).items():
            self.values[run]["score_2022"] = score
        for run, score in scores.relative_coverage(self.scored, scores.axes_2023(scoring.axes)).items():
            self.values[run]["score_2023"] = score
        self.ranks = self.scores(self.rank_by).ranks()
        self.scored = {tool: self.scored[tool] for tool in self.ranks}

    def scores(self, key: str, tools: Iterable[str] | None = None) -> Scores:
        """A measure's value in each scored run of these tools, or of all."""
        values = {
            tool: {run.key.repetition: self.values[run][key] for run in self.scored[tool]}
            for tool in (self.scored if tools is None else tools)
        }
        return Scores(values, self.scoring.measures[key].higher_is_better, self.scoring.test)

    @cached_property
    def verdict(self) -> Verdict:
        """Who won among the leading tools, and how sure that is."""
        key, title = self.rank_by, self.scoring.measures[self.rank_by].title
        return verdict(
            self.scores(key, self.leading_tools),
            title[:1].lower() + title[1:] if title[1:2].islower() else title,
        )

    @property
    def leading_tools(self) -> list[str]:
        """The best tools, as many as are drawn and tested against each other."""
        return list(self.scored)[:MAX_COMPARED_TOOLS]

    def mean(self, tool: str, key: str) -> float:
        """The mean over the scored runs in which the measure is defined."""
        return self.scores(key, [tool]).mean(tool)

    def pooled_coverage(self, tool: str) -> int | None:
        """The cells that a tool's scored runs fill together."""
        if math.isnan(self.mean(tool, "coverage")):
            return None
        return len(
            filled_cells((obe for run in self.scored[tool] for obe in run.distinct_obes), self.scoring.axes)
        )

    def statuses(self, tool: str) -> Counter[str]:
        """How many of a tool's planned runs have each status."""
        return Counter(run.status for run in self.contest.runs[tool])

    def _measure(self, run: StoredRun) -> dict[str, float]:
        values = dict.fromkeys(self.scoring.measures, math.nan)
        if self.scoring.counts(run):
            values |= {key: measure.of(run) for key, measure in self.scoring.measures.items() if measure.of}
        return values
