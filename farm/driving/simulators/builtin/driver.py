"""The driver, modelled on BeamNG.AI: it steers at a point ahead on its plan, and so cuts bends."""

import math

import numpy as np
from numba import njit
from numba.extending import register_jitable

from farm.driving.oracle.judge import GOAL_RADIUS_M, STUCK_AFTER_S
from farm.driving.oracle.lane import CAR_AHEAD_M
from farm.driving.oracle.trace import Samples
from farm.driving.scenario.roads.points import Points
from farm.driving.simulators.builtin.parameters import Parameters
from farm.driving.simulators.builtin.plan import (
    LENGTH,
    LONGEST_PIECE_M,
    SPEED,
    knot_position,
    lay_plan,
    plan_speeds,
    shift_knot,
    smooth,
)
from farm.driving.simulators.builtin.vehicle import (
    AXLE_BEHIND_M,
    STEP_S,
    WHEEL_LOCK_DEG,
    Car,
    advance,
    car_at,
    reported_position,
)

_NOSE_M = AXLE_BEHIND_M + CAR_AHEAD_M
_KNOTS_IN_VIEW = 20
_CRAWLING_THROTTLE = 0.04
_COMPETITION_AGGRESSION = 0.7
# Long enough to stop from any speed, and then to count as stuck.
_STOPPING_STEPS = round((60 + STUCK_AFTER_S) / STEP_S)


@njit(cache=True, error_model="numpy")
def drive(
    nodes: Points,
    start: tuple[float, float, float],
    goal: tuple[float, float],
    lane_width_m: float,
    limit_mps: float,
    aggression: float,
    p: Parameters,
) -> Samples:
    """A trace's first eight columns, a row per observation. It ends at the goal, or with the car stuck."""
    car = car_at(*start)
    plan = lay_plan(nodes, *_nose(car), lane_width_m, p)
    plan_speeds(plan, 0, len(plan), aggression, p)
    room = _room_m(lane_width_m, aggression, p)
    # A driver that averages well under 1 m/s is lost, and stops.
    patience = int(len(plan) * LONGEST_PIECE_M / STEP_S) + _STOPPING_STEPS
    rows = np.empty((patience + _STOPPING_STEPS, 8))
    knot, standing, strain, throttle, brake = 0, 0, 0.0, 0.0, 0.0
    for step in range(len(rows)):
        x, y = reported_position(car)
        row = rows[step]
        row[0], row[1], row[2], row[3], row[4] = step * STEP_S, x, y, car.heading_rad, car.speed_mps
        row[5], row[6], row[7] = car.steering * WHEEL_LOCK_DEG, throttle, brake
        standing = standing + 1 if car.speed_mps == 0 else 0
        arrived = (x - goal[0]) ** 2 + (y - goal[1]) ** 2 < GOAL_RADIUS_M**2 - 1e-6
        if arrived or standing * STEP_S > STUCK_AFTER_S + 1:
            break
        smooth(plan, knot + 1, knot + _KNOTS_IN_VIEW, room, p)
        knot, along = _follow(plan, knot, car, p)
        if step % 3 == 0:
            plan_speeds(plan, knot, knot + _KNOTS_IN_VIEW, aggression, p)
        steering = _steer(plan, knot, along, car, p)
        strain += (abs(car.steering) - strain) * STEP_S / (STEP_S + p.caution_memory_s)
        planned_mps = _planned_speed(plan, knot, along, car, p)
        throttle, brake = _pedals(planned_mps, limit_mps, strain, car, aggression, p)
        if step >= patience or planned_mps == 0:
            throttle, brake = 0.0, 1.0
        car = advance(car, steering, throttle, brake, p)
    return rows[: step + 1]


@register_jitable
def _room_m(lane_width_m: float, aggression: float, p: Parameters) -> float:
    """How far the line may stray from the middle of the graph's lane. A bolder driver takes more."""
    boldness = min(max(aggression, _COMPETITION_AGGRESSION), 1.0) - _COMPETITION_AGGRESSION
    return max(lane_width_m / 2 - p.margin_m, 0.0) * (p.room_share + p.room_per_aggression * boldness)


@register_jitable
def _nose(car: Car) -> tuple[float, float]:
    return car.x + _NOSE_M * math.cos(car.heading_rad), car.y + _NOSE_M * math.sin(car.heading_rad)


