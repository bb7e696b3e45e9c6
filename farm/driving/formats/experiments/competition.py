"""A run in the layout of the competition's pipeline, with what else it takes to import it without loss."""

import csv
import json
import math
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from pydantic_core import to_json

from farm.core.errors import InputError
from farm.driving.formats.experiments.drives import beyond_records, records_of_trace
from farm.driving.formats.experiments.findings import (
    DETAIL_NAMES,
    OWN_FINDING_FIELDS,
    OWN_KEY,
    OWN_RECORD_FIELDS,
    OWN_SCENARIO_FIELDS,
)
from farm.driving.formats.experiments.side_files import DETAILS_FILE, ExportedRun
from farm.driving.formats.road_files.conditions import RUN_FILE
from farm.driving.oracle.features import whole_test_features
from farm.driving.oracle.records import Obe, TestRecord
from farm.driving.oracle.trace import unpack
from farm.driving.scenario.roads.points import Points, is_scenario, unpack_points
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.roads.sparseness import farthest_distances
from farm.driving.scenario.setup import Setup
from farm.engine.campaign.runs import RunKey

# An invalid road may be a thousand kilometres long; its spine would fill the disk for nothing.
_MAX_INVALID_SPINE = 10_000


def write_run(folder: Path, run: ExportedRun, records: Iterable[TestRecord]) -> int:
    """Fill a run's folder, and count its tests."""
    setup, written = run.campaign.setups[run.key.setup], []
    for record in records:
        _write_test(folder / _test_name(record.number), _test(record, setup))
        written.append(record._replace(road_points=b"", finding=record.finding._replace(trace=None)))
    obes = {record.number: record.finding.obe for record in written if record.finding.obe}
    _write_row(folder / "generation_stats.csv", _generation_stats(written))
    _write_row(folder / "oob_stats.csv", _oob_stats(list(obes.values())))
    _write_row(folder / "experiment_description.csv", _description(run.key, setup, run.simulator))
    _write_json(folder / DETAILS_FILE, [_detail(number, obe) for number, obe in obes.items()])
    _write_json(folder / RUN_FILE, run.model_dump(mode="json") | {"ending": _ending(run)})
    return len(written)


def _test_name(number: int) -> str:
    return f"test.{number:04d}.json"


def _ending(run: ExportedRun) -> dict[str, Any] | None:
    """Pydantic reads NaN back from text, but not from null."""
    if run.ending is None:
        return None
    return {name: "NaN" if value != value else value for name, value in run.ending._asdict().items()}


def _test(record: TestRecord, setup: Setup) -> dict[str, Any]:
    finding, points = record.finding, unpack_points(record.road_points)
    valid, obe = finding.outcome != "invalid", finding.obe
    trace = unpack(finding.trace) if finding.trace else None
    try:
        road = Road.from_points(points, setup.lane_width_m)
    except InputError:
        road = None
    test: dict[str, Any] = {
        "is_valid": valid,
        "validation_message": "" if valid else finding.reason,
        "road_points": _listed(points),
        "interpolated_points": road.spine
        if road and (valid or len(road.spine) <= _MAX_INVALID_SPINE)
        else [],
        "id": record.number,
    }
    if valid:
        test["execution_data"] = (
            records_of_trace(trace, obe.t if obe and math.isfinite(obe.t) else None) if trace else []
        )
        test |= {"test_outcome": finding.outcome.upper(), "description": finding.reason}
        test["features"] = whole_test_features(road, trace) if road else {}
    own = {name: getattr(finding, name) for name in OWN_FINDING_FIELDS}
    if is_scenario(record.road_points):
        test["scenario"] = json.loads(record.road_points)
        own |= {name: getattr(finding, name) for name in OWN_SCENARIO_FIELDS}
    own |= {name: getattr(record, name) for name in OWN_RECORD_FIELDS}
    own["obe"] = obe and obe._asdict() | {"segment": unpack_points(obe.segment)}
    return test | {OWN_KEY: own | {"trace": beyond_records(trace) if trace else None}}


def _listed(points: Points) -> Points | list[list[float | str]]:
    """An invalid road's NaN and Infinity go in as text, since null would lose which it was."""
    if np.isfinite(points).all():
        return points
    return [[value if math.isfinite(value) else json.dumps(value) for value in xy] for xy in points.tolist()]


def _generation_stats(records: list[TestRecord]) -> dict[str, Any]:
    outcomes = Counter(record.finding.outcome for record in records)
    return {
        "test_generated": len(records),
        "test_valid": len(records) - outcomes["invalid"],
        "test_invalid": outcomes["invalid"],
        "test_passed": outcomes["pass"],
        "test_failed": outcomes["fail"],
        "test_in_error": outcomes["error"],
        "real_time_generation": sum(record.generation_s for record in records),
        "real_time_execution": sum(record.finding.simulation_s for record in records),
        "simulated_time_execution": sum(record.finding.duration_s for record in records),
    }


def _oob_stats(obes: list[Obe]) -> dict[str, Any]:
    sides = Counter(obe.side for obe in obes)
    farthest = farthest_distances([unpack_points(obe.segment) for obe in obes if obe.segment])
    mean, deviation = (np.mean(farthest), np.std(farthest)) if len(farthest) else (math.nan, math.nan)
    counts = {"total_oob": len(obes), "left_oob": sides["left"], "right_oob": sides["right"]}
    return counts | {"avg_sparseness": round(mean, 3), "stdev_sparseness": round(deviation, 3)}


def _description(key: RunKey, setup: Setup, simulator: str) -> dict[str, Any]:
    return {
        "executor": simulator,
        "class_name": key.tool,
        "map_size": setup.map_size,
        "oob_tolerance": setup.oob_tolerance,
        "speed_limit": setup.speed_limit_kmh,
        "time_budget": setup.budget.amount if setup.budget.kind == "wall" else None,
        "lane_width": setup.lane_width_m,
        "aggression": setup.aggression,
    }


def _detail(number: int, obe: Obe) -> Any:
    detail = {
        "test_id": number,
        "simulation_file": _test_name(number),
        "oob_side": obe.side and obe.side.upper(),
    }
    features = {theirs: getattr(obe, ours) for ours, theirs in DETAIL_NAMES.items()}
    return detail | {"interesting_segment": unpack_points(obe.segment).tolist()} | features


def _write_test(path: Path, test: dict[str, Any]) -> None:
    """A test is thousands of numbers, which orjson writes much faster; but it escapes no letter."""
    text = orjson.dumps(test, option=orjson.OPT_SERIALIZE_NUMPY)
    path.write_bytes(text if text.isascii() else json.dumps(orjson.loads(text)).encode())


def _write_json(path: Path, value: Any) -> None:
    # Strict JSON has no NaN. Other tools may read the file in any encoding.
    path.write_bytes(to_json(value, inf_nan_mode="null", ensure_ascii=True))


def _write_row(path: Path, row: dict[str, Any]) -> None:
    # A spreadsheet would run a name that starts like a formula.
    cells = [
        f"'{cell}" if isinstance(cell, str) and cell[:1] in "=+-@\t\r" else cell for cell in row.values()
    ]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([list(row), cells])
