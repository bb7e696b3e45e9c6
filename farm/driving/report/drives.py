"""One test drawn from above: road, lane, trajectory and the point of exit."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from farm.core.errors import InputError
from farm.driving.measures.runs import StoredRun, polylines
from farm.driving.oracle.trace import Trace
from farm.driving.records import Obe
from farm.driving.roads.points import Points, unpack_points
from farm.engine.report.figure import Dot, Figure, Line, Text, rectangle
from farm.engine.report.palette import GRID, INK, MUTED, PAPER

if TYPE_CHECKING:
    from farm.driving.roads.road import Road

VERGE, OTHER_LANE, OWN_LANE, EXIT = "#f1f4ef", "#c5cbd4", "#ffffff", "#c1121f"
_CARD = 256
_CLOSE_UP_M = 56.0
_INSET = 66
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


@dataclass(frozen=True)
class Viewport:
    """Shows the square of `span_m` around `centre` in the square of `size` pixels at `left`, `top`."""

    centre: Points
    span_m: float
    left: float
    top: float
    size: float

    @classmethod
    def around(cls, points: Points, margin_m: float, left: float, top: float, size: float) -> "Viewport":
        """The smallest that shows all the points."""
        low, high = points.min(axis=0), points.max(axis=0)
        return cls((low + high) / 2, float((high - low).max()) + 2 * margin_m, left, top, size)

    def __call__(self, points: Points) -> Points:
        """Metres to pixels."""
        return ((points - self.centre) * (1, -1) / self.span_m + 0.5) * self.size + (self.left, self.top)

    def stretches(self, line: Points) -> list[slice]:
        """The parts of a line that are in or near view, thinned where they are long."""
        near = (np.abs(line - self.centre) < self.span_m / 2 + 12).all(axis=1)
        edges = np.flatnonzero(np.diff(near, prepend=False, append=False)).reshape(-1, 2)
        return [slice(start, end, 1 + (end - start) // _MAX_POINTS) for start, end in edges.tolist()]


def read_drive(run: StoredRun, position: int) -> Drive:
    """The test in a row of the run's tests."""
    from farm.driving.roads.road import Road  # Numba loads only where there is work for it.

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
    return Drive(index, points, road, run.folder.trace(run.key, index), obe)


def close_up(name: str, title: str, drive: Drive, colour: str) -> Figure:
    """The surroundings of the exit, with the whole road in a corner."""
    figure = Figure(name, title, _CARD, _CARD, [rectangle(0, 0, _CARD, _CARD, VERGE)])
    if drive.road is None:
        return figure
    if drive.exit is None:
        draw_drive(figure, Viewport.around(drive.road.spine, 10, 0, 0, _CARD), drive, colour)
        return figure
    view = Viewport(drive.exit, _CLOSE_UP_M, 0, 0, _CARD)
    draw_drive(figure, view, drive, colour)
    # The inset takes the corner that is farthest from any road.
    corners = np.array([(x, y) for y in (4, _CARD - _INSET - 4) for x in (4, _CARD - _INSET - 4)])
    clearance = np.abs(view(drive.road.spine)[:, None] - (corners + _INSET / 2)).max(axis=2).min(axis=0)
    (left, top), (bar_left, bar_top) = corners[(-clearance).argsort()[:2]].tolist()
    inset = Viewport.around(drive.road.spine, 0, left + 7, top + 7, _INSET - 14)
    exit_x, exit_y = inset(drive.exit).tolist()
    outline = inset(drive.road.spine[:: 1 + len(drive.road.spine) // 60])
    figure.add(
        rectangle(left, top, left + _INSET, top + _INSET, PAPER, GRID),
        Line(outline, MUTED, 1.6),
        Dot(outline[0, 0], outline[0, 1], 2.2, PAPER, MUTED),
        Dot(exit_x, exit_y, 3, EXIT),
    )
    draw_scale_bar(figure, view, min(bar_left + 6, _CARD - 86), 16 if bar_top == 4 else _CARD - 14, 10)
    return figure


def draw_drive(figure: Figure, view: Viewport, drive: Drive, colour: str) -> None:
    """The road with the car's own lane in white, the trajectory, the car at its last pose, and the exit."""
    if road := drive.road:
        for part in view.stretches(road.spine):
            left, spine, right = (view(line[part]) for line in (road.left_edge, road.spine, road.right_edge))
            figure.add(
                Line(np.concatenate([left, right[::-1]]), MUTED, 0.8, OTHER_LANE),
                Line(np.concatenate([spine, right[::-1]]), MUTED, 0.8, OWN_LANE),
            )
    if trace := drive.trace:
        path = np.c_[trace.x, trace.y]
        figure.add(*(Line(view(path[part]), colour, 2) for part in view.stretches(path)))
        figure.add(Line(view(_last_box(trace)), INK, 1, colour, opacity=0.55))
    if drive.exit is not None:
        x, y = view(drive.exit).tolist()
        figure.add(
            Dot(x, y, 17, None, EXIT, 1.6), Dot(x, y, 2.4, EXIT, PAPER, 0.8, tip=drive.describe_exit())
        )


def draw_scale_bar(figure: Figure, view: Viewport, left: float, y: float, length_m: float) -> None:
    """A bar of a known length."""
    right = left + length_m / view.span_m * view.size
    figure.add(Line([(left, y), (right, y)], INK, 1.5), Text(right + 5, y, f"{length_m:g} m", size=10))


def _last_box(trace: Trace) -> Points:
    from farm.driving.oracle.lane import car_boxes

    return (
        trace.box[-1]
        if trace.box is not None
        else car_boxes(trace.x[-1:], trace.y[-1:], trace.heading_rad[-1:])[0]
    )
