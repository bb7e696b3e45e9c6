"""Which of a campaign's failures happen again when their roads are driven again."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from farm.core.errors import InputError
from farm.driving.analysis.measures.runs import StoredRun, matching, polylines, read_runs
from farm.driving.failures.workspace import digest
from farm.driving.oracle.records import Obe
from farm.driving.results.folder import ResultsFolder
from farm.driving.scenario.packing import Test
from farm.driving.scenario.roads.points import Points
from farm.driving.scenario.script import Scenario

SAME_PLACE_M = 10.0


@dataclass(frozen=True, eq=False)
class FailedTest:
    """A failed test of the campaign that is being verified."""

    run: StoredRun
    index: int
    road: Points
    obe: Obe | None
    scenario: Scenario | None = None

    @property
    def test(self) -> Test:
        """What to drive again."""
        return self.scenario or self.road


def failures_of(runs: Sequence[StoredRun], distinct: bool = False) -> list[FailedTest]:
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
            FailedTest(run, index, road, obes.get(row), run.scenario(row))
            for index, road, row in zip(indices, roads, rows.tolist(), strict=True)
        ]
    return failures


def chosen_failures(
    folder: ResultsFolder, tool: str | None, setup: str | None, repetition: int | None, index: int | None
) -> list[FailedTest]:
    """The failures that have a road and fit what is given. An `index` that names none is an error."""
    runs = matching(
        matching(matching(read_runs(folder), "tool", tool), "setup", setup), "repetition", repetition
    )
    failures = [failure for failure in failures_of(runs) if len(failure.road) > 1]
    chosen = [failure for failure in failures if index in (None, failure.index)]
    if index is not None and not chosen:
        indices = ", ".join(map(str, sorted({failure.index for failure in failures})[:10]))
        hint = f"The first that are: {indices}." if failures else "They have none."
        raise InputError(f"{folder.store}: test {index} is no failure of the chosen runs. {hint}")
    return chosen


def by_setup(failures: Sequence[FailedTest]) -> dict[str, list[FailedTest]]:
    """A campaign drives every tool under every setup, so each setup's failures need one of their own."""
    groups: dict[str, list[FailedTest]] = {}
    for failure in failures:
        groups.setdefault(failure.run.key.setup, []).append(failure)
    return groups


def digest_of(failures: Sequence[FailedTest]) -> str:
    """Equal for the same tests of the same campaign, wherever its folder lies."""
    names = (f"{one.run.folder.manifest.get('id')} {one.run.key} {one.index}".encode() for one in failures)
    return digest([*names, *(failure.test.tobytes() for failure in failures)])


def different_roads(failures: Sequence[FailedTest]) -> list[Test]:
    """A test that failed several times is driven only once a round."""
    return list({failure.test.tobytes(): failure.test for failure in failures}.values())


def verdicts(failures: Sequence[FailedTest], rounds: Sequence[StoredRun]) -> list[dict[str, Any]]:
    """A row per failure, given runs that each replayed `different_roads(failures)`."""
    row_of = {road.tobytes(): row for row, road in enumerate(different_roads(failures))}
    replays = [(run.column("outcome"), _obes_by_row(run)) for run in rounds]
    rows = []
    for failure in failures:
        row = row_of[failure.test.tobytes()]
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
