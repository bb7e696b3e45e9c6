"""Charts that compare tools. Each takes a file name, a title, data by tool, and the tools' colours."""

import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure as Sheet
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from farm.engine.report.figure import WIDTH, Figure, add_axes, widest
from farm.engine.report.labels import short_names
from farm.engine.report.palette import INK, MUTED, PAPER, Colours, tint
from farm.engine.statistics import MIN_REPETITIONS, Floats, Scores, band

ROW = 26
BELOW_ROWS = 46
_MAX_DOTS = 60
_DASHES = ("solid", "dashed", "dotted")


def tool_rows(sheet: Sheet, tools: Collection[str], label: str = "", right: float = 20) -> Axes:
    """Axes with a labelled row for each tool, at y = 0, 1 and so on from the top."""
    left, rows = row_labels_width(tools), max(1, len(tools))
    width = sheet.bbox.width - left - right
    axes = add_axes(sheet, left, 4, width, ROW * rows, ylim=(rows - 0.5, -0.5), xlabel=label)
    axes.yaxis.set_visible(False)
    for row, name in enumerate(short_names(tools).values()):
        axes.text(-10 / width, row, name, ha="right", va="center", transform=axes.get_yaxis_transform())
    return axes


def row_labels_width(tools: Collection[str]) -> float:
    """The room that `tool_rows` leaves for the names."""
    return min(14 + widest(short_names(tools).values()), 0.6 * WIDTH)


def number_axis(axis: Axis, values: ArrayLike, zero: bool = True, exact: bool = False) -> None:
    """Fit an axis to the values: it ends on round numbers or, if `exact`, on the values themselves."""
    known = np.asarray(values, dtype=float).ravel()
    known = np.append(known[np.isfinite(known)], [0.0] if zero or not np.isfinite(known).any() else [])
    low, high = known.min(), known.max()
    if high - low <= 1e-9 * abs(high):
        high = low + max(1.0, abs(low))
    length = axis.axes.bbox.width if axis is axis.axes.xaxis else axis.axes.bbox.height
    whole = bool((known == known.round()).all())
    locator = MaxNLocator(int(np.clip(length / 42, 2, 6)), steps=[1, 2, 5, 10], integer=whole)
    ticks = np.asarray(locator.tick_values(low, high))
    if exact:
        ticks = ticks[(ticks >= low) & (ticks <= high)]
    else:
        low, high = min(low, ticks[0]), max(high, ticks[-1])
    axis.set_ticks(ticks, [f"{tick + 0:,g}" for tick in ticks])
    margin = (high - low) / length  # A point, so that a line at the very end shows.
    (axis.axes.set_xlim if axis is axis.axes.xaxis else axis.axes.set_ylim)(low - margin, high + margin)


def box_plot(
    name: str, title: str, scores: Scores, colours: Colours, label: str, zero: bool = True
) -> Figure:
    """A box per tool with its repetitions as dots."""
    samples = {tool: np.sort(scores.sample(tool)) for tool in scores.values}

    def draw(sheet: Sheet) -> None:
        axes = tool_rows(sheet, samples, label if scores.higher_is_better else f"{label} (lower is better)")
        number_axis(axes.xaxis, np.concatenate([[], *samples.values()]), zero)
        for row, (tool, values) in enumerate(samples.items()):
            if len(values) >= MIN_REPETITIONS:
                _draw_box(axes, row, values, colours[tool])
            if len(values):
                _draw_dots(axes, row, values, colours[tool])
            else:
                axes.text(
                    0.02,
                    row,
                    "no value",
                    size=11,
                    color=MUTED,
                    va="center",
                    transform=axes.get_yaxis_transform(),
                )

    return Figure(name, title, WIDTH, ROW * len(samples) + BELOW_ROWS, draw)


def _draw_box(axes: Axes, row: int, values: Floats, colour: str) -> None:
    first, median, third = np.percentile(values, [25, 50, 75])
    reach = 1.5 * (third - first)
    usual = values[(values >= first - reach) & (values <= third + reach)]
    tip = f"median {median:g}, quartiles {first:g} to {third:g}, {len(values)} values"
    axes.plot(usual[[0, -1]], [row, row], color=colour, lw=1, zorder=1)
    axes.add_artist(
        Rectangle((first, row - 0.33), third - first, 0.66, fc=tint(colour, 0.2), ec=colour, url=tip)
    )
    axes.plot([median, median], [row - 0.3, row + 0.3], color=INK, lw=1.8, clip_on=False)


