"""The competition's five features of a stretch of road and of the drive along it."""

import math
from typing import NamedTuple

import numpy as np

from farm.driving.oracle.trace import Samples, Trace
from farm.driving.scenario.roads.points import Points
from farm.driving.scenario.roads.road import Road

_DIRECTION_BIN_DEG = 14.4
_DIRECTION_BINS = 26
_STRAIGHT_CROSS = 1e-6
_MIN_RECORDS = 3


class Features(NamedTuple):
    """The five features, defined as in the competition so that figures compare. NaN is unknown."""

    dir_cov: float
    max_curv: float
    std_sa: float
    mean_lp: float
    max_lp: float


def direction_coverage(line: Points) -> float:
    """The share of direction bins that the steps occupy. Angles to +y are unsigned, so 0.5 is the most."""
    steps = line[1:] - line[:-1]
    steps = steps[steps.any(axis=1)]
    angles_deg = np.degrees(np.arctan2(np.abs(steps[:, 0]), steps[:, 1]))
    return len(set((angles_deg // _DIRECTION_BIN_DEG).tolist())) / _DIRECTION_BINS


def max_curvature(line: Points) -> float:
    """One over the smallest circumradius of samples i, i+2 and i+4, the last sample aside; 0 if straight."""
    if len(line) < 6:
        return 0.0
    z = line[:-1, 0] + 1j * line[:-1, 1]
    first, second = z[2:-2] - z[:-4], z[4:] - z[2:-2]
    cross = np.abs((first.conjugate() * second).imag)
    bent = cross >= _STRAIGHT_CROSS
    sides = np.abs(first * second * (first + second))
    return float((2 * cross[bent] / sides[bent]).max(initial=0.0))


def features_of(line: Points, trace: Trace | None, records: slice = slice(None)) -> Features:
    """The features of a centre line and of the chosen records of a judged trace."""
    steering = _known(None if trace is None else trace.steering, records)
    lateral = _known(None if trace is None else trace.oob_distance, records)
    return Features(
        dir_cov=direction_coverage(line),
        max_curv=max_curvature(line),
        std_sa=math.nan if steering is None else float(steering.std()),
        mean_lp=math.nan if lateral is None else float(lateral.mean()),
        max_lp=math.nan if lateral is None else float(lateral.max()),
    )


def whole_test_features(road: Road, trace: Trace | None) -> dict[str, float]:
    """A whole test's features under the competition's keys, such as `DIR_COV`."""
    return {name.upper(): value for name, value in features_of(road.spine, trace)._asdict().items()}


def _known(column: Samples | None, records: slice) -> Samples | None:
    if column is None:
        return None
    values = column[records]
    values = values[np.isfinite(values)]
    return values if len(values) >= _MIN_RECORDS else None
