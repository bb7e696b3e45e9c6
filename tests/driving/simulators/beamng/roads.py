"""Roads for these tests, and the stand-in's car driven without any protocol in between."""

import math

from farm.driving.oracle.judge import judge
from farm.driving.oracle.trace import Trace
from farm.driving.scenario.roads.road import Road
from tests.driving.simulators.beamng.stand_in.car import Car, Driver


def bend(radius_m, run_up_m=60.0, x=20.0):
    """North along a straight, then a quarter turn to the right."""
    straight = [(x, 20.0 + run_up_m * i / 6) for i in range(6)]
    angles = [math.pi / 2 * i / 6 for i in range(7)]
    return straight + [
        (x + radius_m * (1 - math.cos(a)), 20 + run_up_m + radius_m * math.sin(a)) for a in angles
    ]


def short(x=20.0):
    return [(x, 20.0), (x, 45.0)]


SHORT = Road.from_points(short())
GENTLE = Road.from_points(bend(70))
SHARP = Road.from_points(bend(20))


def drive_directly(road, setup):
    """The verdict on the stand-in's car at 12 samples a second."""
    car = Car(*road.start_pose)
    driver = Driver([(x, y, 2 * road.lane_width_m) for x, y in road.spine.tolist()], setup.speed_limit_mps)
    rows = []
    for sample in range(12 * 25):
        rows.append((sample / 12, car.x, car.y, car.heading_rad, car.speed_mps, car.corners()))
        for _ in range(5):
            driver.act(car)
            car.step(1 / 60)
    *columns, boxes = zip(*rows, strict=True)
    return judge(road, setup, Trace(*columns, box=boxes))
