"""The geometry that the old pipeline's stand-ins, and a tool in a Python of its own, ask the farm for."""

import math
from importlib import import_module
from typing import Any

import numpy as np

from farm.core.errors import InputError
from farm.driving.generators.run import Run, arrays
from farm.driving.oracle.trace import Trace, unpack
from farm.driving.scenario.roads.points import Points, unpack_points

Pairs = list[list[float]]


class Services:
    """A method for each request. Geometry is imported late, to spare loading Numba."""

    def __init__(self, run: Run) -> None:
        self._run = run

    def __call__(self, request: str, *arguments: Any) -> Any:
        return getattr(self, request)(*arguments)

    def unpack_points(self, packed: bytes) -> Points:
        return unpack_points(packed)

    def unpack_trace(self, packed: bytes) -> dict[str, Any]:
        return vars(unpack(packed))

    def record_columns(self, packed: bytes) -> dict[str, list[Any]]:
        from farm.driving.formats.experiments.drives import record_columns

        trace = unpack(packed)
        is_oob = trace.columns()["oob_percentage"] > self._run.setup.oob_tolerance
        return {name: values.tolist() for name, values in record_columns(trace, is_oob, None).items()}

    def validate(self, points: Pairs | None, map_size: float, with_road: bool = False) -> dict[str, Any]:
        if map_size == self._run.setup.map_size:
            valid, reason, road = self._run.validate(points)
        else:
            self._run.validate([])  # Loads Numba, in the farm's time.
            valid, reason, road = arrays.validate(points, map_size, self._run.setup.lane_width_m)
        return {"valid": valid, "reason": reason, "road": road.plain() if road and with_road else None}

    def build(self, name: str, arguments: list[Any], keywords: dict[str, Any]) -> Points | None:
        return getattr(import_module("farm.driving.scenario.roads.builders"), name)(*arguments, **keywords)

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
