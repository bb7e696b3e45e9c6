"""A storyboard's events as manoeuvres, and its triggers as the moments that they stand for."""

from typing import Any

from farm.driving.formats.road_files.openscenario.entities import Cast, Entity
from farm.driving.formats.road_files.openscenario.nodes import Node
from farm.driving.scenario.script import THE_CAR, LaneChange, Manoeuvre, SpeedChange, Trajectory, When

# For a scenario whose only end is an event, which may never come.
_LONGEST_S = 600.0
_WRAPPERS = ("PrivateAction", "LongitudinalAction", "LateralAction", "RoutingAction", "ControllerAction")


def unwrapped(action: Node) -> Node:
    """The action proper, within the elements that only sort it."""
    while action.tag in _WRAPPERS:
        action = action.one()
    return action


class Storyboard:
    """Gives the cast its manoeuvres. Then `takes_over_s`, `duration_s` and `end` are the scenario's."""

    def __init__(self, node: Node, cast: Cast) -> None:
        self._cast, self._scope = cast, cast.scope
        self._awaited = {
            one.get("storyboardElementRef") for one in node.element.iter("{*}StoryboardElementStateCondition")
        }
        self.takes_over_s = 0.0
        for act in node.all("Story/Act"):
            begins_s = self._time_of(act.one("StartTrigger"))
            for stop in act.all("StopTrigger/*"):
                raise stop.refusal("An act's own end")
            for group in act.all("ManeuverGroup"):
                self._scope.among(group, "maximumExecutionCount", "1")
                self._scope.among(actors := group.one("Actors"), "selectTriggeringEntities", "false")
                for maneuver in group.all("Maneuver"):
                    self._add(maneuver, [cast.named(one) for one in actors.all("EntityRef")], begins_s)
        ends = [(group, self._when(group)) for group in node.all("StopTrigger/ConditionGroup")]
        self.duration_s = min(
            (end.at_s + end.delay_s for _, end in ends if _is_timed(end)), default=_LONGEST_S
        )
        self.end: When | None = None
        for group, end in ends:
            if not _is_timed(end):
                if self.end:
                    raise group.refusal("A second end that is not a time")
                self.end = end

    def _add(self, maneuver: Node, actors: list[Entity], begins_s: float) -> None:
        events, before = maneuver.all("Event"), list[Manoeuvre]()
        for event in events:
            self._scope.among(event, "maximumExecutionCount", "1", default="1")
            priority = self._scope.among(event, "priority", "overwrite", "override", "parallel", "skip")
            trigger, actions = event.find("StartTrigger"), event.all("Action")
            when = self._when(trigger.one("ConditionGroup")) if trigger else When()
            when, made = when.model_copy(update={"at_s": max(when.at_s, begins_s)}), []
            for action, actor in ((action, actor) for action in actions for actor in actors):
                node = unwrapped(action.one())
                if actor.name == THE_CAR:
                    self.hand_over(node, when)
                    continue
                names = [action.text("name"), *[event.text("name")] * (len(actions) == 1)]
                name = next((name for name in names if name in self._awaited), None)
                made.append(self._manoeuvre(node, actor, {"name": name, "when": when}))
                actor.manoeuvres.append(made[-1])
            # Here a manoeuvre ends only those of its own kind, which is the same if nothing else can be under
            # way.
            follows = len(before) == 1 and when.after and when.after == before[0].name
            is_alike = priority != "skip" and len({type(move) for move in (*before, *made)}) == 1
            if before and priority != "parallel" and not (follows or is_alike):
                raise event.refusal(f'priority="{priority}" among events that may overlap')
            before = made if follows else before + made

    def hand_over(self, node: Node, when: When) -> None:
        """The one thing that a file may do to the car under test."""
        if node.tag != "ActivateControllerAction" or not _is_timed(when):
            raise node.refusal("For the car under test, anything but activating its controller at a time")
        for domain in ("lateral", "longitudinal"):
            self._scope.among(node, domain, "true", default="true")
        self.takes_over_s = when.at_s + when.delay_s

    def _manoeuvre(self, node: Node, actor: Entity, fields: dict[str, Any]) -> Manoeuvre:
        scope, cast = self._scope, self._cast
        if node.tag == "SpeedAction":
            speed_mps, reference = cast.target_speed(node)
            pace = self._pace(node.one("SpeedActionDynamics"), "rate_mps2", "linear")
            del pace["shape"]
            return SpeedChange(
                to_kmh=3.6 * speed_mps, relative_to=reference and reference.name, **pace, **fields
            )
        if node.tag == "LaneChangeAction":
            target = node.one("LaneChangeTarget/*")
            lane, leftwards, stays = scope.whole(target, "value"), 0, False
            if target.tag == "RelativeTargetLane":
                stays = cast.named(target) is actor and not lane
                if not stays and any(getattr(move, "lane", None) for move in cast.named(target).manoeuvres):
                    raise target.refusal("A lane relative to one who changes lanes before")
                origin = cast.place_of(target).lane
                lane, leftwards = origin, -lane if cast.is_oncoming(origin) else lane
            left_m = cast.road.lefts_m[cast.lane_beside(target, lane, leftwards)]
            lane = cast.road.lane_at(left_m)
            offset_m = left_m - cast.road.empty.left_m(lane) + scope.number(node, "targetLaneOffset", "0")
            pace = self._pace(
                node.one("LaneChangeActionDynamics"), "speed_mps", "linear", "sinusoidal", "cubic"
            )
            return LaneChange(lane=None if stays else lane, offset_m=offset_m, **pace, **fields)
        if node.tag == "LaneOffsetAction":
            scope.among(node, "continuous", "false")
            dynamics, target = node.one("LaneOffsetActionDynamics"), node.one("LaneOffsetTarget/*")
            fields["shape"] = scope.among(dynamics, "dynamicsShape", "sinusoidal", "cubic")
            fields["relative_to"] = (
                cast.named(target).name if target.tag == "RelativeTargetLaneOffset" else None
            )
            pace = {"acceleration_mps2": scope.number(dynamics, "maxLateralAcc")}
            return LaneChange(offset_m=scope.number(target, "value"), **pace, **fields)
        if node.tag == "FollowTrajectoryAction":
            return Trajectory(points=self._points(node, actor), **fields)
        raise node.refusal()

    def _pace(self, node: Node, rate: str, *shapes: str) -> dict[str, Any]:
        shape = self._scope.among(node, "dynamicsShape", *shapes, "step")
        if shape == "step":
            node.ignore("dynamicsDimension", "value")
            return {"shape": "linear", "duration_s": 0.0}
        is_rate = self._scope.among(node, "dynamicsDimension", "rate", "time") == "rate"
        return {"shape": shape, rate if is_rate else "duration_s": abs(self._scope.number(node, "value"))}

    def _points(self, action: Node, actor: Entity) -> tuple[tuple[float, float, float], ...]:
        scope, timing = self._scope, action.one("TimeReference/Timing")
        scope.among(timing, "domainAbsoluteRelative", "relative")
        scope.among(action.one("TrajectoryFollowingMode"), "followingMode", "position")
        trajectory = action.find("Trajectory") or action.one("TrajectoryRef/Trajectory")
        scope.among(trajectory, "closed", "false")
        points, facing = [], (actor.place.heading_deg or 0.0) if actor.place else 0.0
        for vertex in trajectory.one("Shape/Polyline").all("Vertex"):
            place = self._cast.place(vertex.one("Position"))
            if place.heading_deg is not None:
                if abs(place.heading_deg - facing) > 1e-3:
                    raise vertex.refusal("An orientation other than the entity's first")
                actor.own.setdefault("turns", "false")
            t = scope.number(vertex, "time") * scope.number(timing, "scale") + scope.number(timing, "offset")
            points.append((t, place.along_m, place.left_m))
        return tuple(points)

    def _time_of(self, trigger: Node) -> float:
        group = trigger.find("ConditionGroup")
        if group and not _is_timed(when := self._when(group)):
            raise group.refusal("An act that waits for anything but a time")
        return when.at_s + when.delay_s if group else 0.0

    def _when(self, group: Node) -> When:
        scope, fields = self._scope, dict[str, Any]()
        for condition in group.all("Condition"):
            edge = scope.among(condition, "conditionEdge", "none", "rising")
            own = self._condition(condition.one(), edge == "rising") | {
                "delay_s": scope.number(condition, "delay")
            }
            if any(fields.get(name, value) != value for name, value in own.items()):
                raise condition.refusal("A second condition of a kind, or with another delay,")
            fields |= own
        return When(**fields)

    def _condition(self, kind: Node, is_rising: bool) -> dict[str, Any]:
        scope, cast = self._scope, self._cast
        node = kind.one("EntityCondition/*") if kind.tag == "ByEntityCondition" else kind.one()
        if node.tag == "SimulationTimeCondition":
            scope.among(node, "rule", "greaterThan", "greaterOrEqual")
            return {"at_s": scope.number(node, "value")}
        if node.tag == "StoryboardElementStateCondition":
            scope.among(node, "storyboardElementType", "action", "event")
            scope.among(node, "state", "completeState", "endTransition")
            return {"after": node.text("storyboardElementRef")}
        if node.tag not in ("RelativeDistanceCondition", "TimeHeadwayCondition"):
            raise node.refusal()
        scope.among(node, "rule", "lessThan", "lessOrEqual")
        scope.among(node, "relativeDistanceType", "longitudinal", default="longitudinal")
        scope.among(node, "coordinateSystem", "entity", "road", "lane", default="entity")
        node.ignore("alongRoute")
        (who := kind.one("TriggeringEntities")).ignore("triggeringEntitiesRule")
        return {
            "gap_m" if node.tag == "RelativeDistanceCondition" else "headway_s": scope.number(node, "value"),
            "of": cast.named(who.one("EntityRef")).name,
            "to": cast.named(node).name,
            "between_boxes": scope.among(node, "freespace", "true", "false") == "true",
            "rising": is_rising,
        }


def _is_timed(when: When) -> bool:
    return (when.gap_m, when.headway_s, when.after) == (None, None, None)
