"""The competition's scenario: one road, a goal on its last node and a car in its right lane."""

import math
import uuid

import beamngpy
from beamngpy.sensors import Electrics, Timer

from farm.driving.roads.road import Road
from farm.driving.simulators.beamng.spec import BeamngSpec

CAR = "ego"
GOAL = "farm_goal"
ROAD = "farm_road"

# By level: the height of the ground, and a road material that the level has.
_LEVELS = {"tig": (-28.0, "tig_road_rubber_sticky")}
_STOCK_LEVEL = (0.0, "track_editor_C_center")
# About where the car's reference point rests, so that it neither drops nor starts in the ground.
_SPAWN_HEIGHT_M = 0.25
_GOAL_RADIUS_M = 4.0


def ground_z_m(spec: BeamngSpec) -> float:
    """The height of the level's flat ground."""
    return _LEVELS.get(spec.level, _STOCK_LEVEL)[0] if spec.ground_z_m is None else spec.ground_z_m


def build_scenario(spec: BeamngSpec, road: Road) -> tuple[beamngpy.Scenario, beamngpy.Vehicle]:
    """A scenario and a car that no test has used, so that nothing carries over from the last one."""
    z = ground_z_m(spec)
    # Scenarios are files in the user folder, and BeamNG.tech reacts badly when one is overwritten.
    scenario = beamngpy.Scenario(spec.level, f"farm_{uuid.uuid4().hex[:12]}", authors="SDC Farm")

    material = spec.road_material or _LEVELS.get(spec.level, _STOCK_LEVEL)[1]
    surface = beamngpy.Road(material, rid=ROAD, interpolate=False)
    nodes = [(x, y, z, 2.0 * road.lane_width_m) for x, y in road.spine.tolist()]
    surface.add_nodes(*nodes)
    scenario.add_road(surface)

    # Not `add_checkpoints`: that makes a race, which may end the scenario before the oracle does.
    size = (_GOAL_RADIUS_M,) * 3
    scenario.add_object(
        beamngpy.ScenarioObject(GOAL, GOAL, "BeamNGWaypoint", nodes[-1][:3], size, rot_quat=(0, 0, 0, 1))
    )

    car = beamngpy.Vehicle(CAR, model=spec.vehicle)
    car.sensors.attach("electrics", Electrics())
    car.sensors.attach("timer", Timer())
    x, y, heading_rad = map(float, road.start_pose)
    scenario.add_vehicle(car, (x, y, z + _SPAWN_HEIGHT_M), _spawn_rotation(heading_rad), safe_spawn=False)
    return scenario, car


def _spawn_rotation(heading_rad: float) -> tuple[float, float, float, float]:
    """An unrotated car faces −y, and positive yaw turns it clockwise."""
    yaw = math.atan2(-math.cos(heading_rad), -math.sin(heading_rad))
    return (0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2))
