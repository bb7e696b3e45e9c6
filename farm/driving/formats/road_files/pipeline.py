"""The tests that the competition's pipeline and its kin write, and the drives recorded in them."""

import re
from typing import Any

import numpy as np

from farm.driving.formats.road_files.values import finite, named, points_of
from farm.driving.scenario.roads.builders import catmull_rom_road
from farm.driving.scenario.roads.points import Points, Values

GROUND_Z = -28.0
MAX_ROAD_POINTS = 500
# DeepJanus, DeepHyperion and Deeper keep a road as the samples of a spline, and as its control points.
MEMBER_KEYS = ("sample_nodes", "control_nodes")

RECORD_FIELDS = (
    *("timer", "pos", "dir", "vel", "steering", "steering_input", "brake", "brake_input", "throttle"),
    *("throttle_input", "wheelspeed", "vel_kmh", "is_oob", "oob_counter", "max_oob_percentage"),
    *("oob_distance", "oob_percentage"),
)

# SDC-Scissor names its folders after the setup: RF_1-5_OOB_0-5_SPEED_120.
_SCISSOR_SETUP = re.compile(r"RF_(\d+(?:-\d+)?)_OOB_(\d+(?:-\d+)?)_SPEED_(\d+)", re.IGNORECASE)


def thin(points: Points) -> Points:
    """Few enough evenly spread samples of a line, its ends among them, to be a valid road's points."""
    if len(points) <= MAX_ROAD_POINTS:
        return points
    return points[np.linspace(0, len(points) - 1, MAX_ROAD_POINTS).round().astype(int)]


def pipeline_fields(fields: dict[str, Any]) -> dict[str, Any]:
    """Add what a test's own layout implies: its reason, duration, largest excursion and setup."""
    if isinstance(road := fields.get("road"), dict) and fields["road_points"] is road:
        fields |= _simulation_fields(fields, named(road))
    if any(fields.get(key) is fields["road_points"] for key in MEMBER_KEYS if key in fields):
        fields = _road_width(fields["road_points"]) | fields | _member_road(fields)
    if fields.get("validation_message") and not fields.get("reason"):
        fields["reason"] = fields["validation_message"]
    if "simulation_data" in fields:
        fields = _scissor_setup(fields) | fields
    if records := records_of(fields):
        fields = _figures(records) | fields
    return fields


def records_of(fields: dict[str, Any]) -> list[dict[str, Any]]:
    """A test's observations by field name. Early files lack the last field."""
    given = fields.get("execution_data")
    return [
        record if isinstance(record, dict) else dict(zip(RECORD_FIELDS, record, strict=False))
        for record in (given if isinstance(given, list) else [])
        if isinstance(record, list | dict)
    ]


def column(records: list[dict[str, Any]], name: str) -> Values:
    """One number of each record; NaN where it has none."""
    values = [record.get(name) for record in records]
    return np.array([value if type(value) is float else finite(value) for value in values], dtype=np.float64)


def _figures(records: list[dict[str, Any]]) -> dict[str, Any]:
    figures = {"duration_s": finite(records[-1].get("timer"))}
    for name, source, extreme in (
        ("max_oob", "oob_percentage", max),
        ("min_oob_distance", "oob_distance", min),
    ):
        values = column(records, source)
        if known := values[np.isfinite(values)].tolist():
            figures[name] = extreme(known)
    return figures | {"max_oob_percentage": finite(records[-1].get("max_oob_percentage"))}


def _simulation_fields(fields: dict[str, Any], road: dict[str, Any]) -> dict[str, Any]:
    """`simulation.full.json` has the spine for a road, and no verdict but the one its drive shows."""
    spine = points_of(road.get("road_points"))
    info = named(fields["info"]) if isinstance(fields.get("info"), dict) else {}
    found = {"road_points": None if spine is None else thin(spine), "id": fields.get("id", info.get("id"))}
    records = records_of({"execution_data": fields.get("records")})
    if not records or spine is None or not len(spine):
        return found
    end = points_of([records[-1].get("pos")])
    if info.get("success") is False:
        outcome, reason = "ERROR", "The simulator reported an error"
    elif end is not None and np.hypot(*(end[0] - spine[-1])) < 8:
        outcome, reason = "PASS", "Successful test"
    elif any(record.get("is_oob") is True for record in records):
        outcome, reason = "FAIL", "Car drove out of the lane"
    else:
        outcome, reason = None, None
    return found | {"execution_data": records, "outcome": outcome, "reason": reason}


def _scissor_setup(fields: dict[str, Any]) -> dict[str, Any]:
    setup: dict[str, Any] = {}
    if match := _SCISSOR_SETUP.search(str(fields.get("id"))):
        values = [float(group.replace("-", ".")) for group in match.groups()]
        setup = dict(zip(("aggression", "oob_tolerance", "speed_limit_kmh"), values, strict=True))
    return setup | _road_width(fields.get("interpolated_road_points"))


def _road_width(nodes: Any) -> dict[str, Any]:
    match nodes:
        case [[_, _, _, int() | float() as road_width, *_], *_] if finite(road_width):
            return {"lane_width_m": road_width / 2}
    return {}


def _member_road(fields: dict[str, Any]) -> dict[str, Any]:
    samples, controls = (points_of(fields.get(key)) for key in MEMBER_KEYS)
    if samples is not None and len(samples):
        return {"road_points": thin(samples)} if len(samples) > MAX_ROAD_POINTS else {}
    if controls is None or len(controls) < 4 or not np.isfinite(controls).all():
        return {}
    return {"road_points": thin(catmull_rom_road(controls))}
