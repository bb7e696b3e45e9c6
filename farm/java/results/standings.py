"""The competition's ranking: runs are averaged in each cell of class and budget, and cells are summed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import Any

from farm.engine.statistics import Scores
from farm.engine.verdict import Verdict, verdict
from farm.java.results.folder import JavaFolder, Run
from farm.java.score import kill_ratio, ratio

MEASURES: dict[str, Callable[[Run], float]] = {
    "line_coverage": lambda run: ratio(run["lines_covered"], run["lines"]),
    "branch_coverage": lambda run: ratio(run["branches_covered"], run["branches"]),
    "kill_ratio": kill_ratio,
    "score": lambda run: run["score"],
}


class Standings:
    """Tools by name, over the cells that all can be compared on.

    A cell in which some tool has no finished run is `left_out` for every tool, since that is no fault of
    the tool. With `absent_is_zero`, as in the competition, a tool that has no record at all there scores 0.
    Its coverage and kills are still those of the cells in which it ran.
    """

    def __init__(self, runs: Sequence[Run], absent_is_zero: Iterable[tuple[str, str]] = ()) -> None:
        self.runs: dict[str, dict[str, list[Run]]] = defaultdict(lambda: defaultdict(list))
        for run in runs:
            self.runs[run["tool"]][run["setup"]].append(run)
        self.zeros = {(tool, cell) for tool, cell in absent_is_zero if tool in self.runs}
        cells = dict.fromkeys(run["setup"] for run in runs)
        self.cells = [
            cell
            for cell in cells
            if all(cell in own or (tool, cell) in self.zeros for tool, own in self.runs.items())
        ]
        self.left_out = sorted(cells.keys() - set(self.cells))

    @classmethod
    def of(cls, folder: JavaFolder) -> "Standings":
        """A folder's standings. A run that crashed scores 0, or a tool could rid itself of its worst."""
        if "imported" not in folder.manifest:
            return cls([*folder.scored, *folder.crashed()])
        recorded = {(key.tool, key.setup) for key in folder.runs()}
        every = {(tool, cell) for tool in folder.campaign.tools for _, cell in recorded}
        return cls(folder.scored, every - recorded)

    def scores(self, test: str | None = None) -> Scores:
        """Each tool's mean score in each cell. Classes differ more than tools do, so the test pairs them."""
        values = {
            tool: {number: mean_of(own.get(cell, []), "score") for number, cell in enumerate(self.cells)}
            for tool, own in self.runs.items()
        }
        return Scores(values, test=test or "wilcoxon", blocks="cells of class and budget")

    def places(self) -> Scores:
        """Each tool's rank in each cell, with ties averaged."""
        values = self.scores().values
        ranks = {
            tool: {
                cell: 0.5
                + sum((other[cell] > score) + (other[cell] == score) / 2 for other in values.values())
                for cell, score in own.items()
            }
            for tool, own in values.items()
        }
        return Scores(ranks, higher_is_better=False)

    def verdict(self, test: str | None = None) -> Verdict:
        """Who has the best mean rank, and whether its scores are better by more than chance."""
        return verdict(self.scores(test), "mean rank", self.places())

    def leaderboard(self) -> list[dict[str, Any]]:
        """Each tool's rank, total score, mean rank and mean ratios, the best mean rank first."""
        scores, places, lines = self.scores(), self.places(), list[dict[str, Any]]()
        for tool, rank in places.ranks().items() if self.cells else ():
            ran = [self.runs[tool][cell] for cell in self.cells if cell in self.runs[tool]]
            lines.append(
                {
                    "tool": tool,
                    "rank": rank,
                    "score": sum(scores.sample(tool)),
                    "mean_rank": places.mean(tool),
                }
                | {
                    measure: fmean(mean_of(runs, measure) for runs in ran) if ran else None
                    for measure in MEASURES
                    if measure != "score"
                }
                | {"runs": sum(map(len, ran))}
            )
        return sorted(lines, key=lambda line: (line["rank"], -line["score"]))

    def by_setup(self) -> list[dict[str, Any]]:
        """Each tool's means under each setup, over all the classes that it has runs for."""
        groups: dict[tuple[str, str], list[list[Run]]] = defaultdict(list)
        for tool, own in self.runs.items():
            for cell, runs in own.items():
                groups[tool, cell.partition("/")[0]].append(runs)
        return [
            {"tool": tool, "setup": setup, "budget_s": cells[0][0]["budget_s"]}
            | {"classes": len(cells), "runs": sum(map(len, cells))}
            | {measure: fmean(mean_of(runs, measure) for runs in cells) for measure in MEASURES}
            for (tool, setup), cells in groups.items()
        ]


def mean_of(runs: Sequence[Run], measure: str) -> float:
    """A measure's mean over runs, and 0 over none. It is rounded so that equal means tie."""
    return round(fmean(map(MEASURES[measure], runs)), 12) if runs else 0.0
