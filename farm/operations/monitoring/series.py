"""Measurements over time that take the same memory however long the farm runs."""

from bisect import bisect_left
from collections import deque
from itertools import accumulate
from typing import Any

# From the built-in simulator's milliseconds to BeamNG's minutes.
BUCKETS_S = (0.001, 0.005, 0.025, 0.1, 0.5, 1.0, 2.5, 5.0, 10.0, 20.0, 40.0, 60.0, 120.0, 300.0, 900.0)


class Histogram:
    """Durations, counted in `BUCKETS_S`."""

    def __init__(self) -> None:
        self._counts = [0] * (len(BUCKETS_S) + 1)
        self.sum_s = 0.0

    def observe(self, seconds: float) -> None:
        self._counts[bisect_left(BUCKETS_S, seconds)] += 1
        self.sum_s += seconds

    def buckets(self) -> list[tuple[str, int]]:
        """Upper bounds and cumulative counts, as Prometheus has them."""
        return list(zip([*map(str, BUCKETS_S), "+Inf"], accumulate(self._counts), strict=True))


class Recent:
    """A sum over a sliding window, which moves in twentieths."""

    def __init__(self, window_s: float) -> None:
        self._step_s = window_s / 20
        self._window_s = window_s
        self._steps: deque[list[float]] = deque(maxlen=21)

    def add(self, now: float, amount: float = 1) -> None:
        if self._steps and now - self._steps[-1][0] < self._step_s:
            self._steps[-1][1] += amount
        else:
            self._steps.append([now, amount])

    def clear(self) -> None:
        self._steps.clear()

    def total(self, now: float) -> float:
        return sum(amount for began, amount in self._steps if now - began <= self._window_s)


class Throughput:
    """Tests and OBEs in bins that widen from a second to about a minute, and then slide."""

    _MAX_BINS = 240
    _MAX_STEP_S = 64

    def __init__(self, now: float) -> None:
        self._start = now
        self._step_s = 1
        self._tests = [0]
        self._obes = [0]

    def add(self, now: float, obe: bool) -> None:
        self._advance(now)
        self._tests[-1] += 1
        self._obes[-1] += obe

    def describe(self, now: float) -> dict[str, Any]:
        """The bins, oldest first. The last one is still filling."""
        self._advance(now)
        return {"start": self._start, "step_s": self._step_s, "tests": self._tests[:], "obes": self._obes[:]}

    def _advance(self, now: float) -> None:
        if now < self._start + self._step_s * len(self._tests):
            return
        while now - self._start >= self._step_s * self._MAX_BINS and self._step_s < self._MAX_STEP_S:
            self._step_s *= 2
            for bins in (self._tests, self._obes):
                bins[:] = [sum(bins[i : i + 2]) for i in range(0, len(bins), 2)]
        wanted = int((now - self._start) // self._step_s) + 1
        dropped = max(0, wanted - self._MAX_BINS)
        self._start += dropped * self._step_s
        for bins in (self._tests, self._obes):
            del bins[:dropped]
            bins.extend([0] * (wanted - dropped - len(bins)))


class Pace:
    """How fast work gets done, over the latest half of the time worked or more.

    Time counts from one piece of work to the next, and only if nothing stood still in between. A standstill
    is noticed late, so all of its stretch is left out.
    """

    _MIN_SPAN_S = 2.0

    def __init__(self) -> None:
        self._marks: list[tuple[float, float]] = []
        self._gap_s = 1.0
        self._worked_s = self._work = self._waited_s = 0.0
        # Start-up says nothing about the pace either.
        self._stood_still = True

    def note(self, seconds: float, work: float, stood_still: bool) -> None:
        """Take the time that has passed since the last call, and the work done in it."""
        self._waited_s += seconds
        self._stood_still |= stood_still
        if work <= 0:
            return
        if not self._stood_still:
            self._worked_s, self._work = self._worked_s + self._waited_s, self._work + work
        self._waited_s, self._stood_still = 0.0, False
        if not self._marks or self._worked_s - self._marks[-1][0] >= self._gap_s:
            self._marks.append((self._worked_s, self._work))
        if len(self._marks) > 64:
            self._marks = self._marks[16::2]
            self._gap_s *= 1.5

    def per_second(self) -> float | None:
        if not self._marks:
            return None
        then, work_then = self._marks[0]
        span_s = self._worked_s - then
        return (self._work - work_then) / span_s if span_s >= self._MIN_SPAN_S else None
