"""The robustness of failures, which `farm verify --perturb` leaves with their results for the report."""

import hashlib
import json
from collections.abc import Iterable

import numpy as np

from farm.core.errors import InputError
from farm.driving.analysis.measures.runs import StoredRun, polylines
from farm.driving.scenario.packing import Test
from farm.engine.results.layout import ROBUSTNESS, run_name

ROBUST_FROM = 0.5


def store_robustness(run: StoredRun, shares: Iterable[tuple[Test, float | None]]) -> None:
    """Add roads' shares to those that the run has. They go by road, as a redone run has other roads."""
    known = _stored(run) | {_key(road): share for road, share in shares}
    run.folder.write_bytes(_file(run), json.dumps(known).encode())


def robust_failures(run: StoredRun) -> float:
    """How many of a run's distinct failures still fail on at least half of their perturbed roads."""
    rows = np.setdiff1d(np.flatnonzero(run.column("outcome") == "fail"), run.obe_positions[~run.is_original])
    roads = polylines(run.test_rows["road_points"].take(rows))
    keys = [_key(run.scenario(row) or road) for row, road in zip(rows, roads, strict=True) if len(road)]
    known = _stored(run)
    if not known.keys() >= set(keys):
        raise InputError(
            f"{run.folder.store}: the robustness of the failures of {run.key} is not known. "
            f"Measure it with `farm verify {run.folder.store} --perturb 10`, on the campaign's own simulator."
        )
    return sum((known[key] or 0.0) >= ROBUST_FROM for key in keys)


def _stored(run: StoredRun) -> dict[str, float | None]:
    try:
        return (
            dict(json.loads(run.folder.store.read(_file(run)))) if run.folder.store.exists(_file(run)) else {}
        )
    except (ValueError, TypeError):
        return {}  # Damaged, so it has to be measured again.


def _file(run: StoredRun) -> str:
    return f"{ROBUSTNESS}/{run_name(run.key)}.json"


def _key(road: Test) -> str:
    return hashlib.sha256(road.tobytes()).hexdigest()[:20]
