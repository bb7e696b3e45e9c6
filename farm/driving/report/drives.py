"""One test drawn from above: road, lane, trajectory and the point of exit."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Sheet
from matplotlib.patches import Polygon, Rectangle

from farm.driving.report.stored_drive import Drive, car_on
from farm.driving.scenario.roads.points import Points
from farm.engine.report.figure import Figure, add_axes
from farm.engine.report.palette import GRID, INK, MUTED, PAPER

if TYPE_CHECKING:
    from farm.driving.scenario.roads.road import Road

VERGE, OTHER_LANE, OWN_LANE, EXIT = "#f1f4ef", "#c5cbd4", "#ffffff", "#c1121f"
OTHERS = "#4b5563"
_CARD = 200
_CLOSE_UP_M = 56.0
_INSET = 0.26  # Of the card's side.
_MAX_POINTS = 400


def lanes_of(road: "Road") -> list[tuple[Points, Points, str]]:
    """Each lane's left and right edge, and its colour. The car's own is the last."""
    lanes = [(road.left_edge, road.spine, OTHER_LANE)]
    if scenario := road.scenario:
        across, own = (road.left_edge - road.spine) / road.lane_width_m, scenario.start.lane
        shifts_m = [
            scenario.left_m(lane) - scenario.left_m(own)
            for lane in range(-scenario.oncoming, scenario.lanes + 1)
            if lane not in (0, own)
        ]
        lanes = [(road.spine + m * across, road.right_edge + m * across, OTHER_LANE) for m in shifts_m]
    return [*lanes, (road.spine, road.right_edge, OWN_LANE)]


def close_up(name: str, title: str, drive: Drive, colour: str) -> Figure:
    """The surroundings of the exit, with the whole road in a corner."""

    def draw(sheet: Sheet) -> None:
        axes = add_axes(sheet, 0, 0, _CARD, _CARD)
        axes.set_axis_off()
        axes.add_artist(Rectangle((0, 0), 1, 1, fc=VERGE, transform=axes.transAxes))
        if drive.road is None:
            return
        if drive.exit is None:
            look_at(axes, drive.road.spine, margin_m=10)
        else:
            look_at(axes, drive.exit[None], margin_m=_CLOSE_UP_M / 2)
            if drive.road.scenario:
                draw_scale_bar(axes, 0.04, 0.06, 10)
            else:
                _draw_inset(axes, drive.road.spine, drive.exit)
        draw_drive(axes, drive, colour)

    return Figure(name, title, _CARD, _CARD, draw)


def look_at(axes: Axes, points: Points, margin_m: float) -> None:
    """Show the smallest square that holds all the points."""
    low, high = points.min(axis=0), points.max(axis=0)
    (x, y), reach = (low + high) / 2, (high - low).max() / 2 + margin_m
    axes.set_xlim(x - reach, x + reach)
    axes.set_ylim(y - reach, y + reach)


def draw_drive(axes: Axes, drive: Drive, colour: str) -> None:
    """The road with the car's own lane in white, the trajectory, the car at its last pose, and the exit."""
    if road := drive.road:
        for part in _in_view(axes, road.spine):
            for left, right, fill in lanes_of(road):
                axes.add_artist(
                    Polygon(np.concatenate([left[part], right[part][::-1]]), fc=fill, ec=MUTED, lw=0.6)
                )
    for _, boxes in drive.others():
        axes.plot(*boxes.mean(axis=1).T, color=OTHERS, lw=1, ls="--")
        axes.add_artist(Polygon(boxes[-1], fc=OTHERS, ec=INK, lw=0.8, alpha=0.7, zorder=2))
    if road and (trace := drive.trace):
        axes.plot(trace.x, trace.y, color=colour, lw=1.6)
        axes.add_artist(Polygon(car_on(road, trace)[-1], fc=colour, ec=INK, lw=0.8, alpha=0.55, zorder=2))
    if drive.exit is not None:
        axes.plot(*drive.exit, "o", ms=27, mfc="none", mec=EXIT, mew=1.3)
        axes.plot(*drive.exit, "o", ms=4, mfc=EXIT, mec=PAPER, mew=0.6)


def draw_scale_bar(axes: Axes, left: float, y: float, length_m: float) -> None:
    """A bar of a known length. Its place is given in shares of the axes."""
    right = left + length_m / axes.viewLim.width
    axes.plot([left, right], [y, y], color=INK, lw=1.2, transform=axes.transAxes)
    axes.text(right + 0.02, y, f"{length_m:g} m", size=11, va="center", transform=axes.transAxes)


def _draw_inset(axes: Axes, spine: Points, exit_point: Points) -> None:
    """The whole road and a scale bar, in the two corners that are farthest from any road."""
    corners = np.array([(x, y) for y in (0.98 - _INSET, 0.02) for x in (0.02, 0.98 - _INSET)])
    seen = axes.transLimits.transform(spine)
    clearance = np.abs(seen[:, None] - (corners + _INSET / 2)).max(axis=2).min(axis=0)
    corner, (bar_x, bar_y) = corners[(-clearance).argsort()[:2]]
    low, high = spine.min(axis=0), spine.max(axis=0)
    points = np.concatenate([spine[:: 1 + len(spine) // 60], [exit_point]])
    x, y = (corner + _INSET * (0.5 + 0.8 * (points - (low + high) / 2) / (high - low).max())).T
    on_top: dict[str, Any] = {"transform": axes.transAxes, "zorder": 3}
    axes.add_artist(Rectangle(tuple(corner), _INSET, _INSET, fc=PAPER, ec=GRID, **on_top))
    axes.plot(x[:-1], y[:-1], "-o", color=MUTED, lw=1.3, markevery=[0], ms=3.5, mfc=PAPER, **on_top)
    axes.plot(x[-1], y[-1], "o", color=EXIT, ms=4, **on_top)
    draw_scale_bar(axes, min(bar_x + 0.02, 0.62), 0.94 if bar_y > 0.5 else 0.06, 10)


def _in_view(axes: Axes, line: Points) -> list[slice]:
    """The parts of a line that are in or near view, thinned where they are long."""
    low, high = axes.viewLim.padded(12).get_points()
    near = ((line > low) & (line < high)).all(axis=1)
    edges = np.flatnonzero(np.diff(near, prepend=False, append=False)).reshape(-1, 2)
    return [slice(start, end, 1 + (end - start) // _MAX_POINTS) for start, end in edges.tolist()]
