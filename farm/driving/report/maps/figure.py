"""A cut through a safety map, as a picture."""

from collections.abc import Sequence

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure as Sheet
from matplotlib.patches import Patch

from farm.driving.analysis.regions.boundary import Floats
from farm.driving.analysis.regions.safety_map import SafetyMap
from farm.engine.report.figure import WIDTH, Figure, add_axes
from farm.engine.report.labels import shortened
from farm.engine.report.palette import INK, PAPER

# For `SafetyMap.verdicts`, of one agent and of two.
_COLOURS = (
    ("#bfe0f5", "#d55e00", "#bfe0f5", "#5d6878", "#f3f3f3"),
    ("#bfe0f5", "#d55e00", "#7b3294", "#5d6878", "#f3f3f3"),
)
NEAR = 0.1
"""A test is drawn if it lies this near to the cut, as a share of each other parameter's range."""

_CELLS, _HEIGHT, _MAX_DOTS = 120, 250, 300


def colours_of(known: SafetyMap) -> Sequence[str]:
    """One for each verdict."""
    return _COLOURS[len(known.samples) - 1]


def map_figure(name: str, title: str, known: SafetyMap, shown: Sequence[int], through: Floats) -> Figure:
    """The map over one or two axes, cut at a place on the others."""
    axes, colours = [known.axes[number] for number in shown], colours_of(known)
    others = [number for number in range(len(known.axes)) if number not in shown]

    def draw(sheet: Sheet) -> None:
        places = known.cut(shown, through, _CELLS)
        verdicts = known.judge(places.reshape(-1, len(through))).reshape(places.shape[:2])
        plot = add_axes(sheet, 60, 8, WIDTH - 76, _HEIGHT)
        ends = [(axis.low - 0.5, axis.high + 0.5) if axis.words else axis[1:3] for axis in axes]
        (left, right), (bottom, top), *_ = *ends, (0, 1)
        extent = left, right, bottom, top
        pixels = np.array(list(map(to_rgb, colours)))[verdicts]
        plot.imshow(pixels, origin="lower", extent=extent, aspect="auto", interpolation="none", zorder=2)
        for points, has_failed, _ in known.samples if len(known.samples) == 1 else ():
            rows = np.flatnonzero((abs(points - through)[:, others] <= NEAR).all(axis=1))[:_MAX_DOTS]
            at = [
                axis.low + points[rows, n] * (1 if axis.words else axis.high - axis.low)
                for n, axis in zip(shown, axes, strict=True)
            ]
            x, y = (*at, np.linspace(0.1, 0.9, len(rows)))[:2]
            plot.scatter(x, y, 9, np.where(has_failed[rows], INK, PAPER), ec=INK, lw=0.4, zorder=3)
        plot.set(xlim=extent[:2], ylim=extent[2:])
        plot.yaxis.set_visible(len(axes) > 1)
        for side, axis in zip((plot.xaxis, plot.yaxis), axes, strict=False):
            side.set_label_text(shortened(axis.name, 40))
            if axis.words:
                side.set_ticks(range(len(axis.words)), [shortened(word, 7) for word in axis.words])
        keys = dict(zip(known.verdicts, colours, strict=True))
        patches = [
            Patch(fc=colour, ec=INK, lw=0.3, label=shortened(word, 28)) for word, colour in keys.items()
        ]
        sheet.legend(
            handles=patches,
            loc="lower center",
            bbox_to_anchor=(0.5, 0),
            ncols=2,
            fontsize=11,
            borderaxespad=0,
        )

    values = [(known.axes[n], known.axes[n].value(through[n])) for n in others]
    cut = ", ".join(f"{axis.name} {value if axis.words else f'{value:.3g}'}" for axis, value in values)
    dots = "Dots are tests near this cut; the black ones failed." * (len(known.samples) == 1)
    return Figure(name, title, WIDTH, _HEIGHT + 106, draw, f"At {cut}. " * bool(cut) + dots)
