"""What BeamNG.tech loads for a test: a road, a goal on its last node, the car, and other road users.

`options` are the spec's plain values.
"""

import json
import math
import uuid
from types import SimpleNamespace
from typing import Any

from farm.driving.agents.interface import Camera
from farm.driving.scenario.roads.road import Road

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
# Stock vehicles. BeamNG.tech has no motorbike and no person, so those are props, as obstacles are.
_MODELS = {"car": "covet", "truck": "us_semi", "bus": "citybus"}
_LANE_NODE_EVERY = 5
# Until the run-up is over, vehicles wait in a row beside the widest road.
_PARKED_LEFT_M, _PARKED_APART_M = 250.0, 10.0
# A prop stays solid where it was made, wherever it is moved. So that is below the ground.
_BURIED_M = 50.0


def ground_z_m(options: SimpleNamespace) -> float:
    """The height of the level's flat ground."""
    return (
        _LEVELS.get(options.level_name, _STOCK_LEVEL)[0] if options.ground_z_m is None else options.ground_z_m
    )


def lay_out(options: SimpleNamespace, road: Road) -> SimpleNamespace:
    """What a dialect builds a test's scenario from, in plain values.

    The competition puts the road into the level and not the scenario, which takes access to its files.
    """
    z = ground_z_m(options)
    x, y, heading_rad = map(float, road.start_pose)
    own, *other_lanes = _surfaces(road, z)
    return SimpleNamespace(
        level=options.level_name,
        road_is_in_level=options.release == "0.26" and options.level_name == "tig" and not options.attach,
        road=ROAD,
        material=options.road_material or _LEVELS.get(options.level_name, _STOCK_LEVEL)[1],
        nodes=own,
        other_lanes=other_lanes,
        bodies=bodies_of(road, z),
        goal=GOAL,
        goal_size=(_GOAL_RADIUS_M,) * 3,
        car="ego",
        position=(x, y, z + _SPAWN_HEIGHT_M),
        rotation=rotation_of(heading_rad),
    )


def bodies_of(road: Road, z: float) -> list[SimpleNamespace]:
    """What stands for each other road user, and where it waits: a vehicle's `model`, or else a box."""
    if not road.scenario:
        return []
    from farm.driving.scenario.script import SIZES

    x, y, heading_rad = map(float, road.start_pose)
    bodies = []
    for number, other in enumerate(road.scenario.others):
        model, left_m = _MODELS.get(other.kind), _PARKED_LEFT_M + number * _PARKED_APART_M
        place = x - left_m * math.sin(heading_rad), y + left_m * math.cos(heading_rad)
        bodies.append(
            SimpleNamespace(
                name=f"road_user_{number}",
                model=model,
                size_m=(*other.size_m, SIZES[other.kind][2]),
                position=(*place, z + _SPAWN_HEIGHT_M if model else z - _BURIED_M),
                rotation=rotation_of(heading_rad),
            )
        )
    return bodies


def _surfaces(road: Road, z: float) -> list[list[tuple[float, ...]]]:
    """The nodes of a bare road, or of each lane of a scenario, the car's first."""
    width_m = road.lane_width_m
    if not (scenario := road.scenario):
        return [[(x, y, z, 2.0 * width_m) for x, y in road.spine.tolist()]]
    kept = [*range(0, len(road.spine) - 1, _LANE_NODE_EVERY), -1]
    middle, across = road.lane_centre[kept], (road.left_edge - road.spine)[kept] / width_m
    own = scenario.start.lane
    lanes = [own, *(lane for lane in range(-scenario.oncoming, scenario.lanes + 1) if lane not in (0, own))]
    lines = (middle + (scenario.left_m(lane) - scenario.left_m(own)) * across for lane in lanes)
    return [[(x, y, z, width_m) for x, y in line.tolist()] for line in lines]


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


def lens_of(camera: Camera, options: SimpleNamespace) -> dict[str, Any]:
    """An agent's camera as beamngpy's arguments. In the car's frame, −y is ahead and +x is left."""
    return {
        "pos": (camera.left_m - _CENTRE_LINE_LEFT_M, -camera.ahead_m, camera.up_m),
        "resolution": (camera.width, camera.height),
        "field_of_view_y": camera.fov_y_deg,
        "near_far_planes": _VIEW_RANGE_M,
        "requested_update_time": options.step_s,
    }


def rotation_of(heading_rad: float) -> tuple[float, float, float, float]:
    """An unrotated car faces −y, and positive yaw turns it clockwise."""
    yaw = math.atan2(-math.cos(heading_rad), -math.sin(heading_rad))
    return (0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2))
