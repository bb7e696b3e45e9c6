"""The competition's scenario: one road, a goal on its last node and a car in its right lane."""

import json
import math
import uuid
from types import SimpleNamespace
from typing import Any

from farm.driving.agents.interface import Camera
from farm.driving.scenario.roads.road import Road
from farm.driving.simulators.beamng.spec import BeamngSpec

# The competition's names. Up to 0.32 nodes are merged in the order of their names, so these shape the graph.
GOAL = "waypoint_goal"
ROAD = "street_1"

# By level: the height of the ground, and a road material that the level has.
_LEVELS = {"tig": (-28.0, "tig_road_rubber_sticky")}
_STOCK_LEVEL = (0.0, "track_editor_C_center")
# About where the car's reference point rests, so that it neither drops nor starts in the ground.
_SPAWN_HEIGHT_M = 0.25
_GOAL_RADIUS_M = 4.0
_VIEW_RANGE_M = (0.05, 100.0)
# BeamNG places a camera from the car's centre line, which lies this far left of its reference point.
_CENTRE_LINE_LEFT_M = 0.3


def ground_z_m(spec: BeamngSpec) -> float:
    """The height of the level's flat ground."""
    return _LEVELS.get(spec.level_name, _STOCK_LEVEL)[0] if spec.ground_z_m is None else spec.ground_z_m


def lay_out(spec: BeamngSpec, road: Road) -> SimpleNamespace:
    """What a dialect builds a test's scenario from, in plain values.

    The competition puts the road into the level and not the scenario, which takes access to its files.
    """
    z = ground_z_m(spec)
    x, y, heading_rad = map(float, road.start_pose)
    return SimpleNamespace(
        level=spec.level_name,
        road_is_in_level=spec.release == "0.26" and spec.level_name == "tig" and not spec.attach,
        road=ROAD,
        material=spec.road_material or _LEVELS.get(spec.level_name, _STOCK_LEVEL)[1],
        nodes=[(x, y, z, 2.0 * road.lane_width_m) for x, y in road.spine.tolist()],
        goal=GOAL,
        goal_size=(_GOAL_RADIUS_M,) * 3,
        car="ego",
        position=(x, y, z + _SPAWN_HEIGHT_M),
        rotation=_spawn_rotation(heading_rad),
    )


def level_items(layout: SimpleNamespace) -> str:
    """The road and its goal as lines of a level's file, with the competition's values."""
    surface = {
        "class": "DecalRoad",
        "name": layout.road,
        "position": layout.nodes[0][:3],
        "nodes": layout.nodes,
        "material": layout.material,
        "textureLength": 2.5,
        "drivability": 1,
        "breakAngle": 180,
        "overObjects": True,
        "distanceFade": [1000, 1000],
    }
    end = layout.nodes[-1][:3]
    goal = {"class": "BeamNGWaypoint", "name": layout.goal, "position": end, "scale": layout.goal_size}
    items = (item | {"__parent": "generated", "persistentId": str(uuid.uuid4())} for item in (surface, goal))
    return "\n".join(map(json.dumps, items))


def lens_of(camera: Camera, spec: BeamngSpec) -> dict[str, Any]:
    """An agent's camera as beamngpy's arguments. In the car's frame, −y is ahead and +x is left."""
    return {
        "pos": (camera.left_m - _CENTRE_LINE_LEFT_M, -camera.ahead_m, camera.up_m),
        "resolution": (camera.width, camera.height),
        "field_of_view_y": camera.fov_y_deg,
        "near_far_planes": _VIEW_RANGE_M,
        "requested_update_time": spec.step_s,
    }


def _spawn_rotation(heading_rad: float) -> tuple[float, float, float, float]:
    """An unrotated car faces −y, and positive yaw turns it clockwise."""
    yaw = math.atan2(-math.cos(heading_rad), -math.sin(heading_rad))
    return (0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2))