def _draw_dots(axes: Axes, row: int, values: Floats, colour: str) -> None:
    shown = values[np.linspace(0, len(values) - 1, min(len(values), _MAX_DOTS)).round().astype(int)]
    # The golden ratio spreads equal values evenly, and alike in every report.
    spread = ((np.arange(len(shown)) * 0.618 + 0.5) % 1 - 0.5) * 0.44
    area = 24 if len(values) >= MIN_REPETITIONS else 52
    dots = axes.scatter(shown, row + spread, area, color=colour, ec=PAPER, lw=0.5, clip_on=False, zorder=3)
    dots.set_urls([f"{value:g}" for value in shown])


def curves(
    name: str,
    title: str,
    x_values: ArrayLike,
    runs: Mapping[str, ArrayLike],
    colours: Colours,
    x_label: str,
    y_label: str,
) -> Figure:
    """Each tool's mean curve, from a row per repetition, in its 95% band where there are enough."""
    bands = {tool: band(rows) for tool, rows in runs.items() if np.size(rows)}

    def draw(sheet: Sheet) -> None:
        axes = add_axes(sheet, 54, 10, WIDTH - 74, 196, xlabel=x_label, ylabel=y_label)
        number_axis(axes.xaxis, x_values, exact=True)
        number_axis(axes.yaxis, list(bands.values()))
        for tool, (mean, low, high) in bands.items():
            if np.isfinite(low).all():
                axes.fill_between(x_values, low, high, color=colours[tool], alpha=0.16, lw=0)
            # Tools that share a colour differ in their dashes.
            earlier = list(colours.values())[: list(colours).index(tool)].count(colours[tool])
            axes.plot(x_values, mean, color=colours[tool], lw=1.8, ls=_DASHES[earlier % 3])
        _draw_legend(sheet, dict(zip(bands, axes.lines, strict=True)))

    return Figure(name, title, WIDTH, 248 + _legend_height(bands), draw)


def stacked_bars(
    name: str,
    title: str,
    amounts: Mapping[str, Sequence[float]],
    colours: Colours,
    parts: Sequence[str],
    label: str,
) -> Figure:
    """A bar per tool, cut into `parts` in ever lighter shades of its colour."""
    ends = {tool: np.nancumsum([0.0, *values]) for tool, values in amounts.items()}
    shades = dict(zip(parts, np.linspace(1, 0.2, len(parts)).tolist(), strict=True))

    def draw(sheet: Sheet) -> None:
        axes = tool_rows(sheet, ends, label)
        number_axis(axes.xaxis, list(ends.values()))
        for row, (tool, edges) in enumerate(ends.items()):
            for (part, shade), start, length in zip(shades.items(), edges, np.diff(edges), strict=False):
                fill, tip = tint(colours[tool], shade), f"{part}: {length:.3g}"
                axes.add_artist(Rectangle((start, row - 0.3), length, 0.6, fc=fill, url=tip))
        _draw_legend(sheet, {part: Patch(color=tint(MUTED, shade)) for part, shade in shades.items()})

    return Figure(name, title, WIDTH, ROW * len(ends) + BELOW_ROWS + _legend_height(parts), draw)


def _legend_columns(names: Collection[str]) -> int:
    return max(1, int(WIDTH / (34 + widest(short_names(names).values(), 11))))


def _legend_height(names: Collection[str]) -> float:
    return 6 + 17 * math.ceil(len(names) / _legend_columns(names))


def _draw_legend(sheet: Sheet, entries: Mapping[str, Artist]) -> None:
    sheet.legend(
        list(entries.values()),
        list(short_names(entries).values()),
        loc="lower center",
        bbox_to_anchor=(0.5, 0),  # Or it would land in the footer.
        bbox_transform=sheet.transFigure,
        ncols=_legend_columns(entries),
        fontsize=11,
        borderaxespad=0,
        columnspacing=1,
        handlelength=1.5,
        handletextpad=0.5,
    )
