"""Stored tests as points of a cube, with an axis for each parameter that varies among them."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from farm.driving.analysis.measures.runs import StoredRun
from farm.driving.results.parameters import parameters_in, varied_in
from farm.driving.scenario.distributions import is_number, plain
from farm.engine.campaign.section import normal_key

MAX_WORDS = 20


class Axis(NamedTuple):
    """A parameter's range, which maps to 0 and 1. One that is text has `words`, which lie 1 apart."""

    name: str
    low: float
    high: float
    words: tuple[str, ...] = ()

    def place(self, value: Any) -> float:
        """A value's coordinate; NaN for one that the axis doesn't have."""
        value = plain(value)
        if self.words:
            return self.words.index(_word(value)) if _word(value) in self.words else math.nan
        return (value - self.low) / (self.high - self.low) if isinstance(value, int | float) else math.nan

    def value(self, place: Any) -> Any:
        """The inverse of `place`, for one or an array."""
        return (
            np.array(self.words)[np.int_(place)] if self.words else self.low + place * (self.high - self.low)
        )

    def spread(self, shares: NDArray[np.float64]) -> NDArray[np.float64]:
        """The coordinates at shares of the axis, from 0 to below 1."""
        return np.floor(shares * len(self.words)) if self.words else shares


class Sample(NamedTuple):
    """Different tests with a verdict. One that was driven twice counts by its worse drive."""

    points: NDArray[np.float64]
    has_failed: NDArray[np.bool_]
    is_unavoidable: NDArray[np.bool_]

    def take(self, rows: NDArray[Any]) -> "Sample":
        """Some of them."""
        return Sample(*(column[rows] for column in self))


def axes_of(runs: Sequence[StoredRun]) -> list[Axis]:
    """A range is the setup's where that names one, so that what no tool tried shows as such.

    Every test has a place on them: a parameter that some lack has words, and one of too many words no axis.
    """
    rows = [values for values, _ in _judged(runs) if values]
    varied, axes = varied_in(runs[0].setup) if runs else {}, []
    for name in dict.fromkeys(name for row in rows for name in row):
        seen: set[Any] = {row.get(name) for row in rows}
        entry = varied.get(normal_key(name))
        seen |= {*entry.values} if entry and entry.kind == "choice" else set()
        if not all(map(is_number, seen)):
            if 1 < len(words := tuple(sorted({*map(_word, seen)}))) <= MAX_WORDS:
                axes.append(Axis(name, 0, len(words) - 1, words))
        elif entry and entry.high > entry.low:
            axes.append(Axis(name, entry.low, entry.high))
        elif len(seen) > 1:
            axes.append(Axis(name, min(seen), max(seen)))
    return axes


def _word(value: Any) -> str:
    return f"{value:g}" if is_number(value) else str(value)


def sample_of(runs: Sequence[StoredRun], axes: Sequence[Axis]) -> Sample:
    """The runs' tests, in a shuffled order that is always the same."""
    worst: dict[tuple[float, ...], int] = {}
    for values, badness in _judged(runs):
        point = tuple(axis.place(values.get(axis.name)) for axis in axes)
        if not math.isnan(sum(point)):
            worst[point] = max(worst.get(point, 0), badness)
    points, grades = np.array(list(worst)).reshape(len(worst), len(axes)), np.array(list(worst.values()))
    return Sample(points, grades > 0, grades == 1).take(np.random.default_rng(0).permutation(len(worst)))


def _judged(runs: Sequence[StoredRun]) -> list[tuple[dict[str, Any], int]]:
    """Each test's parameters, and 0 for a pass, 1 for an unavoidable collision or 2 for another failure."""
    return [
        (values, 0 if outcome == "pass" else 1 if avoidable is False else 2)
        for run in runs
        if run.test_rows["scenario"].null_count < len(run.test_rows)
        for values, outcome, avoidable in zip(
            parameters_in(run.test_rows),
            run.column("outcome"),
            run.test_rows["avoidable"].to_pylist(),
            strict=True,
        )
        if outcome in ("pass", "fail")
    ]
