"""The car: a single-track model with lagging steering and yaw, tyre slip and a limit of grip."""

import math
from typing import NamedTuple

from numba.extending import register_jitable

from farm.driving.oracle.trace import WHEEL_LOCK_DEG as WHEEL_LOCK_DEG
from farm.driving.simulators.builtin.parameters import Parameters

STEP_S = 1 / 12

# The ETK 800. BeamNG reports a position that lies ahead of the rear axle and right of the centre line.
_WHEELBASE_M = 2.85
AXLE_BEHIND_M = 1.7
AXLE_LEFT_M = 0.3235

_FULL_BRAKE_MPS2 = 18.0
_AIR_DRAG_PER_M = 0.0004
# The engine gives two thirds of its pull at this throttle.
_THROTTLE_KNEE = 0.4


class Car(NamedTuple):
    """The car's state, at the middle of its rear axle. `steering` runs from −1 to 1 (full left)."""

    x: float
    y: float
    heading_rad: float
    speed_mps: float
    curvature_per_m: float
    steering: float


@register_jitable
def car_at(x: float, y: float, heading_rad: float, speed_mps: float = 0.0) -> Car:
    """The car whose reported position is (x, y)."""
    cos, sin = math.cos(heading_rad), math.sin(heading_rad)
    axle_x = x - AXLE_BEHIND_M * cos - AXLE_LEFT_M * sin
    axle_y = y - AXLE_BEHIND_M * sin + AXLE_LEFT_M * cos
    return Car(axle_x, axle_y, heading_rad, speed_mps, 0.0, 0.0)


@register_jitable
def reported_position(car: Car) -> tuple[float, float]:
    """The point of the car that traces hold."""
    cos, sin = math.cos(car.heading_rad), math.sin(car.heading_rad)
    return car.x + AXLE_BEHIND_M * cos + AXLE_LEFT_M * sin, car.y + AXLE_BEHIND_M * sin - AXLE_LEFT_M * cos


@register_jitable(error_model="numpy")
def advance(car: Car, steering: float, throttle: float, brake: float, p: Parameters) -> Car:
    """The car one step later, with the controls held."""
    squared = car.speed_mps**2
    pull = min(p.traction_mps2, p.power_w_per_kg / (car.speed_mps + 0.1))
    pull *= throttle * (1 + _THROTTLE_KNEE) / (throttle + _THROTTLE_KNEE)
    push = pull - min(brake * _FULL_BRAKE_MPS2, p.brakes_mps2)
    push = min(max(push, -0.95 * p.grip_mps2), 0.95 * p.grip_mps2)

    steering = car.steering + (steering - car.steering) * STEP_S / (STEP_S + p.steering_lag_s)
    wanted = steering * p.lock_rad / (_WHEELBASE_M + p.understeer_s2_per_m * squared)
    # Tyres saturate smoothly, and sooner while they also drive or brake.
    demand = (wanted * squared) ** 2 / (p.grip_mps2**2 - p.grip_lost_to_pedals * push**2)
    wanted /= math.sqrt(math.sqrt(math.sqrt(1 + demand**4)))
    curvature = car.curvature_per_m + (wanted - car.curvature_per_m) * STEP_S / (STEP_S + p.yaw_lag_s)
    lateral = curvature * squared

    drag = p.coasting_mps2 * min(car.speed_mps / 5, 1.0) + _AIR_DRAG_PER_M * squared
    drag += p.tyre_scrub * lateral**2 / p.grip_mps2
    speed = max(car.speed_mps + (push - drag) * STEP_S, 0.0)
    travelled = (car.speed_mps + speed) / 2 * STEP_S
    turn = curvature * travelled
    course = car.heading_rad + turn / 2 - p.rear_slip_s2_per_m * lateral
    x, y = car.x + travelled * math.cos(course), car.y + travelled * math.sin(course)
    return Car(x, y, car.heading_rad + turn, speed, curvature, steering)
