"""A scenario's OpenDRIVE road: flat, with the same lanes throughout."""

import math
from dataclasses import dataclass

from farm.driving.formats.road_files.opendrive.plan_view import road_points
from farm.driving.formats.road_files.openscenario.nodes import Node
from farm.driving.formats.road_files.openscenario.parameters import Scope
from farm.driving.scenario.roads.points import Points
from farm.driving.scenario.script import Scenario

_PLAIN = Scope()


@dataclass(frozen=True)
class Motorway:
    """`empty` is the road as a scenario with nobody on it.

    `lefts_m` has each lane's middle by OpenDRIVE's id.
    """

    empty: Scenario
    lefts_m: dict[int, float]
    points: Points

    @classmethod
    def of(cls, road: Node) -> "Motorway":
        """Raises `InputError` for what would change a drive, and a scenario can't hold."""
        _PLAIN.among(road, "rule", "RHT", default="RHT")
        for node in (
            *road.all("elevationProfile/*"),
            *road.all("lateralProfile/*"),
            *road.all("lanes/laneOffset"),
        ):
            if any(_PLAIN.number(node, term, "0") for term in ("bcd" if node.tag == "elevation" else "abcd")):
                raise node.refusal()
        for node in (*road.all("objects/*"), *road.all("signals/*")):
            raise node.refusal()
        section, lefts_m = road.one("lanes/laneSection"), dict[int, float]()
        (lanes, widths, median_m), (oncoming, other_widths, other_median_m) = (
            _side(section.all(f"{side}/lane"), lefts_m) for side in ("right", "left")
        )
        if (
            not lanes
            or len(widths | other_widths) > 1
            or (oncoming and abs(median_m - other_median_m) > 1e-6)
        ):
            raise section.refusal("A road with no lane on the right, or with unlike driving lanes or sides,")
        points = road_points(road.element, f"{road.file}, line {road.element.sourceline}")
        if not math.isfinite(points.sum()):
            raise road.error("Its geometry is not finite.")
        layout = {
            "lanes": lanes,
            "oncoming_lanes": oncoming,
            "lane_width_m": min(widths),
            "median_m": 2 * median_m,
        }
        return cls(Scenario.model_validate({"road": points.round(8).tolist()} | layout), lefts_m, points)

    def lane_at(self, left_m: float) -> int:
        """The scenario's number of the driving lane that is nearest to a place across the road."""
        lanes = [*range(1, self.empty.lanes + 1), *range(-self.empty.oncoming, 0)]
        return min(lanes, key=lambda lane: abs(self.empty.left_m(lane) - left_m))


def _side(lanes: list[Node], lefts_m: dict[int, float]) -> tuple[int, set[float], float]:
    """The number and widths of one side's driving lanes, and the width between them and the road's middle."""
    edge_m, inner_m, widths = 0.0, 0.0, list[float]()
    for lane in sorted(lanes, key=lambda lane: abs(_PLAIN.whole(lane, "id"))):
        number, width = _PLAIN.whole(lane, "id"), lane.one("width")
        if any(_PLAIN.number(width, term, "0") for term in "bcd"):
            raise width.refusal("A width that changes")
        width_m = _PLAIN.number(width, "a")
        if lane.text("type") == "driving":
            if widths and abs(edge_m - inner_m - sum(widths)) > 1e-6:
                raise lane.refusal("A driving lane apart from the others")
            inner_m = inner_m if widths else edge_m
            widths.append(width_m)
        lefts_m[number], edge_m = math.copysign(edge_m + width_m / 2, number), edge_m + width_m
    return len(widths), set(widths), inner_m
