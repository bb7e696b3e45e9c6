"""The farm's side of `farm.driving.generators.guest.host`: a run, offered in values that JSON can carry."""

import base64
import math
from importlib import import_module
from typing import Any

import numpy as np

from farm.core.errors import BudgetExhausted, InputError
from farm.driving.generators.guest.api import BUILDERS
from farm.driving.generators.guest.old_pipeline.road_tests import GROUND_Z
from farm.driving.generators.run import Result, Run, start_up_is_over
from farm.driving.oracle.trace import COLUMNS, Trace, unpack

Pairs = list[list[float]]

_CONTROLS = ("steering", "steering_input", "brake", "brake_input", "throttle", "throttle_input")
_ROAD_LINES = ("points", "spine", "left_edge", "right_edge", "lane_centre")


class Services:
    """Answers a guest's requests, a method for each. Geometry is imported late, to spare loading Numba."""

    def __init__(self, run: Run) -> None:
        self._run = run

    def __call__(self, request: str, /, **arguments: Any) -> Any:
        return getattr(self, request)(**arguments)

    def describe(self) -> dict[str, Any]:
        setup = self._run.setup
        budget = {"kind": setup.budget.kind, "amount": setup.budget.amount}
        values = setup.model_dump() | {"budget": budget, "speed_limit_mps": setup.speed_limit_mps}
        return {"setup": values, "seed": self._run.seed, "remaining": self._run.remaining}

    def begin(self) -> float:
        start_up_is_over(self._run)
        return self._run.remaining

    def dir(self) -> str:
        return str(self._run.dir)

    def history(self) -> list[dict[str, Any]]:
        return [_described(test) | {"road_points": test.road_points.tolist()} for test in self._run.history]

    def execute_many(self, roads: list[Pairs | None]) -> dict[str, Any] | None:
        try:
            results = self._run.execute_many(roads)
        except BudgetExhausted:
            return None
        return {"results": [_described(result) for result in results], "remaining": self._run.remaining}

    def execute_test(self, points: Pairs | None) -> dict[str, Any] | None:
        """One test, with its trace as the columns of the old pipeline's records."""
        try:
            result = self._run.execute(points)
        except BudgetExhausted:
            return None
        trace = result.trace if result.outcome in ("pass", "fail") else None
        return {
            "outcome": result.outcome,
            "reason": result.reason,
            "duration_s": result.duration_s,
            "columns": _record_columns(trace, self._run.setup.oob_tolerance) if trace else {},
            "remaining": self._run.remaining,
        }

    def unpack_trace(self, packed: str) -> dict[str, Any]:
        columns = unpack(base64.b64decode(packed)).columns()
        return dict.fromkeys(COLUMNS) | {name: values.tolist() for name, values in columns.items()}

    def validate(
        self, points: Pairs | None, map_size: float | None = None, with_road: bool = False
    ) -> dict[str, Any]:
        setup = self._run.setup
        if map_size in (None, setup.map_size):
            valid, reason, road = self._run.validate(points)
        else:
            from farm.driving.scenario.roads.validity import validate

            valid, reason, road = validate(points, map_size or 0, setup.lane_width_m)
        described = None
        if road is not None and with_road:
            described = {name: getattr(road, name).tolist() for name in _ROAD_LINES}
            described |= {name: getattr(road, name) for name in ("lane_width_m", "length_m", "start_pose")}
        return {"valid": valid, "reason": reason, "road": described}

    def build(self, name: str, arguments: list[Any], keywords: dict[str, Any]) -> Pairs | None:
        builders = {
            name: getattr(import_module("farm.driving.scenario.roads.builders"), name) for name in BUILDERS
        }
        points = builders[name](*arguments, **keywords)
        return None if points is None else points.tolist()

    def interpolate(self, points: Pairs | None) -> Pairs:
        """The spine through the points; empty where no spline fits, which makes the road invalid anyway."""
        from farm.driving.scenario.roads.road import interpolate

        try:
            return interpolate(points).tolist()
        except InputError:
            return []

    def min_radius_ft(self, points: Pairs | None) -> float:
        from farm.driving.scenario.roads.validity import FEET_PER_METRE, min_radius_m

        radius_m = min_radius_m(points or [])
        return radius_m * FEET_PER_METRE if math.isfinite(radius_m) else 0.0

    def edges(self, spine: Pairs | None, lane_width_m: float) -> list[Pairs]:
        from farm.driving.scenario.roads.spline import lay_edges

        if spine is None or len(spine) < 2:
            raise InputError("A road polygon needs two or more (x, y, z, width) nodes.")
        return [edge.tolist() for edge in lay_edges(np.array(spine), lane_width_m)[:2]]

    def overlaps(self, left: Pairs, right: Pairs) -> bool:
        from farm.driving.scenario.roads.overlap import overlaps_itself

        return bool(overlaps_itself(np.array(left), np.array(right)))

    def features(self, points: Pairs, steering: list[Any], oob_distance: list[Any]) -> dict[str, float]:
        from farm.driving.oracle.features import whole_test_features
        from farm.driving.scenario.roads.road import Road

        unused = [np.zeros(len(steering))] * 5
        trace = Trace(*unused)
        trace.steering, trace.oob_distance = np.array([steering, oob_distance], dtype=np.float64)
        return whole_test_features(Road.from_points(points, self._run.setup.lane_width_m), trace)


def _described(result: Result) -> dict[str, Any]:
    names = ("outcome", "reason", "max_oob", "min_oob_distance", "duration_s")
    packed = result._packed_trace
    return {name: getattr(result, name) for name in names} | {
        "trace": None if packed is None else base64.b64encode(packed).decode()
    }


def _record_columns(trace: Trace, oob_tolerance: float) -> dict[str, list[Any]]:
    """A judged trace as the old pipeline's records. Only the last one can be out of bounds."""
    given, zeros = trace.columns(), np.zeros(len(trace))
    cos, sin = np.cos(trace.heading_rad), np.sin(trace.heading_rad)
    velocity = [
        given.get("vel_x", trace.speed_mps * cos),
        given.get("vel_y", trace.speed_mps * sin),
        given.get("vel_z", zeros),
    ]
    is_oob = given["oob_percentage"] > oob_tolerance
    columns = {
        "timer": trace.t,
        "pos": np.column_stack([trace.x, trace.y, given.get("z", zeros) + GROUND_Z]),
        "dir": np.column_stack([cos, sin, zeros]),
        "vel": np.column_stack(velocity),
        "wheelspeed": given.get("wheelspeed", trace.speed_mps),
        "vel_kmh": np.rint(np.nan_to_num(trace.speed_mps) * 3.6).astype(int),
        "is_oob": is_oob,
        "oob_counter": is_oob.astype(int),
        "max_oob_percentage": np.where(is_oob, given["oob_percentage"], 0.0),
        "oob_distance": given["oob_distance"],
        "oob_percentage": given["oob_percentage"],
    } | {name: given.get(name, np.full(len(trace), None)) for name in _CONTROLS}
    return {name: values.tolist() for name, values in columns.items()}
