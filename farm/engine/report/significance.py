"""A comparison of tools as figures and tables: ranks, effect sizes and p-values."""

import math
from itertools import combinations

from farm.engine.report.charts import ROW, WIDTH, row_y, tool_rows
from farm.engine.report.figure import Dot, Figure, Line, Text, rectangle, shortened, text_width
from farm.engine.report.page import Item
from farm.engine.report.palette import BETTER, GRID, INK, PAPER, WORSE, Colours, tint
from farm.engine.report.scales import Scale, draw_x_axis
from farm.engine.report.table import Column, Table, Value
from farm.engine.statistics import ALPHA, Comparison, Pair

_P = Column("p", "p")


def significance_items(name: str, title: str, comparison: Comparison, colours: Colours) -> list[Item]:
    """All that a page says about one measure's comparison. `title` names the measure."""
    items: list[Item] = [f"{title}: {' '.join(comparison.notes)}"] if comparison.notes else []
    if comparison.mean_ranks:
        items.append(_rank_plot(f"ranks-{name}", f"{title}: Friedman ranks", comparison, colours))
    if comparison.pairs:
        items.append(_effect_matrix(f"effects-{name}", f"{title}: effect sizes", comparison.pairs, colours))
        items.append(_pair_table(f"pairs-{name}", f"{title}: every pair's tests", comparison))
    return items


def _rank_plot(name: str, title: str, comparison: Comparison, colours: Colours) -> Figure:
    ranks, groups = comparison.mean_ranks, _alike(comparison)
    figure, left = tool_rows(name, title, ranks)
    x = Scale.covering([1, len(ranks)], left, WIDTH - 60 - 9 * len(groups), zero=False, exact=True)
    draw_x_axis(figure, x, 4, 4 + ROW * len(ranks), "Mean rank (1 is best)")
    for row, (tool, rank) in enumerate(ranks.items()):
        y = row_y(row)
        figure.add(
            Line([(x.start, y), (x(rank), y)], tint(colours[tool], 0.4), 2),
            Dot(x(rank), y, 5.5, colours[tool]),
            Text(x(rank) + 10, y, f"{rank:.2f}", size=11),
        )
    for count, (first, last) in enumerate(groups):
        at = x.end + 48 + 9 * count
        figure.add(Line([(at, row_y(first) - 6), (at, row_y(last) + 6)], INK, 3))
    p = f"= {_P.show(comparison.friedman_p)}".replace("= <", "< ")
    figure.caption = (
        f"Friedman p {p} over {comparison.blocks} repetitions. A black bar "
        "joins tools that Conover's test, with Holm's correction, does not tell apart."
    )
    return figure


def _alike(comparison: Comparison) -> list[tuple[int, int]]:
    """The longest stretches of the ranking within which no pair differs."""
    tools = list(comparison.mean_ranks)
    differ = {frozenset(pair[:2]) for pair in comparison.pairs if pair.p_conover < ALPHA}
    stretches: list[tuple[int, int]] = []
    for first in range(len(tools)):
        last = max(
            end
            for end in range(first, len(tools))
            if differ.isdisjoint(map(frozenset, combinations(tools[first : end + 1], 2)))
        )
        if last > first and (not stretches or last > stretches[-1][1]):
            stretches.append((first, last))
    return stretches


def _effect_matrix(name: str, title: str, pairs: list[Pair], colours: Colours) -> Figure:
    tools = list(dict.fromkeys(tool for pair in pairs for tool in pair[:2]))
    figure, left = tool_rows(name, title, tools)
    cell = min(84.0, max(38.0, (WIDTH - 4 - left) / len(tools)))
    figure.width = max(WIDTH, left + cell * len(tools) + 4)
    bottom = 4 + ROW * len(tools)
    widest = max(text_width(shortened(tool), 11) for tool in tools)
    figure.height = bottom + (48 if widest <= cell + 4 else widest + 20)
    for n, tool in enumerate(tools):
        x = left + cell * (n + 0.5)
        label = Text(x, bottom + 13, shortened(tool), "middle", 11)
        figure.add(
            Dot(x, row_y(n), 4, colours[tool]),
            label if widest <= cell + 4 else label._replace(y=bottom + 6, anchor="end", upright=True),
        )
    for pair in pairs:
        for one in (pair, pair._replace(first=pair.second, second=pair.first, a12=1 - pair.a12)):
            _draw_effect(
                figure, one, left + cell * tools.index(one.second), row_y(tools.index(one.first)), cell
            )
    figure.caption = (
        "Vargha-Delaney A12: the chance that a run of the row's tool beats a run of the column's. "
        f"Starred where Mann-Whitney's p is below {ALPHA} after Holm's correction."
    )
    return figure


def _draw_effect(figure: Figure, pair: Pair, x: float, y: float, width: float) -> None:
    significant = pair.p_holm < ALPHA
    strength = 2 * abs(pair.a12 - 0.5) * (1 if significant else 0.35)
    fill = tint(BETTER if pair.a12 > 0.5 else WORSE, strength) if strength > 0.04 else tint(GRID, 0.6)
    label, ink = f"{pair.a12:.2f}{'*' if significant else ''}", PAPER if strength > 0.7 else INK
    tip = f"{pair.first} against {pair.second}: {pair.magnitude} effect, corrected p {_P.show(pair.p_holm)}"
    figure.add(
        rectangle(x + 1, y - ROW / 2 + 1, x + width - 1, y + ROW / 2 - 1, fill, tip=tip),
        Text(x + width / 2, y, label, "middle", 11, ink, bold=significant),
    )


def _pair_table(name: str, title: str, comparison: Comparison) -> Table:
    columns = [
        *(
            Column("Tool", "tool"),
            Column("Against", "tool"),
            Column("A12", digits=2),
            Column("Effect", "text"),
        ),
        *(Column("Mann-Whitney p", "p"), Column("Mann-Whitney p (Holm)", "p")),
        *(Column("Mean rank", digits=2), Column("Other's rank", digits=2)),
        *(Column("Friedman p", "p"), Column("Conover p (Holm)", "p")),
    ]
    rows: list[list[Value]] = [
        [
            *(pair.first, pair.second, pair.a12, pair.magnitude, pair.p, pair.p_holm),
            *(comparison.mean_ranks.get(tool, math.nan) for tool in (pair.first, pair.second)),
            *(comparison.friedman_p, pair.p_conover),
        ]
        for pair in comparison.pairs
    ]
    kept = len(columns) if comparison.mean_ranks else 6
    return Table(name, title, columns[:kept], [row[:kept] for row in rows], folded=True)
