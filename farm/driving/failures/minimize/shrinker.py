"""Shrinks one failing road: first its length, then the number of its points.

Every candidate is a piece of the road, left where it lies on the map, so its bend is the same bend. Bisection
won't do: BeamNG's driver, and the built-in one, follow a graph whose gaps move with both ends of the road.
So after a ladder of likely pieces, it draws shorter ones at random, and varies those that nearly failed.
"""

import math
from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from farm.driving.failures.verify.verdicts import SAME_PLACE_M
from farm.driving.oracle.trace import Trace
from farm.driving.scenario.roads.points import Points
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.roads.validity import MAX_POINTS, validate
from farm.driving.scenario.setup import Setup

MAX_DRIVES = 60
_LEADS_M = (20, 30, 45, 65, 90, 130, 190, 280, 400)
_LEAST_LEAD_M = 12.0
# The oracle ends a drive 8 m before the road does.
_LEAST_TAIL_M = 10.0
# A straight run-up replaces only what lies further than this before the failure.
_BEND_M = 25.0
_SPACING_M = 5.0
# Once a road is halved, this many drives without progress end the search for a shorter one.
_PATIENCE = 12
_POINT_COUNTS = (2, 3, 4, 5, 7, 10)


class Symptom(NamedTuple):
    """How and where a drive failed. A stuck car has no `side`."""

    side: str | None
    x: float
    y: float

    def matches(self, other: "Symptom | None") -> bool:
        """Whether another drive failed on the same side at the same place."""
        return (
            other is not None and other.side == self.side and math.dist(self[1:], other[1:]) <= SAME_PLACE_M
        )


class Seen(NamedTuple):
    """What came of a drive: its symptom if it failed, and its judged trace if it has one."""

    symptom: Symptom | None
    trace: Trace | None = None

    def margin_m(self, place: Symptom) -> float:
        """How near the car came to the lane's edge around a place."""
        if self.trace is None or self.trace.oob_distance is None:
            return math.inf
        around = np.hypot(self.trace.x - place.x, self.trace.y - place.y) < SAME_PLACE_M
        return float(self.trace.oob_distance[around].min(initial=math.inf))


class _Piece(NamedTuple):
    """So many metres before and after the failure."""

    lead_m: float
    tail_m: float
    straight_run_up: bool = False


