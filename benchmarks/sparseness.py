"""Sparseness against a plain Python version of the paper's definition, on the same OBE segments."""

import math
import time
import tracemalloc
from collections.abc import Callable, Sequence
from itertools import combinations, pairwise

import numpy as np

from farm.driving.scenario.roads.points import Points
from farm.driving.scenario.roads.sparseness import sparseness

COMPARED_OBES = 100
SIZES = (1000, 2000)

Step = tuple[float, float]


def plain_sparseness(segments: Sequence[Points]) -> float:
    """Every pair once, with each segment's steps worked out beforehand."""
    steps = [_plain_steps(segment.tolist()) for segment in segments]
    farthest = [0.0] * len(steps)
    for i, j in combinations(range(len(steps)), 2):
        distance = _plain_distance(steps[i], steps[j])
        farthest[i], farthest[j] = max(farthest[i], distance), max(farthest[j], distance)
    return sum(farthest) / len(farthest)


def _plain_steps(line: list[list[float]]) -> list[Step]:
    headings = [math.degrees(math.atan2(b[1] - a[1], b[0] - a[0])) for a, b in pairwise(line)]
    turns = [0.0, *((after - before + 180) % 360 - 180 for before, after in pairwise(headings))]
    return [(turn, math.dist(a, b)) for turn, (a, b) in zip(turns, pairwise(line), strict=True)]


def _plain_distance(first: list[Step], second: list[Step]) -> float:
    above = [float(count) for count in range(len(second) + 1)]
    for turn, length in first:
        row = [above[0] + 1]
        for j, (other_turn, other_length) in enumerate(second):
            a, d = abs(turn - other_turn), abs(length - other_length)
            a = 360 - a if a > 180 else a
            cost = 0.0 if a < 0.3 and d < 0.2 else (a / (1 + a) + d / (1 + d)) / 2
            row.append(min(above[j] + cost, above[j + 1] + 1, row[j] + 1))
        above = row
    return above[-1]


def random_segments(count: int, shortest: int = 59) -> list[Points]:
    """Up to 61 points a metre apart, along bends as sharp as a valid road's."""
    rng = np.random.default_rng(1)
    segments = []
    for steps in rng.integers(shortest, 61, count):
        curvatures = np.interp(np.arange(steps), np.linspace(0, 60, 5), rng.uniform(-0.07, 0.07, 5))
        moves = rng.uniform(0.95, 1.05) * np.exp(1j * (rng.uniform(0, math.tau) + curvatures.cumsum()))
        points = np.append(0, moves.cumsum())
        segments.append(np.c_[points.real, points.imag])
    return segments


def _timed(function: Callable[[Sequence[Points]], float], segments: list[Points]) -> tuple[float, float]:
    started = time.process_time()
    return function(segments), time.process_time() - started


def main() -> None:
    """Print the ratio, then time and memory for many OBEs."""
    sparseness(random_segments(2))  # Compiles.
    for label, shortest in (("whole segments", 59), ("some cut short by the road's end", 35)):
        segments = random_segments(COMPARED_OBES, shortest)
        expected, plain_s = _timed(plain_sparseness, segments)
        value, farm_s = min((_timed(sparseness, segments) for _ in range(3)), key=lambda result: result[1])
        if not math.isclose(value, expected, abs_tol=1e-9):
            raise SystemExit(f"The versions disagree: {value} and {expected}.")
        print(
            f"{COMPARED_OBES} OBEs, {label}: plain Python {plain_s:.1f} s, farm {1000 * farm_s:.1f} ms, "
            f"{plain_s / farm_s:,.0f} times faster"
        )
    for count in SIZES:
        segments = random_segments(count)
        seconds = _timed(sparseness, segments)[1]
        tracemalloc.start()
        sparseness(segments)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"{count:,} OBEs: {seconds:.2f} s, peak memory {peak / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
