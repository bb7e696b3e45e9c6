"""The one oracle that judges every drive, whole or step by step."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from farm.core.compiled import njit
from farm.driving.oracle.contact import Margins, first_contact
from farm.driving.oracle.episode import describe_obe
from farm.driving.oracle.lane import Lane
from farm.driving.oracle.records import REASONS, FailureKind, Finding, Outcome
from farm.driving.oracle.trace import Samples, Trace, pack
from farm.driving.scenario.roads.road import Road

if TYPE_CHECKING:
    from farm.driving.scenario.script import Scenario
    from farm.driving.scenario.setup import Setup

GOAL_RADIUS_M = 8.0
STUCK_RADIUS_M = 1.0
STUCK_AFTER_S = 10.0
_ABSURD = 1e12

# A car that stands with somebody this near ahead, in or beside its lane, is waiting and not stuck.
_WAITS_WITHIN_M, _BESIDE_M = 200.0, 2.0

_UNDECIDED, _GOAL, _STUCK, _OBE, _CONTACT, _NOT_FINITE, _BAD_CLOCK, _BAD_BOX = range(8)
_VERDICTS: dict[int, FailureKind] = {_STUCK: "stuck", _OBE: "lane_departure", _CONTACT: "collision"}
_ERRORS = {
    _UNDECIDED: "The trace ends at observation {}, short of the goal and without a failure",
    _NOT_FINITE: "Observation {} of the trace holds NaN or an absurdly large number",
    _BAD_CLOCK: "Observation {} of the trace has a time that is negative or runs backwards",
    _BAD_BOX: "Observation {} of the trace has a car box that is not a finite, convex shape",
}


def judge(road: Road, setup: "Setup", trace: Trace) -> Finding:
    """What became of a drive, as it is stored: with its packed trace and its OBE, unless it is an error."""
    finding, judged = judge_and_cut(road, setup, trace)
    if finding.outcome == "error":
        return finding._replace(duration_s=0.0)
    obe = describe_obe(road, judged) if finding.failure == "lane_departure" else None
    return finding._replace(trace=pack(judged), obe=obe)


def judge_and_cut(road: Road, setup: "Setup", trace: Trace) -> tuple[Finding, Trace]:
    """A drive's verdict and figures, and its trace up to the verdict or just before a faulty observation.

    Each observation is checked for a collision, the goal, a stuck car and an OBE, in that order, until one
    holds. A scenario that has reached its end without any of them is passed.
    """
    if not len(trace):
        return Finding("error", "The trace is empty"), trace
    oracle = Oracle(road, setup)
    poses = trace.t, trace.x, trace.y, trace.heading_rad
    ending, count, shares = oracle._advance(*poses, trace.box, trace.z, trace.others)
    margins: dict[str, Any] = {}
    if road.scenario and ending < _NOT_FINITE:
        touched, *figures = first_contact(trace.t[:count], *boxes_in(trace.head(count), road.scenario))
        ending, count = (_CONTACT, touched) if touched else (ending or _GOAL, count)
        margins = Margins(*figures)._asdict() if road.scenario.others else {}
    if not (finite := np.isfinite(trace.speed_mps[:count])).all():
        ending, count = _NOT_FINITE, int(finite.argmin()) + 1
    failure = _VERDICTS.get(ending)
    outcome: Outcome = "error" if ending in _ERRORS else "fail" if failure else "pass"
    reason = _ERRORS[ending].format(count) if ending in _ERRORS else REASONS[failure]
    kept = count - 1 if ending >= _NOT_FINITE else count

    judged = trace.head(kept)
    judged.oob_percentage = shares[:kept]
    judged.oob_distance = distances = oracle._lane.oob_distance(judged.x, judged.y)
    if not kept:
        return Finding(outcome, reason), judged
    lane = float(shares[:kept].max()), float(distances.min())
    return Finding(outcome, reason, *lane, float(judged.t[-1]), failure=failure, **margins), judged


def boxes_in(trace: Trace, scenario: "Scenario") -> tuple[Samples, Samples, Samples]:
    """A scenario's drive as `contact` takes it. The car is as large as the trace's box, if there is one."""
    assert trace.others is not None
    size = scenario.start.length_m, scenario.start.width_m
    if trace.box is not None:
        size = math.dist(*trace.box[0, 1:3]), math.dist(*trace.box[0, :2])
    halves = np.array([size, *(other.size_m for other in scenario.others)]) / 2
    return np.array((trace.x, trace.y, trace.heading_rad)).T.copy(), trace.others, halves


class Oracle:
    """Tells a slow simulator when to stop: at the very observation at which `judge` will cut its trace."""

    def __init__(self, road: Road, setup: "Setup") -> None:
        self._lane = Lane(road)
        self._goal = (float(road.spine[-1, 0]), float(road.spine[-1, 1]))
        self._tolerance = float(setup.oob_tolerance)
        # Time, x and y of the reference for being stuck, then the latest time.
        self._memory = np.array([0.0, math.inf, math.inf, 0.0])
        self._ending = _UNDECIDED
        self._scenario = road.scenario
        self._last: list[tuple[Any, ...]] = []

    def observe(
        self,
        t: float,
        x: float,
        y: float,
        heading_rad: float,
        box: ArrayLike | None = None,
        z: float = 0.0,
        others: Samples | None = None,
    ) -> bool:
        """Take the next observation; True once there is a verdict. The last three are as in `Trace`."""
        if self._ending != _UNDECIDED:
            return True
        ts, xs, ys, headings, zs = np.array([[t], [x], [y], [heading_rad], [z]], dtype=np.float64)
        boxes = None if box is None else np.asarray(box, dtype=np.float64).reshape(1, 4, 2)
        around = None if others is None else others[None]
        self._ending = self._advance(ts, xs, ys, headings, boxes, zs, around)[0]
        if self._scenario and around is not None and self._ending == _UNDECIDED:
            if not self._last:
                first = Trace(ts, xs, ys, headings, zs, box=boxes, others=around)
                self._halves = boxes_in(first, self._scenario)[2]
            self._last = [*self._last[-1:], (t, (x, y, heading_rad), others)]
            times, car, around = (np.array(part, dtype=np.float64) for part in zip(*self._last, strict=True))
            self._ending = _CONTACT if first_contact(times, car, around, self._halves)[0] else _UNDECIDED
        return self._ending != _UNDECIDED

    def _advance(
        self,
        t: Samples,
        x: Samples,
        y: Samples,
        heading: Samples,
        boxes: Samples | None,
        z: Samples | None,
        others: Samples | None,
    ) -> tuple[int, int, Samples]:
        """The ending, collisions aside, how many observations it took, and each one's share outside."""
        shares = self._lane.oob_share_at(x, y, heading) if boxes is None else self._lane.oob_share(boxes)
        zeros = np.zeros(len(t))
        rows, memory = (
            np.array((t, x, y, heading, zeros if z is None else z, shares, zeros)),
            self._memory.copy(),
        )
        ending, count = _first_ending(rows, self._goal, self._tolerance, self._memory)
        if ending == _STUCK and others is not None and others.size:
            rows[-1], self._memory = self._is_waiting(x, y, heading, others), memory
            ending, count = _first_ending(rows, self._goal, self._tolerance, self._memory)
        return ending, count, shares

    def _is_waiting(self, x: Samples, y: Samples, heading: Samples, others: Samples) -> ArrayLike:
        other_x, other_y = others[..., 0], others[..., 1]
        ahead = (other_x - x[:, None]) * np.cos(heading)[:, None] + (other_y - y[:, None]) * np.sin(heading)[
            :, None
        ]
        inside = self._lane.oob_distance(other_x.ravel(), other_y.ravel()).reshape(ahead.shape)
        return ((ahead > 0) & (ahead < _WAITS_WITHIN_M) & (inside > -_BESIDE_M)).any(axis=1)


@njit(cache=True)
def _first_ending(
    rows: Samples, goal: tuple[float, float], tolerance: float, memory: Samples
) -> tuple[int, int]:
    for i in range(rows.shape[1]):
        t, x, y, heading, z, share = rows[0, i], rows[1, i], rows[2, i], rows[3, i], rows[4, i], rows[5, i]
        if not abs(t) + abs(x) + abs(y) + abs(heading) + abs(z) < _ABSURD:
            return _NOT_FINITE, i + 1
        if t < memory[3]:
            return _BAD_CLOCK, i + 1
        if math.isnan(share):
            return _BAD_BOX, i + 1
        memory[3] = t
        if (x - goal[0]) ** 2 + (y - goal[1]) ** 2 + z**2 < GOAL_RADIUS_M**2:
            return _GOAL, i + 1
        if (x - memory[1]) ** 2 + (y - memory[2]) ** 2 > STUCK_RADIUS_M**2:
            memory[0], memory[1], memory[2] = t, x, y
        elif t - memory[0] > STUCK_AFTER_S:
            if not rows[6, i]:
                return _STUCK, i + 1
            memory[0] = t
        if share > tolerance:
            return _OBE, i + 1
    return _UNDECIDED, rows.shape[1]