@register_jitable(error_model="numpy")
def _beside(plan: Samples, knot: int, x: float, y: float) -> tuple[float, float]:
    """The share of a piece that lies behind a point, and the point's distance to its left."""
    (ax, ay), (bx, by) = knot_position(plan, knot), knot_position(plan, knot + 1)
    dx, dy = bx - ax, by - ay
    squared = dx * dx + dy * dy + 1e-12
    return ((x - ax) * dx + (y - ay) * dy) / squared, ((y - ay) * dx - (x - ax) * dy) / math.sqrt(squared)


@register_jitable(error_model="numpy")
def _follow(plan: Samples, knot: int, car: Car, p: Parameters) -> tuple[int, float]:
    """The piece that the car's nose is on, and its share behind the nose. That piece gives way to the car."""
    x, y = _nose(car)
    along, left_m = _beside(plan, knot, x, y)
    # A car that cuts a sharp corner reaches the next piece without passing the end of this one.
    while knot + 2 < len(plan) and (along >= 1 or (along > 0 and _beside(plan, knot + 1, x, y)[0] > 0.3)):
        knot += 1
        along, left_m = _beside(plan, knot, x, y)
    for i in range(knot, knot + 2):
        shift_knot(plan, i, p.give_per_s * STEP_S * min(max(left_m, -2.0), 2.0))
    return knot, min(max(along, 0.0), 1.0)


@register_jitable(error_model="numpy")
def _further(plan: Samples, knot: int, along: float, distance_m: float) -> tuple[int, float]:
    distance_m += along * plan[knot, LENGTH]
    while distance_m > plan[knot, LENGTH] and knot + 2 < len(plan):
        distance_m -= plan[knot, LENGTH]
        knot += 1
    return knot, min(distance_m / plan[knot, LENGTH], 1.0)


@register_jitable(error_model="numpy")
def _steer(plan: Samples, knot: int, along: float, car: Car, p: Parameters) -> float:
    knot, along = _further(plan, knot, along, max(p.look_ahead_m, p.look_ahead_s * car.speed_mps))
    (ax, ay), (bx, by) = knot_position(plan, knot), knot_position(plan, knot + 1)
    aim_x, aim_y = ax + along * (bx - ax), ay + along * (by - ay)
    # Round the nearer corner with a parabola, so that the wheel turns smoothly.
    corner = knot + 1 if along > 0.5 else knot
    if 0 < corner < len(plan) - 1:
        (ax, ay), (bx, by) = knot_position(plan, corner - 1), knot_position(plan, corner + 1)
        cx, cy = knot_position(plan, corner)
        weight = p.aim_rounding * (along - 0.5) ** 2 / 2
        aim_x, aim_y = aim_x + weight * (ax + bx - 2 * cx), aim_y + weight * (ay + by - 2 * cy)
    cos, sin = math.cos(car.heading_rad), math.sin(car.heading_rad)
    dx, dy = aim_x - car.x, aim_y - car.y
    angle = math.atan2(dy * cos - dx * sin, dx * cos + dy * sin - _NOSE_M)
    return min(max(angle * p.steering_gain / (1 + p.steering_fade_s_per_m * car.speed_mps), -1.0), 1.0)


@register_jitable(error_model="numpy")
def _planned_speed(plan: Samples, knot: int, along: float, car: Car, p: Parameters) -> float:
    knot, along = _further(plan, knot, along, p.anticipation_s * car.speed_mps)
    return plan[knot, SPEED] + along * (plan[knot + 1, SPEED] - plan[knot, SPEED])


@register_jitable(error_model="numpy")
def _pedals(
    planned_mps: float, limit_mps: float, strain: float, car: Car, aggression: float, p: Parameters
) -> tuple[float, float]:
    """The more `strain`, the recent steering, the less throttle the driver dares."""
    shortfall = min(planned_mps, limit_mps) - car.speed_mps
    if shortfall <= 0:
        return 0.0, min(-shortfall * p.brake_per_mps, 1.0)
    eagerness = math.exp(p.eagerness_per_aggression * (aggression - _COMPETITION_AGGRESSION))
    keen = p.least_throttle + p.throttle_per_mps * (planned_mps - car.speed_mps)
    dared = eagerness * keen / (1 + p.caution * strain + p.caution_s_per_m * strain * car.speed_mps)
    return min(max(dared, _CRAWLING_THROTTLE), shortfall * p.easing_per_mps, 1.0), 0.0
