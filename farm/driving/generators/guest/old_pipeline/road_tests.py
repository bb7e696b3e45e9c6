"""Stand-ins for the old pipeline's tests, validator and road geometry. The farm's rules do the work."""

import itertools
import json
import math
from collections import namedtuple
from typing import Any, Callable, Dict, Iterator, List, Optional, Tuple

from ..points import plain_points

GROUND_Z = -28.0

SimulationDataRecord = namedtuple(
    "SimulationDataRecord",
    "timer pos dir vel steering steering_input brake brake_input throttle throttle_input wheelspeed "
    "vel_kmh is_oob oob_counter max_oob_percentage oob_distance oob_percentage",
)


class _Current:
    """The old interface is made of static calls, so they find their run here."""

    ask: Callable[..., Any]
    road_width_m = 8.0
    ids: Iterator[int] = itertools.count(1)


_current = _Current()


def serve(ask: Callable[..., Any], lane_width_m: float) -> None:
    """Bind the stand-ins to a run. Test ids count from 1 again."""
    _current.ask, _current.road_width_m, _current.ids = ask, 2 * lane_width_m, itertools.count(1)


class RoadTest:
    """A road, and once executed its results. What most tools never read is worked out on first use."""

    def __init__(self, road_points: Any) -> None:
        self.id = next(_current.ids)
        self.road_points = road_points[:] if isinstance(road_points, list) else road_points
        self.points = plain_points(road_points)
        self.is_valid: Optional[bool] = None
        self.validation_message: Optional[str] = None
        self.test_outcome: Optional[str] = None
        self.description: Optional[str] = None
        self.execution_data: List[SimulationDataRecord] = []

    def __getattr__(self, name: str) -> Any:
        if name == "interpolated_points":
            spine = _current.ask("interpolate", self.points)
            value: Any = [(x, y, GROUND_Z, _current.road_width_m) for x, y in spine]
        elif name == "road_polygon":
            value = RoadPolygon.from_nodes(self.interpolated_points)
        elif name == "features" and self.execution_data:
            steering = [record.steering for record in self.execution_data]
            distances = [record.oob_distance for record in self.execution_data]
            value = _current.ask("features", self.points, steering, distances)
        else:
            raise AttributeError(f"The test has no attribute '{name}'.")
        setattr(self, name, value)
        return value

    def set_validity(self, is_valid: bool, validation_message: str) -> None:
        self.is_valid, self.validation_message = is_valid, validation_message

    def get_road_polygon(self) -> "RoadPolygon":
        return self.road_polygon

    def get_road_length(self, interpolate_road_points: bool = False) -> float:
        nodes = self.interpolated_points
        return sum(math.hypot(b[0] - a[0], b[1] - a[1]) for a, b in zip(nodes, nodes[1:]))

    def to_json(self) -> str:
        names = ["is_valid", "validation_message", "id"]
        names += ["execution_data", "test_outcome", "description", "features"] if self.execution_data else []
        values: Dict[str, Any] = {name: getattr(self, name) for name in names}
        spine = [node[:2] for node in self.interpolated_points]
        return json.dumps(dict(values, road_points=self.points, interpolated_points=spine))


class RoadTestFactory:
    RoadTest = RoadTest

    @staticmethod
    def create_road_test(road_points: Any) -> Any:
        return RoadTest(road_points)


def points_of(test: Any) -> Optional[List[List[float]]]:
    """A test's road points; None, which is invalid as `Wrong type`, unless the factory made it."""
    return test.points if isinstance(test, RoadTest) else None


class TestValidator:
    def __init__(self, map_size: float, min_road_length: float = 20) -> None:
        self.map_size = map_size

    def validate_test(self, the_test: Any) -> Tuple[bool, str]:
        verdict = _current.ask("validate", points_of(the_test), float(self.map_size))
        return verdict["valid"], verdict["reason"]


def min_radius(x: Any, w: int = 5) -> float:
    """The tightest bend's radius in feet; 0 if straight."""
    return float(_current.ask("min_radius_ft", plain_points(x)))


class RoadTestVisualizer:
    """Draws nothing: a farm has no screen."""

    def __init__(self, map_size: Any = None) -> None:
        self.map_size = map_size

    def visualize_road_test(self, the_test: Any) -> None:
        pass


class RoadPolygon:
    def __init__(self, left: List[List[float]], right: List[List[float]]) -> None:
        self._left, self._right = left, right

    @classmethod
    def from_nodes(cls, nodes: Any) -> "RoadPolygon":
        """From (x, y, z, width) tuples."""
        return cls(*_current.ask("edges", plain_points(nodes), float(nodes[0][3]) / 2))

    def is_valid(self) -> bool:
        return not _current.ask("overlaps", self._left, self._right)

    @property
    def polygon(self) -> Any:
        from shapely.geometry import Polygon  # Only the tools that ask for it need Shapely.

        return Polygon(self._left + self._right[::-1])


class RoadBoundingBox:
    def __init__(self, bbox_size: Tuple[float, float, float, float]) -> None:
        from shapely.geometry import box

        self.bbox = box(*bbox_size)

    def intersects_boundary(self, other: Any) -> bool:
        return bool(other.intersects(self.bbox.boundary))
