"""The standings as tables, for the page and the terminal."""

from collections.abc import Sequence

from farm.engine.report.table import Column, Table, Value
from farm.java.results.folder import Run
from farm.java.results.standings import MEASURES, Standings, mean_of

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
        "budget_s": Column("Budget (s)", digits=0),
        "classes": Column("Classes"),
        "runs": Column("Runs"),
        **RATIOS,
        "score": _MEAN_SCORE,
    }
    return _table("budgets", "By budget", columns, standings.by_setup(), "Every class weighs the same.")


def by_class(standings: Standings, setup: str, name: str) -> Table:
    """Each tool's means on each class, under one setup."""
    rows: list[list[Value]] = [
        [
            runs[0]["class"],
            runs[0]["subject"],
            tool,
            len(runs),
            *(mean_of(runs, measure) for measure in MEASURES),
        ]
        for tool, cells in standings.runs.items()
        for cell, runs in cells.items()
        if cell.partition("/")[0] == setup
    ]
    rows.sort(key=lambda row: (str(row[0]), str(row[1])))
    columns = [
        Column("Class", "text"),
        Column("Subject", "text"),
        _TOOL,
        Column("Runs"),
        *RATIOS.values(),
        _MEAN_SCORE,
    ]
    return Table(name, "Means by class", columns, rows, folded=len(rows) > 30)


def _table(name: str, title: str, columns: dict[str, Column], lines: Sequence[Run], caption: str) -> Table:
    return Table(
        name, title, list(columns.values()), [[line[key] for key in columns] for line in lines], caption
    )
