"""Charts that compare tools. Each takes a file name, a title, data by tool, and the tools' colours."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from farm.engine.report.figure import Dot, Figure, Line, Text, rectangle, shortened, text_width
from farm.engine.report.palette import INK, MUTED, PAPER, Colours, tint
from farm.engine.report.scales import Scale, draw_x_axis, draw_y_axis
from farm.engine.statistics import MIN_REPETITIONS, Floats, band

WIDTH = 520
ROW = 30
_MAX_DOTS = 60
_DASHES = ((), (6, 3), (2, 2))


def tool_rows(name: str, title: str, tools: Collection[str], below: float = 48) -> tuple[Figure, float]:
    """A figure with a labelled row for each tool, and the x at which its plot may start."""
    left = 18 + max((text_width(shortened(tool)) for tool in tools), default=0)
    figure = Figure(name, title, WIDTH, ROW * len(tools) + below)
    figure.add(*(Text(left - 12, row_y(row), shortened(tool), "end") for row, tool in enumerate(tools)))
    return figure, left


def row_y(row: int) -> float:
    """The middle of one of `tool_rows`."""
    return 4 + ROW * (row + 0.5)


def box_plot(
    name: str, title: str, samples: Mapping[str, ArrayLike], colours: Colours, label: str, zero: bool = True
) -> Figure:
    """A box per tool with its repetitions as dots. NaN values are left out."""
    arrays = {tool: np.asarray(values, dtype=float) for tool, values in samples.items()}
    known = {tool: np.sort(values[np.isfinite(values)]) for tool, values in arrays.items()}
    figure, left = tool_rows(name, title, known)
    x = Scale.covering(np.concatenate([[], *known.values()]), left, WIDTH - 22, zero)
    draw_x_axis(figure, x, 4, 4 + ROW * len(known), label)
    for row, (tool, values) in enumerate(known.items()):
        y, colour = row_y(row), colours[tool]
        if len(values) == 0:
            figure.add(Text(left + 8, y, "no value", size=11, colour=MUTED))
            continue
        if len(values) >= MIN_REPETITIONS:
            _draw_box(figure, x, y, values, colour)
        shown = values[np.linspace(0, len(values) - 1, min(len(values), _MAX_DOTS)).round().astype(int)]
        # The golden ratio spreads equal values evenly, and alike in every report.
        spread = ((np.arange(len(shown)) * 0.618 + 0.5) % 1 - 0.5) * 13
        radius = 2.6 if len(values) >= MIN_REPETITIONS else 4
        for value, dy in zip(shown, spread, strict=True):
            figure.add(Dot(x(value), y + dy, radius, colour, PAPER, 0.6, tip=f"{value:g}"))
    return figure


def _draw_box(figure: Figure, x: Scale, y: float, values: Floats, colour: str) -> None:
    first, median, third = np.percentile(values, [25, 50, 75])
    reach = 1.5 * (third - first)
    usual = values[(values >= first - reach) & (values <= third + reach)]
    tip = f"median {median:g}, quartiles {first:g} to {third:g}, {len(values)} values"
    figure.add(
        Line([(x(usual[0]), y), (x(usual[-1]), y)], colour, 1.2),
        rectangle(x(first), y - 10, x(third), y + 10, tint(colour, 0.2), colour, tip),
        Line([(x(median), y - 10), (x(median), y + 10)], INK, 2),
    )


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
    figure = Figure(name, title, WIDTH, 300)
    x = Scale.covering(x_values, 58, WIDTH - 22, exact=True)
    y = Scale.covering([part for parts in bands.values() for part in parts], 252, 10)
    draw_x_axis(figure, x, y.end, y.start, x_label)
    draw_y_axis(figure, y, x.start, x.end, y_label)
    across = x(np.asarray(x_values, dtype=float))
    for tool, (_, low, high) in bands.items():
        if np.isfinite(low).all():
            outline = np.c_[np.r_[across, across[::-1]], y(np.r_[low, high[::-1]])]
            figure.add(Line(outline, fill=colours[tool], opacity=0.16))
    strokes = {}
    for tool, (mean, _, _) in bands.items():
        # Tools that share a colour differ in their dashes.
        earlier = list(colours.values())[: list(colours).index(tool)].count(colours[tool])
        strokes[tool] = Line(np.c_[across, y(mean)], colours[tool], 2, dash=_DASHES[earlier % 3], tip=tool)
    figure.add(*strokes.values())
    _draw_legend(figure, {tool: line._replace(width=3) for tool, line in strokes.items()}, x.start)
    return figure


def stacked_bars(
    name: str,
    title: str,
    amounts: Mapping[str, Sequence[float]],
    colours: Colours,
    parts: Sequence[str],
    label: str,
) -> Figure:
    """A bar per tool, cut into `parts` in ever lighter shades of its colour."""
    figure, left = tool_rows(name, title, amounts)
    ends = {tool: np.nancumsum([0.0, *values]) for tool, values in amounts.items()}
    x = Scale.covering(list(ends.values()), left, WIDTH - 22)
    draw_x_axis(figure, x, 4, 4 + ROW * len(ends), label)
    shades = dict(zip(parts, np.linspace(1, 0.2, len(parts)).tolist(), strict=True))
    for row, (tool, edges) in enumerate(ends.items()):
        y = row_y(row)
        for (part, shade), start, end in zip(shades.items(), edges[:-1], edges[1:], strict=True):
            fill = tint(colours[tool], shade)
            figure.add(rectangle(x(start), y - 9, x(end), y + 9, fill, tip=f"{part}: {end - start:.3g}"))
    _draw_legend(figure, {part: Line([], tint(MUTED, shade), 10) for part, shade in shades.items()}, 58)
    return figure


def _draw_legend(figure: Figure, entries: Mapping[str, Line], left: float) -> None:
    """Adds its rows to the figure's height."""
    x, y = left, figure.height + 8
    for name, sample in entries.items():
        width = 38 + text_width(shortened(name))
        if x > left and x + width > figure.width:
            x, y = left, y + 18
        figure.add(sample._replace(points=[(x, y), (x + 18, y)]), Text(x + 24, y, shortened(name)))
        x += width
    figure.height = y + 14
