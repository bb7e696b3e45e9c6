"""A test as OpenSCENARIO 1.1, for the OpenDRIVE road that `opendrive.writer` makes of it."""

import json
import math
import re
from datetime import UTC, datetime
from typing import Any

from lxml import etree

from farm.driving.formats.road_files.openscenario.entities import OWN
from farm.driving.scenario.script import (
    SIZES,
    THE_CAR,
    LaneChange,
    Manoeuvre,
    Participant,
    Scenario,
    SpeedChange,
    Start,
    When,
)

_ROAD_ID = 1
_AXLE = {"maxSteering": 0.5, "wheelDiameter": 0.7, "trackWidth": 1.6, "positionZ": 0.35}


def openscenario(scenario: Scenario, road_file: str, title: str, own: dict[str, Any]) -> bytes:
    """`own` are properties of the car, for what the standard has no place for."""
    root = etree.Element("OpenSCENARIO")
    date = datetime.now(UTC).isoformat(timespec="seconds")
    _add(root, "FileHeader", revMajor=1, revMinor=1, date=date, description=_plain(title), author="SDC Farm")
    _add(root, "CatalogLocations")
    _add(root, "RoadNetwork/LogicFile", filepath=road_file)
    _Writer(scenario).write(
        root, own | {"conditions": scenario.conditions, "parameters": scenario.parameters}
    )
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True)


class _Writer:
    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        # A name in the file may not begin with $, nor hold just any character.
        self._names = {THE_CAR: "Ego"} | {
            other.name: other.name
            if re.fullmatch(r"(?i:(?!Ego))\w+", other.name)
            else f"{_plain(other.name)} {count}"
            for count, other in enumerate(scenario.others, 1)
        }
        moves = [move for other in scenario.others for move in other.manoeuvres]
        self._actions = {move.name: f"Action{count}" for count, move in enumerate(moves, 1)}

    def write(self, root: Any, own: dict[str, Any]) -> None:
        scenario, entities, board = self._scenario, _add(root, "Entities"), _add(root, "Storyboard")
        init, act = _add(board, "Init/Actions"), _add(_add(board, "Story", name="Story"), "Act", name="Act")
        car = _entity(entities, "Ego", scenario.start, own)
        _add(_add(car, "ObjectController/Controller", name="Agent"), "Properties")
        self._start(init, "Ego", scenario.start)
        handover = self._event(
            _group(act, "Ego"), "Handover", When(at_s=scenario.start.takes_over_s), THE_CAR
        )
        _add(handover, "ControllerAction/ActivateControllerAction", lateral=True, longitudinal=True)
        count = 0
        for other in scenario.others:
            _entity(entities, name := self._names[other.name], other, {"turns": other.turns})
            self._start(init, name, other)
            maneuver = _group(act, name) if other.manoeuvres else None
            for move in other.manoeuvres:
                count += 1
                self._manoeuvre(self._event(maneuver, f"Action{count}", move.when, other.name), move, name)
        self._conditions(_add(act, "StartTrigger"), When(), THE_CAR)
        stop = _add(board, "StopTrigger")
        for end in filter(None, [scenario.end, When(at_s=scenario.duration_s)]):
            self._conditions(stop, end, THE_CAR)

    def _lane_id(self, lane: int) -> int:
        return -lane - int(math.copysign(self._scenario.median_m > 0, lane))

    def _start(self, init: Any, name: str, one: Start | Participant) -> None:
        private = _add(init, "Private", entityRef=name)
        place = {
            "roadId": _ROAD_ID,
            "laneId": self._lane_id(one.lane),
            "s": one.along_m,
            "offset": one.offset_m,
        }
        position = _add(private, "PrivateAction/TeleportAction/Position/LanePosition", **place)
        if heading_deg := getattr(one, "heading_deg", 0.0):
            _add(position, "Orientation", type="relative", h=math.radians(heading_deg))
        self._manoeuvre(_add(private, "PrivateAction"), SpeedChange(to_kmh=one.speed_kmh), name)

    def _event(self, maneuver: Any, name: str, when: When, user: str) -> Any:
        event = _add(maneuver, "Event", name=f"{name}Event", priority="parallel")
        action = _add(_add(event, "Action", name=name), "PrivateAction")
        self._conditions(_add(event, "StartTrigger"), when, user)
        return action

    def _manoeuvre(self, parent: Any, move: Manoeuvre, name: str) -> None:
        if isinstance(move, SpeedChange):
            action = _add(parent, "LongitudinalAction/SpeedAction")
            _add(action, "SpeedActionDynamics", **_pace("linear", move.rate_mps2, move.duration_s))
            target = _add(action, "SpeedActionTarget")
            if move.relative_to:
                relation = {"entityRef": self._names[move.relative_to], "speedTargetValueType": "delta"}
                _add(target, "RelativeTargetSpeed", value=move.to_kmh / 3.6, continuous=False, **relation)
            else:
                _add(target, "AbsoluteTargetSpeed", value=move.to_kmh / 3.6)
        elif isinstance(move, LaneChange) and move.acceleration_mps2:
            action = _add(parent, "LateralAction/LaneOffsetAction", continuous=False)
            _add(
                action,
                "LaneOffsetActionDynamics",
                maxLateralAcc=move.acceleration_mps2,
                dynamicsShape=move.shape,
            )
            kind, relation = (
                ("Relative", {"entityRef": self._names[move.relative_to]})
                if move.relative_to
                else ("Absolute", {})
            )
            _add(action, f"LaneOffsetTarget/{kind}TargetLaneOffset", value=move.offset_m, **relation)
        elif isinstance(move, LaneChange):
            action = _add(parent, "LateralAction/LaneChangeAction", targetLaneOffset=move.offset_m)
            _add(action, "LaneChangeActionDynamics", **_pace(move.shape, move.speed_mps, move.duration_s))
            if move.lane:
                _add(action, "LaneChangeTarget/AbsoluteTargetLane", value=self._lane_id(move.lane))
            else:
                _add(action, "LaneChangeTarget/RelativeTargetLane", entityRef=name, value=0)
        else:
            action = _add(parent, "RoutingAction/FollowTrajectoryAction")
            line = _add(
                _add(action, "TrajectoryRef/Trajectory", name="Trajectory", closed=False), "Shape/Polyline"
            )
            for t, along_m, left_m in move.points:
                _add(
                    _add(line, "Vertex", time=t),
                    "Position/RoadPosition",
                    roadId=_ROAD_ID,
                    s=along_m,
                    t=left_m,
                )
            _add(action, "TimeReference/Timing", domainAbsoluteRelative="relative", scale=1, offset=0)
            _add(action, "TrajectoryFollowingMode", followingMode="position")

    def _conditions(self, trigger: Any, when: When, user: str) -> None:
        group = _add(trigger, "ConditionGroup")

        def condition(name: str, path: str, edge: str = "none", **attributes: Any) -> Any:
            return _add(
                _add(group, "Condition", name=name, delay=when.delay_s, conditionEdge=edge),
                path,
                **attributes,
            )

        condition("Time", "ByValueCondition/SimulationTimeCondition", value=when.at_s, rule="greaterOrEqual")
        if when.after:
            state = {"storyboardElementRef": self._actions[when.after], "storyboardElementType": "action"}
            condition(
                "After", "ByValueCondition/StoryboardElementStateCondition", state="completeState", **state
            )
        for kind, value in (("RelativeDistance", when.gap_m), ("TimeHeadway", when.headway_s)):
            if value is not None:
                by_entity = condition(kind, "ByEntityCondition", "rising" if when.rising else "none")
                who = _add(by_entity, "TriggeringEntities", triggeringEntitiesRule="any")
                _add(who, "EntityRef", entityRef=self._names[when.of])
                how = {"rule": "lessThan", "relativeDistanceType": "longitudinal", "coordinateSystem": "road"}
                to = {"entityRef": self._names[when.to or user], "freespace": when.between_boxes}
                _add(by_entity, f"EntityCondition/{kind}Condition", value=value, **how, **to)


