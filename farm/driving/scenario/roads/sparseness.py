"""How unlike each other a run's OBEs are, by the weighted Levenshtein distance of their segments."""

import math
from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray

from farm.driving.scenario.roads.points import Points

Floats = NDArray[np.float64]

_SAME_TURN_DEG = 0.3
_SAME_LENGTH_M = 0.2


def sparseness(segments: Sequence[Points]) -> float:
    """The mean, over segments, of the largest distance to any other. NaN for fewer than two."""
    # fsum is exact, so not even the last bit depends on the order.
    return math.fsum(farthest_distances(segments)) / len(segments) if len(segments) > 1 else math.nan


def farthest_distances(segments: Sequence[Points]) -> Floats:
    """Each segment's largest distance to any other, in memory linear in their number."""
    if len(segments) < 2:
        return np.full(len(segments), math.nan)
    steps = [_steps(np.asarray(segment, dtype=np.float64).reshape(-1, 2)) for segment in segments]
    starts = np.cumsum([0, *(len(turns) for turns, _ in steps)], dtype=np.int64)
    turns, lengths = (np.concatenate(column) for column in zip(*steps, strict=True))
    return _farthest(turns, lengths, starts)


def _steps(line: Points) -> tuple[Floats, Floats]:
    """Each step's turn from the one before, in degrees from -180 to 180, and its length."""
    dx, dy = (line[1:] - line[:-1]).T
    turns = np.zeros(len(dx))
    turns[1:] = np.arctan2(dx[:-1] * dy[1:] - dy[:-1] * dx[1:], dx[:-1] * dx[1:] + dy[:-1] * dy[1:])
    return np.degrees(turns), np.hypot(dx, dy)


@njit(cache=True, error_model="numpy", inline="always")
def _substitution(turn_a: float, length_a: float, turn_b: float, length_b: float) -> float:
    turn = abs(turn_a - turn_b)
    turn = min(turn, 360.0 - turn)
    length = abs(length_a - length_b)
    # (t/(1+t) + l/(1+l)) / 2 with one division and no branch, so that the loops around it vectorise.
    cost = (0.5 * (turn + length) + turn * length) / ((1.0 + turn) * (1.0 + length))
    return 0.0 if (turn < _SAME_TURN_DEG) & (length < _SAME_LENGTH_M) else cost


@njit(cache=True, error_model="numpy")
def _distance(turns_a: Floats, lengths_a: Floats, turns_b: Floats, lengths_b: Floats, work: Floats) -> float:
    count = len(turns_b)
    row, best = work[0], work[1]
    for j in range(count + 1):
        row[j] = j
    for i in range(len(turns_a)):
        turn, length = turns_a[i], lengths_a[i]
        for j in range(count):
            best[j] = min(row[j] + _substitution(turn, length, turns_b[j], lengths_b[j]), row[j + 1] + 1.0)
        left = row[0] = i + 1.0
        for j in range(count):
            left = row[j + 1] = min(best[j], left + 1.0)
    return row[count]


@njit(cache=True, error_model="numpy")
def _ceiling(turns_a: Floats, lengths_a: Floats, turns_b: Floats, lengths_b: Floats, work: Floats) -> float:
    """The cost of the best alignment with a single gap: an upper bound of the distance, in linear time."""
    count = min(len(turns_a), len(turns_b))
    head, tail = work[0], work[1]
    late_turns_a, late_lengths_a = turns_a[len(turns_a) - count :], lengths_a[len(turns_a) - count :]
    late_turns_b, late_lengths_b = turns_b[len(turns_b) - count :], lengths_b[len(turns_b) - count :]
    for j in range(count):
        head[j] = _substitution(turns_a[j], lengths_a[j], turns_b[j], lengths_b[j])
    for j in range(count):
        tail[j] = _substitution(late_turns_a[j], late_lengths_a[j], late_turns_b[j], late_lengths_b[j])
    before_gap = after_gap = 0.0
    for j in range(count):
        before_gap += head[j]
        after_gap = min(after_gap + tail[j], before_gap)
    return after_gap + abs(len(turns_a) - len(turns_b))


@njit(cache=True, error_model="numpy")
def _farthest(turns: Floats, lengths: Floats, starts: NDArray[np.int64]) -> Floats:
    """Only a pair whose ceiling beats the best so far can matter, so few need the quadratic table."""
    count = len(starts) - 1
    longest = 0
    for i in range(count):
        longest = max(longest, starts[i + 1] - starts[i])
    work = np.empty((2, longest + 1))
    farthest, ceilings = np.empty(count), np.empty(count)
    for i in range(count):
        turns_a, lengths_a = turns[starts[i] : starts[i + 1]], lengths[starts[i] : starts[i + 1]]
        likeliest = 0
        for j in range(count):
            a, b = starts[j], starts[j + 1]
            ceilings[j] = _ceiling(turns_a, lengths_a, turns[a:b], lengths[a:b], work)
            likeliest = j if ceilings[j] > ceilings[likeliest] else likeliest
        best = 0.0
        for k in range(-1, count):
            j = likeliest if k < 0 else k
            if ceilings[j] > best + 1e-12:
                a, b = starts[j], starts[j + 1]
                best = max(best, _distance(turns_a, lengths_a, turns[a:b], lengths[a:b], work))
                ceilings[j] = 0.0
        farthest[i] = best
    return farthest
