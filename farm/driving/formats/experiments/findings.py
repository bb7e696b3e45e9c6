"""One recorded test as the farm stores it. Its verdict is kept, never judged again."""

import math
import re
from typing import Any, cast, get_args

import numpy as np

from farm.core.errors import InputError
from farm.driving.formats.experiments.drives import trace_of_positions, trace_of_records
from farm.driving.formats.road_files.entry import RoadEntry, Row
from farm.driving.formats.road_files.pipeline import records_of
from farm.driving.formats.road_files.values import finite, points_of, truth
from farm.driving.oracle.episode import describe_obe
from farm.driving.oracle.lane import Lane
from farm.driving.oracle.records import REASONS, FailureKind, Finding, Obe, Outcome, TestRecord
from farm.driving.oracle.trace import Trace, pack
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.setup import Setup

# The key under which `farm export` keeps what the competition's layout has no place for.
OWN_KEY = "farm"
OWN_FINDING_FIELDS = (
    "max_oob",
    "min_oob_distance",
    "duration_s",
    "simulation_s",
    "node",
    "simulator_version",
)
OWN_SCENARIO_FIELDS = ("avoidable", "min_gap_m", "min_ttc_s", "impact_kmh")
OWN_RECORD_FIELDS = ("charged_s", "generation_s", "queue_wait_s", "attempts")

# `oob_details.json` has the features of an `Obe` under these names.
DETAIL_NAMES = {
    "dir_cov": "direction_coverage",
    "max_curv": "maximum_curvature",
    "std_sa": "stdev_steering",
    "mean_lp": "mean_lateral_position",
    "max_lp": "max_lateral_position",
}

# The old pipeline ends a reason with its simulation's folder, which would make each one of a kind.
_SIMULATION_NAME = re.compile(
    rf"^(?:({REASONS['lane_departure']}|{REASONS['stuck']})\b.*|(.+?)\s+(?:\S*[/\\]\S*\d\S*|sim_[\d-]+))$",
    re.DOTALL,
)
# Other tools say only in words how a test failed. The first that fits counts.
_WORDS_FOR: dict[FailureKind, str] = {
    "stuck": r"not moving|\bstuck\b",
    "lane_departure": r"(out|outside) of (the |its )?(lane|bound|road)|off ?road"
    r"|(left|off|exit\w*) (the |its )?(lane|road)"
    r"|lane (depart|exit|invasion|violation)|\b(oob|obe)s?\b|^(test )?(fail(ed|ure)?)?\W*$",
    "collision": r"collid|collision|crash\w* (into|with)|\bhit\b",
}
_UNPLACED_OBE = Obe(cast(Any, None), b"", *[math.nan] * 8)


def record_of(row: Row, entry: RoadEntry, setup: Setup) -> TestRecord:
    """The test, not yet numbered, and charged as the farm would have charged it."""
    points = b"" if entry.test is None else entry.test.tobytes()
    outcome = cast(Outcome, entry.outcome or "error")
    reason = _text(entry.extra.get("reason")) or ("" if entry.outcome else "The file records no outcome")
    failure = _failure_of(reason, entry, setup) if outcome == "fail" else None
    if isinstance(row.fields.get(OWN_KEY), dict):
        return _own_record(row, points, Finding(outcome, reason, failure=failure))

    reason = _SIMULATION_NAME.sub(r"\1\2", reason)
    records = records_of(row.fields)
    trace = trace_of_records(records) if records else trace_of_positions(row.fields.get("simulation_data"))
    obe = None
    if failure == "lane_departure":
        last = next(
            (i for i, record in enumerate(records) if record.get("is_oob") is True), len(trace or ()) - 1
        )
        obe = _obe(entry, setup, trace and trace.head(last + 1))
    duration_s = max(entry.duration_s or 0.0, 0.0)
    min_oob_distance = finite(entry.extra.get("min_oob_distance"))
    packed = pack(trace) if trace else None
    finding = Finding(outcome, reason, entry.max_oob, min_oob_distance, duration_s, packed, failure, obe=obe)
    charged_s = setup.invalid_charge_s if outcome == "invalid" else setup.test_charge_s + duration_s
    return TestRecord(0, points, finding, charged_s, generation_s=math.nan)


def record_of_detail(detail: dict[str, Any], setup: Setup) -> TestRecord:
    """A failure of which only its entry in `oob_details.json` is left: a segment, but no road."""
    segment, side = points_of(detail.get("interesting_segment")), str(detail.get("oob_side")).lower()
    obe = _UNPLACED_OBE._replace(
        side=cast(Any, side if side in ("left", "right") else None),
        segment=b"" if segment is None or not np.isfinite(segment).all() else segment.tobytes(),
        **cast(Any, {ours: _or_nan(detail.get(theirs)) for ours, theirs in DETAIL_NAMES.items()}),
    )
    finding = Finding("fail", REASONS["lane_departure"], failure="lane_departure", obe=obe)
    return TestRecord(0, b"", finding, setup.test_charge_s, generation_s=math.nan)


def _failure_of(reason: str, entry: RoadEntry, setup: Setup) -> FailureKind:
    """As the file names it, or by its words, or by whether the car was recorded too far outside its lane."""
    if (named := entry.extra.get("failure")) in get_args(FailureKind):
        return cast(FailureKind, named)
    words = re.sub(r"[_\s-]+", " ", reason.lower())
    for kind, pattern in _WORDS_FOR.items():
        if re.search(pattern, words):
            return kind
    return "lane_departure" if (entry.max_oob or 0.0) > setup.oob_tolerance else "other"


def _obe(entry: RoadEntry, setup: Setup, drive: Trace | None) -> Obe:
    if not drive or not np.isfinite(drive.x[-1] + drive.y[-1]):
        return _UNPLACED_OBE
    try:
        road = Road.from_points(entry.points, setup.lane_width_m)
    except InputError:
        return _UNPLACED_OBE
    if drive.oob_distance is None:
        drive.oob_distance = Lane(road).oob_distance(drive.x, drive.y)
    return describe_obe(road, drive)


def _own_record(row: Row, points: bytes, verdict: Finding) -> TestRecord:
    own = row.fields[OWN_KEY]
    try:
        values: dict[str, Any] = {name: _restored(name, own[name]) for name in OWN_FINDING_FIELDS}
        values |= {name: finite(own.get(name)) for name in OWN_SCENARIO_FIELDS}
        values["avoidable"] = truth(own.get("avoidable"))
        if own["trace"]:
            values["trace"] = pack(trace_of_records(records_of(row.fields), own["trace"]))
        if obe := own["obe"]:
            segment = np.array(obe["segment"], dtype=np.float64).reshape(-1, 2).tobytes()
            side: Any = {"left": "left", "right": "right"}.get(obe["side"])
            values["failure"] = "lane_departure"
            values["obe"] = Obe(side, segment, *(_or_nan(obe[name]) for name in Obe._fields[2:]))
        charges = {name: _restored(name, own[name]) for name in OWN_RECORD_FIELDS}
    except (LookupError, TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{row.place}: The '{OWN_KEY}' object is damaged ({error!r:.200}).") from None
    return TestRecord(0, points, verdict._replace(**values), **charges)


def _restored(name: str, value: Any) -> Any:
    if name in ("node", "simulator_version"):
        return None if value is None else _text(value)
    if name == "attempts":
        return int(np.int64(value))
    return finite(value) if name in ("max_oob", "min_oob_distance") else _or_nan(value)


def _or_nan(value: Any) -> float:
    found = finite(value)
    return math.nan if found is None else found


def _text(value: Any) -> str:
    return "" if value is None else str(value).encode(errors="replace").decode()