def _entity(entities: Any, name: str, one: Start | Participant, own: dict[str, Any]) -> Any:
    kind = one.kind if isinstance(one, Participant) else "car"
    length_m, width_m = one.size_m if isinstance(one, Participant) else (one.length_m, one.width_m)
    entity, height_m = _add(entities, "ScenarioObject", name=name), SIZES[kind][2]
    if kind == "pedestrian":
        body = _add(entity, "Pedestrian", name=kind, mass=70, pedestrianCategory=kind)
    elif kind == "obstacle":
        body = _add(entity, "MiscObject", name=kind, mass=100, miscObjectCategory=kind)
    else:
        body = _add(entity, "Vehicle", name=kind, vehicleCategory=kind)
        _add(body, "Performance", maxSpeed=90, maxAcceleration=12, maxDeceleration=12)
        axles = _add(body, "Axles")
        for axle, ahead in (("FrontAxle", 0.3), ("RearAxle", -0.3)):
            _add(axles, axle, positionX=max(0.0, one.pivot_m + ahead * length_m), **_AXLE)
    box = _add(body, "BoundingBox")
    _add(box, "Center", x=one.pivot_m, y=0, z=height_m / 2)
    _add(box, "Dimensions", length=length_m, width=width_m, height=height_m)
    properties = _add(body, "Properties")
    for key, value in own.items():
        _add(
            properties,
            "Property",
            name=OWN + key,
            value=value if isinstance(value, str) else json.dumps(value),
        )
    return entity


def _group(act: Any, name: str) -> Any:
    group = _add(act, "ManeuverGroup", name=f"{name}Group", maximumExecutionCount=1)
    _add(_add(group, "Actors", selectTriggeringEntities=False), "EntityRef", entityRef=name)
    return _add(group, "Maneuver", name=f"{name}Maneuver")


def _pace(shape: str, rate: float | None, duration_s: float | None) -> dict[str, Any]:
    if rate is not None:
        return {"dynamicsShape": shape, "dynamicsDimension": "rate", "value": rate}
    return {
        "dynamicsShape": shape if duration_s else "step",
        "dynamicsDimension": "time",
        "value": duration_s or 0,
    }


def _add(parent: Any, path: str, **attributes: Any) -> Any:
    """New elements within each other, of which the innermost has the attributes."""
    for tag in path.split("/"):
        parent = etree.SubElement(parent, tag)
    for name, value in attributes.items():
        parent.set(name, str(value).lower() if isinstance(value, bool) else str(value))
    return parent


def _plain(text: str) -> str:
    return re.sub(r"[^\w /.,=\[\]-]", "_", text)
