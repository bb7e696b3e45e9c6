"""One test drawn from above: road, lane, trajectory and the point of exit."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Sheet
from matplotlib.patches import Polygon, Rectangle

from farm.core.errors import InputError
from farm.driving.analysis.measures.runs import StoredRun, polylines
from farm.driving.oracle.records import Obe
from farm.driving.oracle.trace import Trace
from farm.driving.scenario.roads.points import Points, unpack_points
from farm.engine.report.figure import Figure, add_axes
from farm.engine.report.palette import GRID, INK, MUTED, PAPER, colours_for

if TYPE_CHECKING:
    from farm.driving.scenario.roads.road import Road

VERGE, OTHER_LANE, OWN_LANE, EXIT = "#f1f4ef", "#c5cbd4", "#ffffff", "#c1121f"
_CARD = 200
_CLOSE_UP_M = 56.0
_INSET = 0.26  # Of the card's side.
_MAX_POINTS = 400


@dataclass(frozen=True)
class Drive:
    """What is known of a test. An invalid road may have no spline, and a trace may not have been kept."""

    index: int
    points: Points
    road: "Road | None"
    trace: Trace | None
    obe: Obe | None

    @property
    def exit(self) -> Points | None:
        """Where the car left its lane, if it did and that was recorded."""
        return (
            np.array([self.obe.x, self.obe.y])
            if self.obe and math.isfinite(self.obe.x + self.obe.y)
            else None
        )

    def describe_exit(self) -> str:
        """Such as `Out on the left after 12.3 s, at 31 km/h.`"""
        if self.obe is None:
            return ""
        speed = self.trace.speed_mps[-1] * 3.6 if self.trace else math.nan
        return (
            (f"Out on the {self.obe.side}" if self.obe.side else "Out of its lane")
            + (f" after {self.obe.t:.1f} s" if math.isfinite(self.obe.t) else "")
            + (f", at {speed:.0f} km/h." if math.isfinite(speed) else ".")
        )


def read_drive(run: StoredRun, position: int) -> Drive:
    """The test in a row of the run's tests."""
    from farm.driving.scenario.roads.road import Road  # Numba loads only where there is work for it.

    index, points = (
        int(run.column("index")[position]),
        polylines(run.test_rows["road_points"][position : position + 1])[0],
    )
    obe = next((run.obes[n] for n in np.flatnonzero(run.obe_positions == position)), None)
    road = None
    with suppress(InputError):
        # Some imported failures come with a segment alone.
        known = points if len(points) or obe is None else unpack_points(obe.segment)
        road = Road.from_points(known, run.setup.lane_width_m)
    return Drive(index, points, road, run.trace(index), obe)


def is_comparison(run: StoredRun) -> bool:
    """Whether it is from `farm compare`, where each setup is an agent and all drive the same roads."""
    return run.folder.campaign.name == "compare" and list(run.folder.campaign.tools) == ["replay"]


def colour_of(run: StoredRun) -> str:
    """The colour that the run has in its folder's report."""
    if is_comparison(run):
        return colours_for(run.folder.campaign.setups)[run.key.setup]
    return colours_for(run.folder.campaign.tools)[run.key.tool]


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
            for edge, fill in ((road.left_edge, OTHER_LANE), (road.spine, OWN_LANE)):
                outline = np.concatenate([edge[part], road.right_edge[part][::-1]])
                axes.add_artist(Polygon(outline, fc=fill, ec=MUTED, lw=0.6))
    if trace := drive.trace:
        axes.plot(trace.x, trace.y, color=colour, lw=1.6)
        axes.add_artist(Polygon(_last_box(trace), fc=colour, ec=INK, lw=0.8, alpha=0.55, zorder=2))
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


def _last_box(trace: Trace) -> Points:
    from farm.driving.oracle.lane import car_boxes

    return (
        trace.box[-1]
        if trace.box is not None
        else car_boxes(trace.x[-1:], trace.y[-1:], trace.heading_rad[-1:])[0]
    )
