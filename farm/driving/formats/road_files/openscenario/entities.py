"""Who is in a scenario, and where and how fast each is at its start."""

import math
from dataclasses import dataclass, field
from typing import Any

from farm.driving.formats.road_files.openscenario.motorway import Motorway
from farm.driving.formats.road_files.openscenario.nodes import Node
from farm.driving.formats.road_files.openscenario.parameters import Scope
from farm.driving.scenario.layout import middle_of
from farm.driving.scenario.roads.frame import locate, pose_at
from farm.driving.scenario.script import THE_CAR

# Of the properties in which the farm's exports keep what the standard has no place for.
OWN = "sdc-farm:"

_VEHICLES = {
    **{"car": "car", "van": "car", "bus": "bus", "motorbike": "motorbike", "bicycle": "motorbike"},
    **dict.fromkeys(("truck", "trailer", "semitrailer"), "truck"),
}
_DESCRIPTIVE = [
    "Performance",
    "Axles",
    "mass",
    "model",
    "model3d",
    "role",
    "pedestrianCategory",
    "miscObjectCategory",
]


@dataclass
class Place:
    """`lane` is OpenDRIVE's id. The heading is relative to the lane's direction; None if it is not given."""

    lane: int
    along_m: float
    left_m: float
    heading_deg: float | None = None


@dataclass
class Entity:
    """`body` has the size and kind under a `Participant`'s names, and `own` the farm's properties."""

    name: str
    body: dict[str, Any]
    own: dict[str, str]
    place: Place | None = None
    speed_mps: float = 0.0
    manoeuvres: list[Any] = field(default_factory=list)

    @classmethod
    def of(cls, name: str, node: Node, scope: Scope) -> "Entity":
        """From a vehicle, a pedestrian or another object, in a scenario or a catalog."""
        kind = {"Pedestrian": "pedestrian", "MiscObject": "obstacle"}.get(node.tag)
        if node.tag == "Vehicle":
            kind = _VEHICLES[scope.among(node, "vehicleCategory", *_VEHICLES)]
        if kind is None:
            raise node.refusal()
        middle, size = node.one("BoundingBox/Center"), node.one("BoundingBox/Dimensions")
        if scope.number(middle, "y"):
            raise middle.refusal("A box beside its reference point")
        own = {one.text("name"): one.text("value") for one in node.all("Properties/Property")}
        node.ignore(*_DESCRIPTIVE, "Properties")
        middle.ignore("z")
        size.ignore("height")
        lengths = {"length_m": scope.number(size, "length"), "width_m": scope.number(size, "width")}
        body = {"kind": kind, "pivot_m": scope.number(middle, "x"), **lengths}
        return cls(
            name, body, {key.removeprefix(OWN): text for key, text in own.items() if key.startswith(OWN)}
        )


