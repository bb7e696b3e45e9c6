"""Which of a campaign's failures happen again when their roads are driven again."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from farm.driving.measures.runs import StoredRun, polylines
from farm.driving.records import Obe
from farm.driving.roads.points import Points

SAME_PLACE_M = 10.0


@dataclass(frozen=True, eq=False)
class Failure:
    """A failed test of the campaign that is being verified."""

    run: StoredRun
    index: int
    road: Points
    obe: Obe | None


def failures_of(runs: Sequence[StoredRun], distinct: bool = False) -> list[Failure]:
    """The runs' failed tests. With `distinct`, without the OBEs that repeat an earlier one of their run."""
    failures = []
    for run in runs:
        rows = np.flatnonzero(run.column("outcome") == "fail")
        if distinct:
            rows = np.setdiff1d(rows, run.obe_positions[~run.is_original])
        obes = _obes_by_row(run)
        roads = polylines(run.test_rows["road_points"].take(rows))
        indices = run.column("index")[rows].tolist()
        failures += [
            Failure(run, index, road, obes.get(row))
            for index, road, row in zip(indices, roads, rows.tolist(), strict=True)
        ]
    return failures


def different_roads(failures: Sequence[Failure]) -> list[Points]:
    """A road that failed several times is driven only once a round."""
    return list({failure.road.tobytes(): failure.road for failure in failures}.values())


def verdicts(failures: Sequence[Failure], rounds: Sequence[StoredRun]) -> list[dict[str, Any]]:
    """A row per failure, given runs that each replayed `different_roads(failures)`."""
    row_of = {road.tobytes(): row for row, road in enumerate(different_roads(failures))}
    replays = [(run.column("outcome"), _obes_by_row(run)) for run in rounds]
    rows = []
    for failure in failures:
        row = row_of[failure.road.tobytes()]
        outcomes = [str(column[row]) if row < len(column) else "missing" for column, _ in replays]
        rows.append(
            failure.run.key._asdict()
            | {
                "index": failure.index,
                "verdict": _verdict(outcomes),
                "reproduced": outcomes.count("fail"),
                "times": len(outcomes),
                "same_place": sum(_same_place(failure.obe, obes.get(row)) for _, obes in replays),
                "outcomes": outcomes,
                "found_on": failure.run.simulator,
                "simulator": rounds[0].folder.simulator,
            }
        )
    return rows


def _verdict(outcomes: list[str]) -> str:
    """A drive that ended in an error says nothing either way."""
    failed, passed = "fail" in outcomes, "pass" in outcomes
    if failed:
        return "flaky" if passed else "reproduced"
    return "not reproduced" if passed else "not driven"


def _same_place(first: Obe | None, again: Obe | None) -> bool:
    if first is None or again is None:
        return False
    return first.side == again.side and math.dist((first.x, first.y), (again.x, again.y)) <= SAME_PLACE_M


def _obes_by_row(run: StoredRun) -> dict[int, Obe]:
    return dict(zip(run.obe_positions.tolist(), run.obes, strict=True))
