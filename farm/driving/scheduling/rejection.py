"""The scheduler's check of a submitted road."""

from farm.driving.scenario.roads.points import unpack_points
from farm.driving.scenario.roads.validity import validate
from farm.driving.scenario.setup import Setup


def rejection(road: bytes | None, setup: Setup) -> str:
    """Why a packed road is invalid under a setup, or "" if it is valid."""
    points = None if road is None else unpack_points(road)
    return validate(points, setup.map_size, setup.lane_width_m).reason
