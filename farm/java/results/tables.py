"""The standings as tables, for the page and the terminal."""

from collections.abc import Mapping, Sequence

from farm.engine.report.table import Column, Table, Value
from farm.java.results.folder import Run
from farm.java.results.gaps import Gaps
from farm.java.results.standings import Standings, mean_of

RATIOS = {
    "line_coverage": Column("Lines", "share"),
    "branch_coverage": Column("Branches", "share"),
    "kill_ratio": Column("Mutants killed", "share"),
}
_TOOL = Column("Tool", "tool")
_MEAN_SCORE = Column("Mean score", "bar", 2)


def leaderboard(standings: Standings) -> Table:
    """The tools in the competition's order."""
    columns = {
        "rank": Column("Rank"),
        "tool": _TOOL,
        "score": Column("Score", "bar", 2),
        "mean_rank": Column("Mean rank", digits=2),
        **RATIOS,
        "runs": Column("Runs"),
    }
    caption = (
        "A run scores lines + 2 × branches + 4 × mutants killed, 7 at most, less for overrunning and for "
        "uncompilable and broken tests. Runs are averaged for each class and budget; the score sums those "
        "averages, and the mean rank (1 is best) orders the tools."
    )
    return _table("leaderboard", "Leaderboard", columns, standings.leaderboard(), caption)


def by_budget(standings: Standings) -> Table:
    """Each tool's means under each setup."""
    columns = {
        "tool": _TOOL,
        "setup": Column("Setup", "text"),
        "score": _MEAN_SCORE,
        **RATIOS,
        "budget_s": Column("Budget (s)", digits=0),
        "classes": Column("Classes"),
        "runs": Column("Runs"),
    }
    return _table("budgets", "By budget", columns, standings.by_setup(), "Every class weighs the same.")


def by_class(standings: Standings, setup: str, name: str, gaps: Mapping[tuple[str, str], Gaps]) -> Table:
    """Each tool's means on each class, under one setup. A row leads to what is left untested."""
    cells = [
        (tool, cell)
        for tool, own in standings.runs.items()
        for cell in own
        if cell.partition("/")[0] == setup
    ]
    cells.sort(key=lambda key: key[1])
    rows: list[list[Value]] = []
    for tool, cell in cells:
        runs = standings.runs[tool][cell]
        package, _, simple = runs[0]["class"].rpartition(".")
        means = (mean_of(runs, measure) for measure in ("score", *RATIOS))
        rows.append([simple, tool, *means, len(runs), runs[0]["subject"], package])
    columns = [
        *(Column("Class", "text"), _TOOL, _MEAN_SCORE, *RATIOS.values()),
        *(Column("Runs"), Column("Subject", "text"), Column("Package", "text")),
    ]
    cases = [gaps[key].case if key in gaps else None for key in cells] if gaps else []
    return Table(name, "Means by class", columns, rows, folded=len(rows) > 30, cases=cases)


def _table(name: str, title: str, columns: dict[str, Column], lines: Sequence[Run], caption: str) -> Table:
    return Table(
        name, title, list(columns.values()), [[line[key] for key in columns] for line in lines], caption
    )
