"""An OBE as the lines that the live page draws."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from farm.driving.oracle.records import TestRecord
from farm.driving.oracle.trace import unpack_columns
from farm.driving.scenario.roads.points import Points, unpack_points

_MAX_POINTS = 150


@dataclass
class SeenObe:
    """A failed test, which stays packed until somebody looks."""

    record: TestRecord
    lane_width_m: float

    def describe(self, with_drawing: bool) -> dict[str, Any]:
        finding = self.record.finding
        side = finding.obe.side if finding.obe else None
        facts = {"index": self.record.number, "side": side, "node": finding.node}
        return facts | self._drawing if with_drawing else facts

    @cached_property
    def _drawing(self) -> dict[str, Any]:
        """The road's centre line and the car's path up to the verdict, in metres."""
        # Imported late: a farm that nobody watches need not load the geometry.
        from farm.driving.scenario.roads.road import interpolate

        path = np.empty((0, 2))
        if packed := self.record.finding.trace:
            columns, _ = unpack_columns(packed)
            path = np.column_stack([columns["x"], columns["y"]]).astype(np.float64)
        return {
            "lane_width_m": self.lane_width_m,
            "road": _thin(interpolate(unpack_points(self.record.road_points))),
            "trajectory": _thin(path),
        }


def _thin(line: Points) -> list[list[float]]:
    line = line[np.isfinite(line).all(axis=1)]
    kept = np.linspace(0, len(line) - 1, min(len(line), _MAX_POINTS)).round().astype(int)
    return line[kept].round(1).tolist()
