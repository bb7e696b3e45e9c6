"""What is measured of each run. NaN is undefined, and stays out of every mean."""

import math
from collections.abc import Callable, Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np

from farm.core.errors import InputError
from farm.driving.analysis.measures.coverage import Axis, coverage
from farm.driving.analysis.measures.robustness import robust_failures
from farm.driving.analysis.measures.runs import StoredRun
from farm.driving.scenario.roads.points import unpack_points


class Measure(NamedTuple):
    """One figure that is taken of each run.

    `key` names it in JSON and in `--rank-by`. `of` is None for one that depends on the other runs.
    """

    key: str
    title: str
    of: Callable[[StoredRun], float] | None
    digits: int = 1
    higher_is_better: bool = True
    source: str = ""  # an organizer's FILE.py:FUNCTION


# Taken only when it ranks, since it needs the drives of `farm verify --perturb`.
ROBUST_FAILURES = Measure("robust_failures", "Robust failures", robust_failures)
# A table shows them only when they are asked for: one depends on the clock, and both on the rivals.
COMPETITION_SCORES = {
    f"score_{year}": Measure(f"score_{year}", f"{year} score", None, 3) for year in (2022, 2023)
}
COLLISIONS = (
    Measure(
        "distinct_avoidable",
        "Distinct avoidable collisions",
        lambda run: len(run.distinct_avoidable_positions),
    ),
    Measure("avoidable", "Avoidable collisions", lambda run: len(run.avoidable_positions)),
    Measure(
        "unavoidable",
        "Unavoidable collisions",
        lambda run: int((run.column("failure") == "collision").sum()) - len(run.avoidable_positions),
    ),
)


def built_in_measures(axes: Sequence[Axis]) -> list[Measure]:
    """Every measure that a report has unasked."""
    return [
        Measure("tests", "Tests", lambda run: len(run.test_rows)),
        Measure("valid", "Valid", lambda run: len(run.test_rows) - run.count("invalid")),
        Measure("invalid", "Invalid", lambda run: run.count("invalid"), higher_is_better=False),
        Measure("valid_share", "Valid share", _valid_share, 3),
        Measure("passed", "Passed", lambda run: run.count("pass")),
        Measure("failed", "Failed", lambda run: run.count("fail")),
        Measure("errors", "Errors", lambda run: run.count("error"), higher_is_better=False),
        Measure("obes", "OBEs", lambda run: len(run.obes)),
        Measure("left_obes", "Left OBEs", lambda run: sum(obe.side == "left" for obe in run.obes)),
        Measure("right_obes", "Right OBEs", lambda run: sum(obe.side == "right" for obe in run.obes)),
        Measure("distinct_obes", "Distinct OBEs", lambda run: len(run.distinct_obes)),
        Measure("sparseness", "Sparseness", _sparseness, 2),
        Measure(
            "coverage",
            "Coverage",
            lambda run: coverage(run.distinct_obes, axes) if is_mappable(run) else math.nan,
        ),
        Measure("first_obe_tests", "Tests to first OBE", _tests_to_first_obe, higher_is_better=False),
        Measure("first_obe_s", "Time to first OBE (s)", _seconds_to_first_obe, 0, higher_is_better=False),
        Measure(
            "generation_s", "Generation time (s)", lambda run: run.generation_s, 2, higher_is_better=False
        ),
        *COLLISIONS,
        *COMPETITION_SCORES.values(),
    ]


def own_measure(reference: str) -> Measure:
    """An organizer's `FILE.py:FUNCTION`, which gets one run's `tests` and `obes` as pandas tables."""
    from farm.core.user_code.loading import load_object

    if reference in COMPETITION_SCORES:
        return COMPETITION_SCORES[reference]
    function = load_object(reference)
    if not callable(function):
        raise InputError(f"--measure {reference}: this is not a function.")

    def measure(run: StoredRun) -> float:
        try:
            value = function(run.test_rows.to_pandas(), run.obe_rows.to_pandas())
        except (Exception, SystemExit) as error:
            raise InputError(
                f"--measure {reference}: called with (tests, obes) of run {run.key}, "
                f"it raised {type(error).__name__}: {error}"
            ) from error
        if value is not None and not isinstance(value, Real | np.bool_):
            raise InputError(
                f"--measure {reference}: it returned {type(value).__name__}, not a number or None."
            )
        return math.nan if value is None or not math.isfinite(value) else float(value)

    name = reference.rpartition(":")[2]
    return Measure(name, name, measure, 3, bool(getattr(function, "higher_is_better", True)), reference)


def is_mappable(run: StoredRun) -> bool:
    """False for an imported run that had OBEs, but recorded the place of none: its coverage isn't 0."""
    return not run.obes or any(obe.segment for obe in run.obes)


def _valid_share(run: StoredRun) -> float:
    return 1 - run.count("invalid") / len(run.test_rows) if len(run.test_rows) else math.nan


def _sparseness(run: StoredRun) -> float:
    segments = [unpack_points(obe.segment) for obe in run.obes if obe.segment]
    if len(segments) < 2:
        return math.nan
    from farm.driving.scenario.roads.sparseness import (
        sparseness,  # Numba loads only where there is work for it.
    )

    return sparseness(segments)


def _tests_to_first_obe(run: StoredRun) -> float:
    return int(run.obe_positions[0]) + 1 if run.obes else math.nan


def _seconds_to_first_obe(run: StoredRun) -> float:
    return float(run.column("charged_s")[: run.obe_positions[0] + 1].sum()) if run.obes else math.nan
