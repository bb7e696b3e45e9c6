"""Feature maps: OBEs placed in a grid of their features, and how many cells they fill."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from operator import attrgetter

import numpy as np

from farm.core.errors import InputError, suggest
from farm.driving.oracle.records import Obe
from farm.driving.scenario.roads.points import unpack_points

MAX_BINS = 1000
UNKNOWN = -1
"""The bin of a feature that the trace can't tell, such as steering where none was logged."""

Cell = tuple[int, ...]


@lru_cache(maxsize=20_000)  # A report places each OBE in several maps.
def _turn_deg(segment: bytes) -> float:
    """The range of headings along a segment: direction coverage that ignores how the road lies."""
    steps = np.diff(unpack_points(segment), axis=0)
    # The step beside the car's projection can be too short to have a direction.
    dx, dy = steps[np.hypot(*steps.T) > 0.01].T
    return float(np.degrees(np.ptp(np.unwrap(np.arctan2(dy, dx))))) if len(dx) else math.nan


@dataclass(frozen=True)
class Axis:
    """A feature cut into equal bins. Values beyond the bounds fall into the outermost bins."""

    feature: str
    low: float
    high: float
    bins: int = 10

    def __post_init__(self) -> None:
        if not (-1e9 < self.low < self.high < 1e9 and 1 <= self.bins <= MAX_BINS):
            raise InputError(f"--axis {self}: LOW must lie below HIGH, and BINS be from 1 to {MAX_BINS}.")

    def __str__(self) -> str:
        return f"{self.feature}:{self.low:.12g}:{self.high:.12g}:{self.bins}"

    @property
    def title(self) -> str:
        """The feature in words, with its unit."""
        return _FEATURES[self.feature][0]

    def value(self, obe: Obe) -> float:
        """The OBE's feature; NaN if unknown."""
        return _FEATURES[self.feature][1](obe)

    def is_beyond(self, obe: Obe) -> bool:
        """Whether the OBE lies over half a bin outside the bounds, which suggests widening them."""
        slack = (self.high - self.low) / self.bins / 2
        return abs(self.value(obe) - (self.low + self.high) / 2) > (self.high - self.low) / 2 + slack

    def bin(self, value: float) -> int:
        """The bin that holds a value, from 0, or `UNKNOWN`."""
        if not math.isfinite(value):
            return UNKNOWN
        return int(min(max((value - self.low) / (self.high - self.low) * self.bins, 0), self.bins - 1))


_FEATURES: dict[str, tuple[str, Callable[[Obe], float]]] = {
    "turn_deg": ("Turn (°)", lambda obe: _turn_deg(obe.segment)),
    "dir_cov": ("Direction coverage", attrgetter("dir_cov")),
    "max_curv": ("Maximum curvature (1/m)", attrgetter("max_curv")),
    "std_sa": ("Steering deviation (°)", attrgetter("std_sa")),
    "mean_lp": ("Mean lateral position (m)", attrgetter("mean_lp")),
    "max_lp": ("Best lateral position (m)", attrgetter("max_lp")),
}

# Bounds follow from the rules of the road, never from the data, so that campaigns compare.
AXES = {
    axis.feature: axis
    for axis in (
        Axis("turn_deg", 0, 240),  # 60 m at the smallest valid radius, 14.3 m
        Axis("dir_cov", 0, 0.52),  # 13 of 26 bins can be reached
        Axis("max_curv", 0, 0.07),  # the smallest valid radius
        Axis("std_sa", 0, 160),  # the wheel swung from side to side through the sharpest valid S-bend
        Axis("mean_lp", -1, 2),  # from half a car beyond the lane's edge to its centre
        Axis("max_lp", -1, 2),
    )
}
DEFAULT_AXES = tuple(AXES[name] for name in ("turn_deg", "max_curv", "std_sa", "mean_lp"))


def parse_axis(text: str) -> Axis:
    """Read `FEATURE`, `FEATURE:BINS`, `FEATURE:LOW:HIGH` or `FEATURE:LOW:HIGH:BINS`."""
    name, *numbers = (part.strip() for part in text.replace("=", ":").split(":"))
    name = name.lower().replace("-", "_")
    if name not in AXES:
        raise InputError(f"--axis {text}: there is no feature '{name}'. {suggest(name, AXES)}")
    try:
        bins = int(numbers.pop()) if len(numbers) % 2 else AXES[name].bins
        low, high = (
            (float(n.replace(",", ".")) for n in numbers) if numbers else (AXES[name].low, AXES[name].high)
        )
    except ValueError:
        raise InputError(f"--axis {text}: write FEATURE[:LOW:HIGH][:BINS], such as {AXES[name]}.") from None
    return replace(AXES[name], low=low, high=high, bins=bins)


def cell_of(obe: Obe, axes: Sequence[Axis] = DEFAULT_AXES) -> Cell:
    """The OBE's bin on each axis."""
    return tuple(axis.bin(axis.value(obe)) for axis in axes)


def filled_cells(obes: Iterable[Obe], axes: Sequence[Axis] = DEFAULT_AXES) -> set[Cell]:
    """The cells that hold an OBE. An imported OBE without a segment has no place in the map."""
    return {cell_of(obe, axes) for obe in obes if obe.segment}


def coverage(obes: Iterable[Obe], axes: Sequence[Axis] = DEFAULT_AXES) -> int:
    """How many cells of the feature map hold an OBE."""
    return len(filled_cells(obes, axes))