class Cast(dict[str, Entity]):
    """The entities by the file's names, on their road."""

    def __init__(self, road_id: str, road: Motorway, scope: Scope) -> None:
        self.road_id, self.road, self.scope = road_id, road, scope

    def named(self, node: Node, attribute: str = "entityRef") -> Entity:
        """The entity that an element refers to."""
        if (name := str(self.scope.value(node, attribute))) not in self:
            raise node.error(f"There is no entity '{name:.60}'.")
        return self[name]

    def place_of(self, node: Node) -> Place:
        """Where the entity that an element refers to starts."""
        if (place := self.named(node).place) is None:
            raise node.error("The entity that it refers to has no position yet.")
        return place

    def lane_beside(self, node: Node, lane: int, leftwards: int) -> int:
        """The id of a lane some way to the left of another."""
        beside = lane + leftwards
        beside += (lane < 0 <= beside) - (beside <= 0 < lane)
        if beside not in self.road.lefts_m:
            raise node.error(f"The road has no lane {beside}.")
        return beside

    def is_oncoming(self, lane: int) -> bool:
        """Whether a lane runs against the road's direction.

        The car's side never does, and it is placed first.
        """
        own = next((one.place.lane for one in self.values() if one.name == THE_CAR and one.place), lane)
        return lane * own < 0

    def place(self, position: Node) -> Place:
        """What a `Position` stands for."""
        node, scope, lefts_m = position.one(), self.scope, self.road.lefts_m
        if node.has("roadId"):
            scope.among(node, "roadId", self.road_id)
        if node.tag == "LanePosition":
            lane, along_m = self.lane_beside(node, scope.whole(node, "laneId"), 0), scope.number(node, "s")
        elif node.tag == "RelativeLanePosition":
            origin = self.place_of(node)
            lane = self.lane_beside(node, origin.lane, scope.whole(node, "dLane"))
            along_m = origin.along_m + scope.number(node, "ds")
        elif node.tag == "RoadPosition":
            along_m, left_m = scope.number(node, "s"), scope.number(node, "t")
        elif node.tag == "WorldPosition":
            frame = middle_of(self.road.empty.road)
            along_m, left_m, _ = locate(frame, scope.number(node, "x"), scope.number(node, "y"), math.nan)
            node.ignore("z")
        else:
            raise node.refusal()
        if node.tag.endswith("LanePosition"):
            left_m = lefts_m[lane] + scope.number(node, "offset", "0")
        else:
            lane = min(lefts_m, key=lambda lane: abs(lefts_m[lane] - left_m))
        return Place(lane, along_m, left_m, self._heading_deg(node, along_m, lane))

    def _heading_deg(self, position: Node, along_m: float, lane: int) -> float | None:
        is_world = position.tag == "WorldPosition"
        if (node := position if is_world else position.find("Orientation")) is None:
            return None
        if self.scope.number(node, "p", "0") or self.scope.number(node, "r", "0"):
            raise node.refusal("Pitch or roll")
        heading = self.scope.number(node, "h", "0")
        if (
            is_world
            or self.scope.among(node, "type", "relative", "absolute", default="relative") == "absolute"
        ):
            heading -= pose_at(middle_of(self.road.empty.road), along_m, 0.0)[2] + math.pi * self.is_oncoming(
                lane
            )
        return round(math.degrees(math.remainder(heading, math.tau)), 9)

    def start(self, entity: Entity, action: Node) -> None:
        """Carry out one action of the `Init`."""
        if action.tag == "TeleportAction":
            entity.place = self.place(action.one("Position"))
        elif action.tag == "SpeedAction":
            dynamics = action.one("SpeedActionDynamics")
            self.scope.among(dynamics, "dynamicsShape", "step")
            dynamics.ignore("dynamicsDimension", "value")
            speed_mps, reference = self.target_speed(action)
            entity.speed_mps = speed_mps + (reference.speed_mps if reference else 0.0)
        elif action.tag == "LongitudinalDistanceAction":
            self._keep_distance(entity, action)
        else:
            raise action.refusal()

    def target_speed(self, action: Node) -> tuple[float, Entity | None]:
        """A `SpeedAction`'s speed, and the entity that it is relative to."""
        target, reference = action.one("SpeedActionTarget/*"), None
        if target.tag == "RelativeTargetSpeed":
            self.scope.among(target, "speedTargetValueType", "delta")
            self.scope.among(target, "continuous", "false")
            reference = self.named(target)
        elif target.tag != "AbsoluteTargetSpeed":
            raise target.refusal()
        return self.scope.number(target, "value"), reference

    def _keep_distance(self, entity: Entity, action: Node) -> None:
        scope, other, origin = self.scope, self.named(action), self.place_of(action)
        if entity.place is None:
            raise action.error("The entity has no position yet.")
        scope.among(action, "continuous", "false")
        scope.among(action, "coordinateSystem", "entity", "road", "lane", default="entity")
        sides = {"leadingReferencedEntity": 1, "trailingReferencedEntity": -1}
        sides["any"] = 1 if entity.place.along_m >= origin.along_m else -1
        side = sides[scope.among(action, "displacement", *sides, default="any")]
        speed_mps = (other if side > 0 else entity).speed_mps
        gap_m = (
            scope.number(action, "timeGap") * speed_mps
            if action.has("timeGap")
            else scope.number(action, "distance")
        )
        if scope.among(action, "freespace", "true", "false") == "true":
            gap_m += (entity.body["length_m"] + other.body["length_m"]) / 2
            gap_m += side * (other.body["pivot_m"] - entity.body["pivot_m"])
        entity.place.along_m = origin.along_m + side * gap_m
