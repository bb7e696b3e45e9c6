"""Who won."""

import math
from collections.abc import Sequence

from farm.driving.report.sections.view import TOOL, View
from farm.driving.scenario.setup import Setup
from farm.engine.report.page import Item, Part
from farm.engine.report.table import Column, Table, Value
from farm.engine.statistics import MIN_REPETITIONS


def leaderboard(view: View, with_verdict: bool) -> list[Item]:
    """A contest's tools in order, with the main measures."""
    standings, keys = view.standings, [measure.key for measure in view.main_measures]
    columns = [
        Column("Rank"),
        TOOL,
        # A bar would make the worst tool look the best.
        view.column(keys[0])._replace(kind="bar" if view.main_measures[0].higher_is_better else "number"),
        *map(view.column, keys[1:]),
    ]
    rows: list[list[Value]] = [
        [
            standings.ranks[tool],
            tool,
            *(view.estimate(tool, key) for key in keys),
            ", ".join(f"{count} {status}" for status, count in standings.statuses(tool).most_common()),
        ]
        for tool in view.tools
    ]
    caption = f"{describe_setup(standings.contest.setup)} {_about_intervals(view)}"
    if "imported" in standings.contest.all_runs()[0].folder.manifest:
        caption = f"Imported runs, whose files may not record their setup. {_about_intervals(view)}"
    if lower := [measure.title for measure in view.main_measures if not measure.higher_is_better]:
        caption += f" Lower is better for: {', '.join(lower)}."
    if len(view.tools) > len(view.drawn_tools):
        caption += f" Figures and significance tests take the first {len(view.drawn_tools)} tools."
    return [
        Table(
            view.name("leaderboard"),
            view.title("Leaderboard"),
            [*columns, Column("Runs", "text")],
            rows,
            caption,
        ),
        *[standings.verdict.sentence] * (with_verdict and len(view.tools) > 1),
    ]


def overall(views: Sequence[View]) -> list[Part]:
    """For each simulator with several setups, the 2023 competition's final score: the sum over them."""
    parts = []
    for count, simulator in enumerate(dict.fromkeys(view.standings.contest.simulator for view in views), 1):
        contests = [view.standings for view in views if view.standings.contest.simulator == simulator]
        if len(contests) < 2 or "score_2023" not in contests[0].main_keys:
            continue
        totals = {
            tool: sum(one.mean(tool, "score_2023") if tool in one.scored else math.nan for one in contests)
            for standings in contests
            for tool in standings.scored
        }
        if all(map(math.isnan, totals.values())):
            continue
        order = sorted(totals, key=lambda tool: math.inf if math.isnan(totals[tool]) else -totals[tool])
        columns = [TOOL, Column("2023 score, summed", "bar", 3)]
        columns += [Column(f"Rank in {one.contest.name}") for one in contests]
        rows: list[list[Value]] = [
            [tool, totals[tool], *(one.ranks.get(tool) for one in contests)] for tool in order
        ]
        caption = "A tool needs a scored run under every setup to have a sum."
        parts.append(
            Part(
                "",
                simulator,
                [Table(f"overall-{count}", f"All setups on {simulator}", columns, rows, caption)],
            )
        )
    return parts


def describe_setup(setup: Setup) -> str:
    """A setup in one sentence."""
    return f"Budget {setup.budget}, {setup.in_words()}."


def _about_intervals(view: View) -> str:
    if any(len(runs) >= MIN_REPETITIONS for runs in view.standings.scored.values()):
        return f"In brackets: 95% bootstrap intervals, where at least {MIN_REPETITIONS} runs have a value."
    return "Too few repetitions for intervals: this order may be chance."
