"""The setups side by side: what a grid's values change, and whether simulators rank the tools alike."""

import math
from collections.abc import Sequence
from itertools import combinations

from farm.driving.analysis.measures.agent_ranks import agent_ranks
from farm.driving.analysis.measures.contests import Contest
from farm.driving.analysis.measures.standings import Standings
from farm.driving.report.sections.view import TOOL, View
from farm.engine.report.page import Part
from farm.engine.report.table import Column, Table, Value

_MAX_PAIRS = 50
_AGENT_COLUMNS = {
    "driven": Column("Tests driven"),
    "failed": Column("Failed"),
    "errors": Column("Errors"),
    "failed_share": Column("Share not passed", "share"),
    "passed_in_s": Column("A pass takes (s)"),
}


def grid(views: Sequence[View], simulator: str) -> list[Part]:
    """Each tool's main measures beside the values that a grid gave its setup."""
    keys = list(dict.fromkeys(key for view in views for key in view.standings.contest.grid_values))
    if not keys:
        return []
    measures = list(dict.fromkeys(key for view in views for key in view.standings.main_keys))
    columns = [
        TOOL,
        Column("Setup", "text"),
        *(Column(key, "text") for key in keys),
        *map(views[0].column, measures),
    ]
    rows: list[list[Value]] = [
        [
            tool,
            view.standings.contest.name,
            *(_shown(view.standings.contest.grid_values.get(key)) for key in keys),
            *(view.estimate(tool, measure) for measure in measures),
        ]
        for tool in views[0].colours
        for view in views
        if tool in view.tools
    ]
    return [Part("", simulator, [Table("grid", "The grid", columns, rows, "Means per run.")])]


def agents(views: Sequence[View], simulator: str) -> list[Part]:
    """A ranking of the agents, wherever setups differ in nothing else."""
    tables = []
    for count, rows in enumerate(agent_ranks([view.standings for view in views]), 1):
        varied = [key for key in list(rows[0])[2:] if key not in _AGENT_COLUMNS]
        varied = [key for key in varied if len({row.get(key) for row in rows}) > 1] or ["setup"]
        columns = [Column("Rank"), *(Column(key, "text") for key in varied), *_AGENT_COLUMNS.values()]
        cells: list[list[Value]] = [
            [row["rank"], *(_shown(row.get(key)) for key in varied), *map(row.get, _AGENT_COLUMNS)]
            for row in rows
        ]
        caption = f"All tools' tests together, under the conditions of setup {rows[0]['setup']}."
        tables.append(Table(f"agents-{count}", "The agents", columns, cells, caption))
    return [Part("", simulator, tables)]


def agreement(views: Sequence[View], simulator: str) -> list[Part]:
    """Kendall's τ between the tools' ranks on each two simulators, under like setups where there are any."""
    pairs = [
        (one.standings, other.standings)
        for one, other in combinations(views, 2)
        if one.standings.contest.model != other.standings.contest.model
    ]
    alike = [pair for pair in pairs if _conditions(pair[0].contest) == _conditions(pair[1].contest)]
    rows = [row for one, other in (alike or pairs)[:_MAX_PAIRS] if (row := _agreement(one, other))]
    if not rows:
        return []
    texts = ["Setup", "Its order", "Other setup", "Its order there"]
    columns = [*(Column(title, "text") for title in texts), Column("Kendall's τ", digits=2)]
    caption = (
        "τ is 1 where two simulators put the tools in the same order, and −1 where in the opposite one. "
        "It is undefined where all tools tie on either."
    ) + ("" if alike else " These setups differ in more than their simulator.")
    return [Part("", simulator, [Table("agreement", "Do the simulators agree?", columns, rows, caption)])]


def _agreement(one: Standings, other: Standings) -> list[Value] | None:
    from scipy.stats import kendalltau

    shared = [tool for tool, rank in one.ranks.items() if rank and other.ranks.get(tool)]
    if len(shared) < 2:
        return None
    ranks = [[standings.ranks[tool] for tool in shared] for standings in (one, other)]
    tau = kendalltau(*ranks).statistic if all(len(set(own)) > 1 for own in ranks) else math.nan
    cells: list[Value] = []
    for standings in (one, other):
        order = ", ".join(f"{rank}. {tool}" for tool, rank in standings.ranks.items() if tool in shared)
        cells += [f"{standings.contest.name} on {standings.contest.simulator}", order]
    return [*cells, float(tau)]


def _conditions(contest: Contest) -> str:
    return contest.setup.model_dump_json(exclude={"repetitions"})


def _shown(value: object) -> str:
    return "none" if value is None else f"{value:g}" if isinstance(value, float) else str(value)
