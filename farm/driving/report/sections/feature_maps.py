"""Where in the feature map each tool's OBEs lie."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from farm.driving.measures.coverage import UNKNOWN, Axis, Cell, cell_of, filled_cells
from farm.driving.records import Obe
from farm.driving.report.sections.view import TOOL, View
from farm.engine.report.figure import Figure, Line, Text, rectangle, shortened
from farm.engine.report.page import Item
from farm.engine.report.palette import GRID, MUTED, tint
from farm.engine.report.table import Column, Table, Value

_PER_ROW = 6
_SIDE, _PITCH_X, _PITCH_Y, _LEFT = 150, 170, 196, 62
_MAX_DRAWN_BINS = 25


def feature_maps(view: View) -> list[Item]:
    """The map seen along each pair of its axes, and the cells that each tool fills."""
    obes = {
        tool: [obe for run in runs for obe in run.obes if obe.segment]
        for tool, runs in view.standings.scored.items()
    }
    if not any(obes.values()):
        return ["No scored run has an OBE to place in the map."]
    axes = view.standings.scoring.axes
    pairs = [axes[first : first + 2] for first in range(0, len(axes), 2)]
    if len(axes) > 1 and len(pairs[-1]) == 1:
        pairs[-1] = axes[-2:]
    return [*(_projection(view, pair, obes) for pair in pairs), _cell_table(view, obes)]


def _projection(view: View, axes: Sequence[Axis], obes: dict[str, list[Obe]]) -> Figure:
    drawn = [replace(axis, bins=min(axis.bins, _MAX_DRAWN_BINS)) for axis in axes]
    tools = view.drawn_tools
    counts = {tool: Counter(cell_of(obe, drawn) for obe in obes[tool]) for tool in tools}
    most = max(max(cells.values(), default=1) for cells in counts.values())
    width = _LEFT + _PITCH_X * (_PER_ROW if len(tools) > _PER_ROW // 2 else _PER_ROW // 2)
    height = _PITCH_Y * math.ceil(len(tools) / _PER_ROW) + 16
    name = view.name("map-" + "-".join(axis.feature for axis in axes))
    figure = Figure(name, view.title(" against ".join(axis.title for axis in reversed(axes))), width, height)
    for place, tool in enumerate(tools):
        left, top = _LEFT + _PITCH_X * (place % _PER_ROW), 22 + _PITCH_Y * (place // _PER_ROW)
        figure.add(Text(left, top - 11, shortened(tool, 21), bold=True))
        _draw_grid(figure, drawn, left, top, numbered=place % _PER_ROW == 0)
        for cell, count in counts[tool].items():
            if UNKNOWN not in cell:
                shade = tint(view.colours[tool], 0.35 + 0.65 * math.log(count) / math.log(max(most, 2)))
                figure.add(_square(drawn, cell, left, top, shade, f"{count} OBEs"))
    figure.add(Text(_LEFT, height - 10, f"{axes[0].title} →", colour=MUTED))
    unknown = sum(count for cells in counts.values() for cell, count in cells.items() if UNKNOWN in cell)
    figure.caption = (
        f"All scored runs together. Darker is more OBEs, from 1 to {most} on a logarithmic scale."
    )
    figure.caption += f" {unknown} OBEs lack one of these features and are not drawn." if unknown else ""
    return figure


def _draw_grid(figure: Figure, axes: Sequence[Axis], left: float, top: float, numbered: bool) -> None:
    right, bottom = left + _SIDE, top + _SIDE
    figure.add(rectangle(left, top, right, bottom, tint(GRID, 0.35), GRID))
    for edge in range(1, axes[0].bins):
        x = left + _SIDE * edge / axes[0].bins
        figure.add(Line([(x, top), (x, bottom)], GRID, 0.7))
    figure.add(
        Text(left, bottom + 10, f"{axes[0].low:g}", "start", 10, MUTED),
        Text(right, bottom + 10, f"{axes[0].high:g}", "end", 10, MUTED),
    )
    for upright in axes[1:]:
        for edge in range(1, upright.bins):
            y = top + _SIDE * edge / upright.bins
            figure.add(Line([(left, y), (right, y)], GRID, 0.7))
        if numbered:
            figure.add(
                Text(left - 5, bottom - 5, f"{upright.low:g}", "end", 10, MUTED),
                Text(left - 5, top + 5, f"{upright.high:g}", "end", 10, MUTED),
                Text(left - 46, top + _SIDE / 2, upright.title, "middle", 12, MUTED, upright=True),
            )


def _square(axes: Sequence[Axis], cell: Cell, left: float, top: float, fill: str, tip: str) -> Line:
    width = _SIDE / axes[0].bins
    height, row = (_SIDE / axes[1].bins, cell[1]) if len(axes) > 1 else (_SIDE, 0)
    x, y = left + width * cell[0], top + _SIDE - height * row
    return rectangle(x + 0.4, y - 0.4, x + width - 0.4, y - height + 0.4, fill, tip=tip)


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
