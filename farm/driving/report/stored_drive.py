"""A stored test with its road and trace, as pictures and playback need it."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from farm.core.errors import InputError
from farm.driving.analysis.measures.runs import StoredRun, polylines
from farm.driving.oracle.records import Obe
from farm.driving.oracle.trace import Samples, Trace
from farm.driving.scenario.roads.points import Points, unpack_points
from farm.driving.scenario.script import Participant, setup_for
from farm.driving.scenario.setup import Setup
from farm.engine.report.labels import printable, shortened
from farm.engine.report.palette import colours_for

if TYPE_CHECKING:
    from farm.driving.scenario.roads.road import Road

_MARGIN_M = 60


@dataclass(frozen=True)
class Drive:
    """What is known of a test. An invalid road may have no spline, and a trace may not have been kept.

    `setup` has the test's own conditions, and `row` is that of `tests`.
    """

    row: dict[str, Any]
    setup: Setup
    points: Points
    road: "Road | None"
    trace: Trace | None
    obe: Obe | None

    @property
    def index(self) -> int:
        """The test's number in its run."""
        return self.row["index"]

    @property
    def exit(self) -> Points | None:
        """Where the car left its lane or collided, if it did and that was recorded."""
        if self.trace and self.row["failure"] == "collision":
            return np.array([self.trace.x[-1], self.trace.y[-1]])
        return (
            np.array([self.obe.x, self.obe.y])
            if self.obe and math.isfinite(self.obe.x + self.obe.y)
            else None
        )

    def describe_exit(self) -> str:
        """Such as `Out on the left after 12.3 s, at 31 km/h.`"""
        if self.row["failure"] == "collision":
            impact = f"Impact at {self.row['impact_kmh']:.0f} km/h after {self.row['duration_s']:.1f} s"
            return f"{impact}; the careful driver {'avoids it' if self.row['avoidable'] else 'fails too'}."
        if self.obe is None:
            return ""
        speed = self.trace.speed_mps[-1] * 3.6 if self.trace else math.nan
        return (
            (f"Out on the {self.obe.side}" if self.obe.side else "Out of its lane")
            + (f" after {self.obe.t:.1f} s" if math.isfinite(self.obe.t) else "")
            + (f", at {speed:.0f} km/h." if math.isfinite(speed) else ".")
        )

    @property
    def verdict(self) -> str:
        """The outcome, with how it came about."""
        reason = (self.row["reason"] or "").rstrip(".")
        return printable(f"{self.row['outcome']}: {reason}. {self.describe_exit()}").strip()

    def others(self) -> list[tuple[Participant, Samples]]:
        """Each other road user, with its corners at each observation."""
        from farm.driving.oracle.lane import car_boxes

        if not (self.road and self.road.scenario and self.trace) or self.trace.others is None:
            return []
        tracks = self.trace.others.transpose(1, 2, 0)
        return [
            (other, car_boxes(x, y, heading, tuple(np.repeat(other.size_m, 2) / 2)))
            for other, (x, y, heading, _) in zip(self.road.scenario.others, tracks, strict=True)
        ]

    def encounter(self) -> list[tuple[str, str, Samples]]:
        """The speed of whoever came nearest, and the gap to the nearest: a label, a unit and the values."""
        from farm.driving.oracle.contact import gaps
        from farm.driving.oracle.judge import boxes_in

        if not (self.others() and self.road and self.road.scenario and self.trace):
            return []
        car, others, halves = boxes_in(self.trace, self.road.scenario)
        each = [gaps(car, others[:, [k]].copy(), halves[[0, k + 1]]) for k in range(others.shape[1])]
        nearest = int(np.min(each, axis=1).argmin())
        name = shortened(self.road.scenario.others[nearest].name)
        return [(f"Speed of {name}", "km/h", 3.6 * others[:, nearest, 3]), ("Gap", "m", np.min(each, axis=0))]


def read_drive(run: StoredRun, position: int) -> Drive:
    """The test in a row of the run's tests."""
    # Numba loads only where there is work for it.
    from farm.driving.scenario.layout import lane_around
    from farm.driving.scenario.roads.road import Road

    rows = run.test_rows.slice(position, 1)
    row, points = rows.drop_columns("road_points").to_pylist()[0], polylines(rows["road_points"])[0]
    obe = next((run.obes[n] for n in np.flatnonzero(run.obe_positions == position)), None)
    road, setup, scenario, trace = None, run.setup, run.scenario(position), run.trace(row["index"])
    with suppress(InputError):
        setup = setup_for(scenario, setup) if scenario else setup
        if scenario and scenario.is_staged and row["outcome"] != "invalid":
            driven_m = np.hypot(np.diff(trace.x), np.diff(trace.y)).sum() if trace else 100
            road = lane_around(scenario.replacing(lane_width_m=setup.lane_width_m), driven_m, _MARGIN_M)
            points = points[:0]
        else:
            # Some imported failures come with a segment alone.
            known = points if len(points) or obe is None else unpack_points(obe.segment)
            road = Road.from_points(known, setup.lane_width_m)
    return Drive(row, setup, points, road, trace, obe)


def car_on(road: "Road", trace: Trace) -> Samples:
    """The car's corners at each observation."""
    from farm.driving.oracle.lane import car_boxes, outline_on

    if trace.box is not None and np.isfinite(trace.box).all():
        return trace.box
    return car_boxes(trace.x, trace.y, trace.heading_rad, outline_on(road))


def is_comparison(run: StoredRun) -> bool:
    """Whether it is from `farm compare`, where each setup is an agent and all drive the same roads."""
    return run.folder.campaign.name == "compare" and list(run.folder.campaign.tools) == ["replay"]


def colour_of(run: StoredRun) -> str:
    """The colour that the run has in its folder's report."""
    if is_comparison(run):
        return colours_for(run.folder.campaign.setups)[run.key.setup]
    return colours_for(run.folder.campaign.tools)[run.key.tool]
