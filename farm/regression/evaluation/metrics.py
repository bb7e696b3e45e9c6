"""The two tracks' metrics. Where one is undefined it is None, never a flattering number."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from farm.driving.scenario.roads.points import Points
from farm.regression.case import Case

Metrics = dict[str, float | None]

ORDER_METRICS = (
    "auc",
    "apfd",
    "apfdc_textbook",
    "apfdc_competition",
    "time_to_first_fault_s",
    "time_to_last_fault_s",
)
SELECTION_METRICS = (
    "selected",
    "precision",
    "recall",
    "f1",
    "time_to_fault_ratio_s",
    "diversity",
    "diversity_competition",
)

# Keeps a stray coordinate from asking for a profile of millions of metres.
_MAX_PROFILE_M = 20_000


def order_metrics(ordered: Sequence[Case]) -> Metrics:
    """The prioritisation track's metrics for a whole suite, in the order that it would run."""
    metrics: Metrics = dict.fromkeys(ORDER_METRICS)
    failed = np.array([case.failed for case in ordered], dtype=bool)
    tests, faults = len(failed), int(failed.sum())
    if not faults:
        return metrics
    positions = np.flatnonzero(failed) + 1
    metrics["apfd"] = float(1 - positions.sum() / (tests * faults) + 1 / (2 * tests))
    if faults < tests:
        metrics["auc"] = float(1 - np.cumsum(~failed)[failed].mean() / (tests - faults))
    durations = durations_s(ordered)
    if durations is not None:
        found_at, total = np.cumsum(durations)[failed], durations.sum()
        metrics["apfdc_textbook"] = float(1 - (found_at - durations[failed] / 2).mean() / total)
        metrics["apfdc_competition"] = float(1 - found_at.mean() / total + 1 / (2 * faults))
        metrics["time_to_first_fault_s"] = float(found_at[0])
        metrics["time_to_last_fault_s"] = float(found_at[-1])
    return metrics


def selection_metrics(suite: Sequence[Case], selected_ids: Sequence[str]) -> Metrics:
    """The selection track's metrics, with recall and F1."""
    wanted = set(selected_ids)
    selected = [case for case in suite if case.id in wanted]
    found = sum(bool(case.failed) for case in selected)
    faults = sum(bool(case.failed) for case in suite)
    durations, roads = durations_s(selected), [case.points for case in selected]
    return {
        "selected": len(selected),
        "precision": found / len(selected) if selected else None,
        "recall": found / faults if faults else None,
        "f1": 2 * found / (len(selected) + faults) if faults else None,
        "time_to_fault_ratio_s": float(durations.sum() / found) if found and durations is not None else None,
        "diversity": diversity(roads) if roads else None,
        "diversity_competition": diversity(roads, wrapping=True) if roads else None,
    }


def durations_s(cases: Sequence[Case]) -> NDArray[np.float64] | None:
    """The tests' durations, if all are known and not all are zero."""
    durations = np.array([case.duration_s for case in cases], dtype=float)
    return durations if np.isfinite(durations).all() and durations.sum() > 0 else None


def diversity(roads: Sequence[Points], wrapping: bool = False) -> float:
    """Mean distance from the first road to each, a road being its curvature's mean and deviation.

    With `wrapping`, the chord before the first metre starts near the road's far end, as in the competition's
    evaluator. The false spike that this adds outweighs the real curvature.
    """
    profiles = (_curvature_profile(road, wrapping) for road in roads)
    places = np.array([(profile.mean(), profile.std()) for profile in profiles])
    return float(np.linalg.norm(places - places[0], axis=1).mean())


def _curvature_profile(points: Points, wrapping: bool) -> NDArray[np.float64]:
    """At each whole metre, half the angle between the 2 m chords on either side, cut at the road's ends."""
    if len(points) < 2 or not (np.abs(points) < 1e12).all():
        return np.zeros(1)
    places = points @ np.array([1, 1j])
    along = np.concatenate([[0], np.cumsum(np.abs(np.diff(places)))])
    metres = np.arange(np.clip(int(along[-1]), 1, _MAX_PROFILE_M))
    before, here, after = (np.interp(metres + step, along, places) for step in (-2, 0, 2))
    if wrapping and len(metres) > 1:
        before[1] = np.interp(along[-1] - 1, along, places)
    turn = (after - here) * np.conj(here - before)
    return np.where(turn == 0, 0, np.abs(np.angle(turn)) / 2)
