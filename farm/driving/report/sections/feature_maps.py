"""Where in the feature map each tool's OBEs lie."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure as Sheet

from farm.driving.analysis.measures.coverage import UNKNOWN, Axis, Cell, cell_of, filled_cells
from farm.driving.oracle.records import Obe
from farm.driving.report.sections.view import TOOL, View
from farm.engine.report.figure import WIDTH, Figure, add_axes
from farm.engine.report.labels import short_names
from farm.engine.report.page import Item
from farm.engine.report.palette import MUTED, tint
from farm.engine.report.table import Column, Table, Value
from farm.engine.statistics import Floats

_PER_ROW = 2
# A tool's panel is one unit wide and high, and its neighbours lie this far off.
_PITCH = np.array([1.2, -1.34])
_POINTS_PER_UNIT = 145
_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
_MAX_DRAWN_BINS = 25


def feature_maps(view: View) -> list[Item]:
    """The map seen along each pair of its axes, and the cells that each tool fills."""
    obes = {
        tool: [obe for run in runs for obe in run.distinct_obes if obe.segment]
        for tool, runs in view.standings.scored.items()
    }
    if not any(obes.values()):
        return [] if view.has_traffic else ["No scored run has an OBE to place in the map."]
    axes = view.standings.scoring.axes
    pairs = [axes[first : first + 2] for first in range(0, len(axes), 2)]
    if len(axes) > 1 and len(pairs[-1]) == 1:
        pairs[-1] = axes[-2:]
    return [*(_projection(view, pair, obes) for pair in pairs), _cell_table(view, obes)]


def _projection(view: View, axes: Sequence[Axis], obes: dict[str, list[Obe]]) -> Figure:
    # An empty panel would say that a tool found nothing, when it never got to look.
    tools = [tool for tool in view.drawn_tools if view.standings.scored[tool]]
    drawn = [replace(axis, bins=min(axis.bins, _MAX_DRAWN_BINS)) for axis in axes]
    counts = {tool: Counter(cell_of(obe, drawn) for obe in obes[tool]) for tool in tools}
    names = short_names(tools, 21)
    most = max(max(cells.values(), default=1) for cells in counts.values())
    depth = 0.16 - _PITCH[1] * math.ceil(len(counts) / _PER_ROW)

    def draw(sheet: Sheet) -> None:
        # All panels share one set of axes, which is several times quicker than a set each.
        xlim, ylim = (-0.45, WIDTH / _POINTS_PER_UNIT - 0.45), (1.16 - depth, 1.16)
        plot = add_axes(sheet, 0, 0, WIDTH, sheet.bbox.height, xlim=xlim, ylim=ylim)
        plot.set_axis_off()
        for place, (tool, cells) in enumerate(counts.items()):
            corner = _PITCH * (place % _PER_ROW, place // _PER_ROW)
            plot.text(corner[0], corner[1] + 1.05, names[tool], weight="bold")
            _draw_cells(plot, corner, drawn, cells, view.colours[tool], most)
            _label_panel(plot, corner, drawn, first_of_row=place % _PER_ROW == 0)
        plot.text(0, 1.21 - depth, f"{axes[0].title} →", color=MUTED)

    unknown = sum(count for cells in counts.values() for cell, count in cells.items() if UNKNOWN in cell)
    caption = f"All scored runs together. Darker is more OBEs, from 1 to {most} on a logarithmic scale."
    caption += f" {unknown} OBEs lack one of these features and are not drawn." if unknown else ""
    if unscored := [tool for tool in view.drawn_tools if tool not in tools]:
        caption += f" Not drawn, since none of their runs finished: {', '.join(unscored)}."
    name = view.name("map-" + "-".join(axis.feature for axis in axes))
    title = view.title(" against ".join(axis.title for axis in reversed(axes)))
    return Figure(name, title, WIDTH, round(depth * _POINTS_PER_UNIT), draw, caption)


def _draw_cells(
    plot: Axes, corner: Floats, axes: Sequence[Axis], cells: Counter[Cell], colour: str, most: int
) -> None:
    bins = (axes[0].bins, axes[1].bins if len(axes) > 1 else 1)
    grid = [corner + np.array([(x, 0), (x, 1)]) for x in np.linspace(0, 1, bins[0] + 1)]
    grid += [corner + np.array([(0, y), (1, y)]) for y in np.linspace(0, 1, bins[1] + 1)]
    known = {(*cell, 0)[:2]: count for cell, count in cells.items() if UNKNOWN not in cell}
    shades = [0.35 + 0.65 * math.log(count, max(most, 2)) for count in known.values()]
    squares = PolyCollection(
        [corner + (_SQUARE + cell) / bins for cell in known],
        facecolors=[tint(colour, shade) for shade in shades],
        urls=[f"{count} OBEs" for count in known.values()],
    )
    plot.add_collection(squares, autolim=False)
    plot.add_collection(LineCollection(grid, colors=tint(MUTED, 0.25), linewidths=0.7), autolim=False)


def _label_panel(plot: Axes, corner: Floats, axes: Sequence[Axis], first_of_row: bool) -> None:
    x, y = corner
    plot.text(x, y - 0.1, f"{axes[0].low:g}", size=11, color=MUTED)
    plot.text(x + 1, y - 0.1, f"{axes[0].high:g}", size=11, color=MUTED, ha="right")
    if first_of_row and len(axes) > 1:
        plot.text(x - 0.04, y, f"{axes[1].low:g}", size=11, color=MUTED, ha="right")
        plot.text(x - 0.04, y + 0.94, f"{axes[1].high:g}", size=11, color=MUTED, ha="right")
        plot.text(
            x - 0.31, y + 0.5, axes[1].title, color=MUTED, ha="center", rotation=90, rotation_mode="anchor"
        )


def _cell_table(view: View, obes: dict[str, list[Obe]]) -> Table:
    standings, axes = view.standings, view.standings.scoring.axes
    cells = {tool: filled_cells(own, axes) for tool, own in obes.items()}
    finders = Counter(cell for own in cells.values() for cell in own)
    columns = [
        TOOL,
        Column("Cells per run"),
        Column("Cells, all runs pooled", "bar"),
        Column("Share of all tools' cells", "share"),
    ]
    columns += [Column("Cells of this tool alone"), Column("OBEs beyond the bounds")]
    rows: list[list[Value]] = [
        [
            *(tool, standings.mean(tool, "coverage"), pooled),
            *(len(cells[tool]) / len(finders), sum(finders[cell] == 1 for cell in cells[tool])),
            sum(any(axis.is_beyond(obe) for axis in axes) for obe in obes[tool]),
        ]
        for tool in view.tools
        if (pooled := standings.pooled_coverage(tool)) is not None
    ]
    caption = (
        f"All tools together fill {len(finders):,} of {math.prod(axis.bins for axis in axes):,} cells. "
        f"Axes, as feature:low:high:bins: {', '.join(map(str, axes))}. "
        "An OBE beyond the bounds counts in the outermost bin."
    )
    return Table(view.name("coverage"), view.title("Cells filled"), columns, rows, caption)
