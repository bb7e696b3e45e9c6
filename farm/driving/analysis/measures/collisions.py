"""Tells an avoidable collision that is new from one that repeats an earlier one with a nudge."""

import math
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from farm.driving.results.parameters import parameters_in, varied_in
from farm.driving.scenario.distributions import Distribution, is_number
from farm.driving.scenario.packing import unpack_test
from farm.driving.scenario.script import Scenario
from farm.driving.scenario.setup import Setup
from farm.engine.campaign.section import normal_key

BINS = 10
_STEP_KMH, _STEP_S = 10, 2


def distinct_avoidable(tests: pa.Table, setup: Setup) -> NDArray[np.intp]:
    """The rows with the first avoidable collision of their cell.

    A cell spans a tenth of each varied parameter's range. Where none varies, it is who was on the road, the
    car's speed at the start and that of the impact in steps of 10 km/h, and the time in steps of 2 s.
    """
    rows = np.flatnonzero(tests["avoidable"].to_numpy().astype(bool))
    avoidable, varied = tests.take(rows), varied_in(setup)
    if varied:
        cells = [_cell(values, varied) for values in parameters_in(avoidable)]
    else:
        cells = list(map(_course, avoidable.select(["scenario", "impact_kmh", "duration_s"]).to_pylist()))
    return np.sort(list(dict(zip(reversed(cells), rows[::-1], strict=True)).values())).astype(np.intp)


def _cell(values: Mapping[str, Any], varied: Mapping[str, Distribution]) -> Hashable:
    """A choice is a bin of its own. A number without a range has bins of a tenth of itself, or else of 1."""
    cell = []
    for name, value in values.items():
        entry = varied.get(normal_key(name))
        if is_number(value) and not (entry and entry.kind == "choice"):
            if entry and entry.high > entry.low:
                value = min(max(int(BINS * (value - entry.low) / (entry.high - entry.low)), 0), BINS - 1)
            else:
                value = round(BINS * math.asinh(value))
        cell.append(value)
    return tuple(cell)


def _course(row: Mapping[str, Any]) -> Hashable:
    scenario = unpack_test(row["scenario"].encode())
    assert isinstance(scenario, Scenario)
    speeds = (round(kmh / _STEP_KMH) for kmh in (scenario.start.speed_kmh, row["impact_kmh"]))
    return frozenset(other.kind for other in scenario.others), *speeds, row["duration_s"] // _STEP_S