class Shrinker:
    """`steps()` yields roads to drive, and is sent what was seen on each.

    `best` is the least road that showed the `symptom` on `confirmations` drives in a row. Until one has,
    it is the original, and `confirmed` is false. Without a symptom, the original's first drive gives it.
    """

    def __init__(
        self,
        points: Points,
        symptom: Symptom | None,
        setup: Setup,
        confirmations: int = 1,
        most: int = MAX_DRIVES,
    ) -> None:
        self.original = self.best = Road.from_points(points, setup.lane_width_m)
        self.confirmed, self.drives = False, 0
        self._symptom, self._setup, self._confirmations, self._most = symptom, setup, confirmations, most
        self._rng = np.random.default_rng(0)
        self._along = np.concatenate([[0.0], np.hypot(*np.diff(self.original.spine, axis=0).T).cumsum()])
        self._at, self._last_margin_m = 0.0, math.inf
        self._misses: dict[_Piece, float] = {}

    def steps(self) -> Generator[Points, Seen, None]:
        """At most `most` roads."""
        if self._symptom is None:
            self.drives += 1
            self._symptom = (yield self.original.points).symptom
        if self._symptom is None:
            return
        self._at = self._along[np.hypot(*(self.original.lane_centre - self._symptom[1:]).T).argmin()]
        yield from self._try(self.original)
        if not self.confirmed and self._confirmations == 1:
            return  # A repeatable drive that no longer fails: something has changed since.
        piece = yield from self._shorten(self._most - min(len(_POINT_COUNTS), self._most // 5))
        for count in _POINT_COUNTS:
            for shape in dict.fromkeys([piece._replace(straight_run_up=True), piece]):
                road = self._cut(shape, count) if count < len(self.best.points) else None
                if road and road.length_m <= min(self.best.length_m + 0.5, self.original.length_m):
                    yield from self._try(road)

    def _shorten(self, last: int) -> Generator[Points, Seen, _Piece]:
        best, until = _Piece(self._at, self._along[-1] - self._at), last
        ladder = [_Piece(lead, 15.0) for lead in _LEADS_M if lead < self._at] + [_Piece(self._at, 15.0)]
        for _ in range(20 * self._most):  # Invalid roads cost no drive, so they need a limit of their own.
            if self.drives >= until:
                break
            piece = ladder.pop(0) if ladder else self._draw(self.drives / self._most)
            road = self._cut(piece)
            if road is None or road.length_m > self.best.length_m - 1:
                continue
            if not (yield from self._try(road)):
                self._misses[piece] = self._last_margin_m
                continue
            best = piece
            if road.length_m <= self.original.length_m / 2:
                until = min(last, self.drives + _PATIENCE)
        return best

    def _draw(self, spent: float) -> _Piece:
        """A piece that may beat the best. Until drives run short, it aims at half the original."""
        rng, longest = self._rng, self.best.length_m - 1
        if spent < 0.8:
            longest = min(longest, max(self.original.length_m / 2, 40.0))
        misses = [piece for piece, margin in self._misses.items() if margin < math.inf]
        nearest = sorted(
            (one for one in misses if one.lead_m + one.tail_m < longest), key=self._misses.__getitem__
        )
        if nearest and 0.35 < spent < 0.8 and rng.random() < 0.6:
            lead, tail, straight = nearest[rng.integers(min(3, len(nearest)))]
            lead, tail = lead + rng.normal(0, 1), tail + rng.normal(0, 3)
            return _Piece(max(_LEAST_LEAD_M, lead), max(_LEAST_TAIL_M, tail), straight)
        # Most failures need little road, and some need a long run-up for their speed.
        spare = max(0.0, longest - _LEAST_LEAD_M - _LEAST_TAIL_M)
        spare = (
            min(spare, 55) * rng.uniform(0.2, 1)
            if spent < 0.8 and rng.random() < 0.75
            else spare * rng.uniform(0.6, 1)
        )
        lead = min(self._at, _LEAST_LEAD_M + spare * rng.random())
        return _Piece(lead, _LEAST_TAIL_M + spare - max(0.0, lead - _LEAST_LEAD_M), rng.random() < 0.4)

    def _cut(self, piece: _Piece, count: int | None = None) -> Road | None:
        """The piece as evenly spaced points, if that is a valid road."""
        start, end = max(0.0, self._at - piece.lead_m), min(self._along[-1], self._at + piece.tail_m)
        count = count or min(MAX_POINTS, math.ceil((end - start) / _SPACING_M) + 1)
        places, spine = np.linspace(start, end, count), self.original.spine @ [1, 1j]
        line = np.interp(places, self._along, spine)
        if piece.straight_run_up and (joint := self._at - _BEND_M) > start:
            here, ahead = np.interp([joint, joint + 1], self._along, spine)
            line = np.where(
                places < joint, here + (places - joint) * (ahead - here) / abs(ahead - here), line
            )
        points = np.column_stack([line.real, line.imag]).round(3)
        return validate(points, self._setup.map_size, self._setup.lane_width_m).road

    def _try(self, road: Road) -> Generator[Points, Seen, bool]:
        if self._symptom is None or self.drives + self._confirmations > self._most:
            return False
        for _ in range(self._confirmations):
            self.drives += 1
            seen = yield road.points
            self._last_margin_m = seen.margin_m(self._symptom)
            if not self._symptom.matches(seen.symptom):
                return False
        self.best, self.confirmed = road, True
        return True
