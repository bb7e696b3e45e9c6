"""What the drivers share: keeping the lane, and working the pedals of a car that they don't know."""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from farm.driving.agents.drivers.careful import FULL_BRAKING_MPS2, careful_acceleration
from farm.driving.agents.drivers.idm import idm_acceleration
from farm.driving.agents.drivers.tracks import follow
from farm.driving.scenario.roads.frame import locate, pose_at
from farm.driving.scenario.roads.points import Values

_LOOK_AHEAD_M, _LOOK_AHEAD_S = 5.0, 0.7
_SPEEDING_UP_MPS2 = 2.5
# A first guess at the car, which is the built-in one.
_WHEELBASE_M, _UNDERSTEER_S2_PER_M, _LOCK_RAD = 2.85, 0.0014, 0.59
_FULL_BRAKE_MPS2, _TRACTION_MPS2, _POWER_W_PER_KG, _COASTING_MPS2, _AIR_PER_M = 18.0, 6.6, 120.0, 0.4, 0.0004

# The last step's time, place, speed and wishes; the speed that it should have; and what it has learnt of the
# car.
_MEMORY = np.dtype(
    [
        (name, np.float64)
        for name in ["t", "along", "speed", "wanted", "asked", "brake", "planned", "drag", "brakes"]
    ]
)


class Manner(NamedTuple):
    """How one driver drives one test."""

    is_careful: bool
    cruise_mps: float
    offset_m: float
    half_lane_m: float
    friction: float
    range_m: float
    notices_after_m: float
    headway_s: float
    emergency_s: float


def new_memory() -> Any:
    """A driver's memory before its first step."""
    return np.array([(math.nan, 0, 0, 0, 0, 0, math.nan, _COASTING_MPS2, _FULL_BRAKE_MPS2)], _MEMORY)


@njit(cache=True, error_model="numpy")
def decide(
    frame: Values, manner: Manner, memory: Any, tracks: Any, sizes: Values, t: float, car: Any, others: Values
) -> tuple[float, float, float]:
    """Steering to the right, throttle and brake.

    `frame` is the lane's, and `car` is x, y, heading and speed.
    """
    x, y, heading, speed = car
    last = memory[0]
    is_first = not t > last.t
    dt = 0.1 if is_first else t - last.t
    last.along, left, _ = locate(frame, x, y, math.nan if is_first and t > 0 else last.along + speed * dt)
    follow(frame, tracks, others, sizes, last.along, left, dt, manner.range_m)
    if manner.is_careful:
        free = min(max(manner.cruise_mps - speed, -_SPEEDING_UP_MPS2), _SPEEDING_UP_MPS2)
        wanted = careful_acceleration(tracks, t, dt, speed, free, last.wanted, manner.notices_after_m)
        wanted = max(wanted, -FULL_BRAKING_MPS2 * min(manner.friction, 1.0))
    else:
        following = manner.half_lane_m, manner.headway_s, manner.emergency_s
        wanted = idm_acceleration(tracks, speed, manner.cruise_mps, last.wanted, *following)
    if not is_first:
        _learn(last, (speed - last.speed) / dt, speed)
    throttle, brake = _pedals(last, wanted, speed, dt)
    last.t, last.speed, last.wanted, last.brake = t, speed, wanted, brake

    aim_x, aim_y, _, _, _ = pose_at(
        frame, last.along + max(_LOOK_AHEAD_M, _LOOK_AHEAD_S * speed), manner.offset_m
    )
    dx, dy = aim_x - x, aim_y - y
    curvature = 2 * (dy * math.cos(heading) - dx * math.sin(heading)) / (dx * dx + dy * dy)
    steering = -curvature * (_WHEELBASE_M + _UNDERSTEER_S2_PER_M * speed**2) / _LOCK_RAD
    return min(max(steering, -1.0), 1.0), throttle, brake


@njit(cache=True, error_model="numpy")
def _learn(last: Any, acceleration: float, speed: float) -> None:
    """Set the last step's pedals against what they did."""
    if speed < 0.5:
        return
    if last.brake > 0.03:
        found = -(acceleration + _resistance(last, speed)) / last.brake
        last.brakes = min(max((last.brakes + found) / 2, 4.0), 100.0)
    else:
        last.drag = min(max(last.drag + 0.2 * (last.asked - acceleration), -1.0), 3.0)


@njit(cache=True, error_model="numpy")
def _pedals(last: Any, wanted: float, speed: float, dt: float) -> tuple[float, float]:
    planned = speed if math.isnan(last.planned) else min(max(last.planned, speed - 0.5), speed + 0.5)
    last.asked, last.planned = wanted + 2 * (planned - speed), max(planned + wanted * dt, 0.0)
    if last.planned < 0.01 and speed < 0.1:
        return 0.0, 0.3
    push = last.asked + _resistance(last, speed)
    if push < 0:
        return 0.0, min(-push / last.brakes, 1.0)
    share = min(push / min(_TRACTION_MPS2, _POWER_W_PER_KG / (speed + 0.1)), 1.0)
    return 0.4 * share / (1.4 - share), 0.0


@njit(cache=True)
def _resistance(last: Any, speed: float) -> float:
    return last.drag * min(speed / 5, 1.0) + _AIR_PER_M * speed**2
