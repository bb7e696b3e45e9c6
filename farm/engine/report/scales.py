"""Scales, and the grid lines and labels that charts draw for them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from farm.engine.report.figure import Figure, Line, Text
from farm.engine.report.palette import GRID, MUTED


@dataclass(frozen=True)
class Scale:
    """Maps values from `low` to `high` onto pixels from `start` to `end`. Ticks lie `step` apart."""

    low: float
    high: float
    start: float
    end: float
    step: float

    @classmethod
    def covering(
        cls, values: ArrayLike, start: float, end: float, zero: bool = True, exact: bool = False
    ) -> "Scale":
        """A scale that ends on round numbers or, if `exact`, on the values themselves."""
        known = np.asarray(values, dtype=float).ravel()
        known = np.append(known[np.isfinite(known)], [0.0] if zero else [])
        low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)
        if high - low <= 1e-9 * abs(high):
            high = low + max(1.0, abs(low))
        step = _round_step((high - low) / min(6.0, max(2.0, abs(end - start) / 40)))
        if (known == known.round()).all():
            step = max(step, 1.0)
        if not exact:
            low, high = math.floor(low / step + 1e-9) * step, math.ceil(high / step - 1e-9) * step
        return cls(low, high, start, end, step)

    def __call__(self, value: Any) -> Any:
        """A value's pixel, or an array's."""
        return self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start)

    def ticks(self) -> list[float]:
        """The round values within the scale."""
        first, last = math.ceil(self.low / self.step - 1e-9), math.floor(self.high / self.step + 1e-9)
        return [count * self.step for count in range(first, last + 1)]


def draw_x_axis(figure: Figure, x: Scale, top: float, bottom: float, label: str) -> None:
    """Upright grid lines, with numbers and a label below."""
    for tick in x.ticks():
        figure.add(
            Line([(x(tick), top), (x(tick), bottom)], GRID),
            Text(x(tick), bottom + 12, f"{tick:,g}", "middle", 11, MUTED),
        )
    figure.add(Text((x.start + x.end) / 2, bottom + 31, label, "middle", colour=MUTED))


def draw_y_axis(figure: Figure, y: Scale, left: float, right: float, label: str) -> None:
    """Level grid lines, with numbers and a label to the left."""
    for tick in y.ticks():
        figure.add(
            Line([(left, y(tick)), (right, y(tick))], GRID),
            Text(left - 7, y(tick), f"{tick:,g}", "end", 11, MUTED),
        )
    figure.add(Text(left - 46, (y.start + y.end) / 2, label, "middle", colour=MUTED, upright=True))


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least * (1 - 1e-9))
