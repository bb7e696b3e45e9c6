"""A comparison of tools as figures and tables: ranks, effect sizes and p-values."""

from itertools import combinations

from matplotlib.axes import Axes
from matplotlib.figure import Figure as Sheet
from matplotlib.patches import Rectangle

from farm.engine.report.charts import BELOW_ROWS, ROW, number_axis, row_labels_width, tool_rows
from farm.engine.report.figure import WIDTH, Figure, widest
from farm.engine.report.labels import printable, short_names
from farm.engine.report.page import Item
from farm.engine.report.palette import BETTER, GRID, INK, PAPER, WORSE, Colours, tint
from farm.engine.report.table import Column, Table, Value
from farm.engine.statistics import ALPHA, DEFAULT_TEST, TESTS, Comparison, Pair, Scores

_P = Column("p", "p")


def significance_items(name: str, title: str, scores: Scores, colours: Colours) -> list[Item]:
    """All that a page says of one measure's comparison, by one test. `title` names the measure."""
    comparison = scores.comparison()
    items: list[Item] = [f"{title}: {' '.join(comparison.notes)}"] if comparison.notes else []
    if not (pairs := comparison.pairs):
        return items
    if scores.test == "friedman":
        figure = _rank_plot(f"ranks-{name}", f"{title}: Friedman ranks", comparison, colours, scores.blocks)
    else:
        figure = _effect_matrix(f"effects-{name}", f"{title}: effect sizes", pairs, colours, scores.test)
    return [*items, figure, _pair_table(f"pairs-{name}", f"{title}: every pair", comparison, scores.test)]


def _rank_plot(name: str, title: str, comparison: Comparison, colours: Colours, blocks: str) -> Figure:
    """Friedman's mean ranks, and Conover's groups. `blocks` is what was ranked."""
    ranks, groups = comparison.mean_ranks, _alike(comparison)

    def draw(sheet: Sheet) -> None:
        axes = tool_rows(sheet, ranks, "Mean rank (1 is best)", right=50 + 7 * len(groups))
        number_axis(axes.xaxis, [1, len(ranks)], zero=False, exact=True)
        for row, (tool, rank) in enumerate(ranks.items()):
            axes.plot([1, rank], [row, row], color=tint(colours[tool], 0.4), lw=2)
            axes.plot(rank, row, "o", color=colours[tool], ms=9, clip_on=False)
            axes.annotate(
                f"{rank:.2f}", (rank, row), (8, 0), textcoords="offset points", size=11, va="center"
            )
        for count, (first, last) in enumerate(groups):
            x = 1 + (44 + 7 * count) / axes.bbox.width
            ends = [first - 0.2, last + 0.2]
            axes.plot([x, x], ends, color=INK, lw=2.5, clip_on=False, transform=axes.get_yaxis_transform())

    p = f"= {_P.show(comparison.friedman_p)}".replace("= <", "< ")
    caption = (
        f"Friedman p {p} over {comparison.blocks} {blocks}. A black bar "
        f"joins tools that Conover's test, with Holm's correction, does not tell apart."
    )
    return Figure(
        name, title, WIDTH + 7 * max(0, len(groups) - 4), ROW * len(ranks) + BELOW_ROWS, draw, caption
    )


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


def _effect_matrix(name: str, title: str, pairs: list[Pair], colours: Colours, test: str) -> Figure:
    tools = list(dict.fromkeys(tool for pair in pairs for tool in pair[:2]))
    left, longest = row_labels_width(tools), widest(short_names(tools).values(), 11)
    width = max(WIDTH, left + 38 * len(tools) + 4)
    upright = longest > (width - left) / len(tools)

    def draw(sheet: Sheet) -> None:
        axes = tool_rows(sheet, tools, right=4)
        axes.set_xlim(-0.5, len(tools) - 0.5)
        axes.set_xticks(range(len(tools)), list(short_names(tools).values()), color=INK)
        axes.tick_params(rotation=90 if upright else 0)
        axes.grid(False)
        axes.scatter(range(len(tools)), range(len(tools)), 44, [colours[tool] for tool in tools])
        for pair in pairs:
            for one in (pair, pair._replace(first=pair.second, second=pair.first, a12=1 - pair.a12)):
                _draw_effect(axes, one, tools.index(one.second), tools.index(one.first))

    effect = (
        "Vargha-Delaney A12: the chance that a run of the row's tool beats a run of the column's."
        if test == DEFAULT_TEST
        else "The share of the signed ranks that favour the row's tool over the column's."
    )
    caption = f"{effect} Starred where p is below {ALPHA} by {TESTS[test]}."
    return Figure(name, title, width, ROW * len(tools) + (longest + 14 if upright else 28), draw, caption)


def _draw_effect(axes: Axes, pair: Pair, x: int, y: int) -> None:
    significant = pair.p_holm < ALPHA
    strength = 2 * abs(pair.a12 - 0.5) * (1 if significant else 0.35)
    fill = tint(BETTER if pair.a12 > 0.5 else WORSE, strength) if strength > 0.04 else tint(GRID, 0.6)
    label, ink = f"{pair.a12:.2f}{'*' if significant else ''}", PAPER if strength > 0.7 else INK
    tip = f"{pair.first} against {pair.second}: corrected p {_P.show(pair.p_holm)}"
    axes.add_artist(Rectangle((x - 0.5, y - 0.5), 1, 1, fc=fill, ec=PAPER, lw=2, url=printable(tip)))
    weight = "bold" if significant else "normal"
    axes.text(x, y, label, size=11, color=ink, weight=weight, ha="center", va="center")


def _pair_table(name: str, title: str, comparison: Comparison, test: str) -> Table:
    pairs, ranks = comparison.pairs, comparison.mean_ranks
    columns: dict[Column, list[Value]] = {
        Column("Tool", "tool"): [pair.first for pair in pairs],
        Column("Against", "tool"): [pair.second for pair in pairs],
    }
    if test == "friedman":
        columns[Column("Mean rank", digits=2)] = [ranks[pair.first] for pair in pairs]
        columns[Column("Other's rank", digits=2)] = [ranks[pair.second] for pair in pairs]
    elif test == DEFAULT_TEST:
        columns[Column("A12", digits=2)] = [pair.a12 for pair in pairs]
        columns[Column("Effect", "text")] = [pair.magnitude for pair in pairs]
    else:
        columns[Column("Share of signed ranks", digits=2)] = [pair.a12 for pair in pairs]
    columns[Column(f"{test.title()} p", "p")] = [pair.p for pair in pairs]
    corrected = Column(f"{'Conover' if test == 'friedman' else test.title()} p (Holm)", "p")
    columns[corrected] = [pair.p_conover if test == "friedman" else pair.p_holm for pair in pairs]
    return Table(name, title, list(columns), list(zip(*columns.values(), strict=True)), folded=True)
