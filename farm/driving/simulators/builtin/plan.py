"""The driver's plan: a line of knots that slide sideways within the lane, and a speed at each."""

import math

import numpy as np
from numba.extending import register_jitable

from farm.driving.oracle.trace import Samples
from farm.driving.scenario.roads.points import Points
from farm.driving.simulators.builtin.parameters import Parameters

# A plan has a row per knot. X and Y are the knot before it slides by SHIFT along its left normal;
# LENGTH leads to the next knot, and TURN is the angle between the two pieces that meet at it.
X, Y, NORMAL_X, NORMAL_Y, LENGTH, TURN, SHIFT, BEND, SPEED = range(9)

LONGEST_PIECE_M = 6.0
_GRAVITY_MPS2 = 9.81
_SWEEPS_PER_STEP = 2


@register_jitable(error_model="numpy")
def lay_plan(nodes: Points, x: float, y: float, lane_width_m: float, p: Parameters) -> Samples:
    """The right lane along the graph's nodes, from (x, y) on, in pieces of at most 6 m."""
    corners = _lane_corners(nodes, x, y, lane_width_m * p.lane_share, p.corner_widening)
    pieces = np.ones(len(corners) - 1, dtype=np.int64)
    for i in range(len(pieces)):
        length = math.hypot(corners[i + 1, 0] - corners[i, 0], corners[i + 1, 1] - corners[i, 1])
        while length > LONGEST_PIECE_M * pieces[i]:
            pieces[i] *= 2
    plan = np.zeros((pieces.sum() + 1, SPEED + 1))
    knot, before = 0, 0.0
    for i in range(len(pieces)):
        dx = (corners[i + 1, 0] - corners[i, 0]) / pieces[i]
        dy = (corners[i + 1, 1] - corners[i, 1]) / pieces[i]
        heading = math.atan2(dy, dx)
        turn = (heading - before + math.pi) % (2 * math.pi) - math.pi if i else 0.0
        # The corner at the end is written again by the next edge.
        for piece in range(pieces[i] + 1):
            row = plan[knot + piece]
            row[X], row[Y] = corners[i, 0] + piece * dx, corners[i, 1] + piece * dy
            row[NORMAL_X], row[NORMAL_Y] = -math.sin(heading - turn / 2), math.cos(heading - turn / 2)
            row[LENGTH], row[TURN], row[BEND] = max(math.hypot(dx, dy), 0.5), turn, turn
            turn = 0.0
        knot, before = knot + pieces[i], heading
    return plan


@register_jitable(error_model="numpy")
def _lane_corners(nodes: Points, x: float, y: float, offset_m: float, widening: float) -> Points:
    first = 1
    while first < len(nodes) - 1 and _ahead(nodes, first, x, y) < 0.5:
        first += 1
    corners = np.empty((len(nodes) - first + 1, 2))
    corners[0, 0], corners[0, 1] = x, y
    for i in range(first, len(nodes)):
        out_x, out_y = _direction(nodes, min(i + 1, len(nodes) - 1))
        in_x, in_y = _direction(nodes, i) if i > first else (out_x, out_y)
        reach = offset_m * (0.5 + widening * (1 - in_x * out_x - in_y * out_y))
        corners[i - first + 1, 0] = nodes[i, 0] + reach * (in_y + out_y)
        corners[i - first + 1, 1] = nodes[i, 1] - reach * (in_x + out_x)
    return corners


@register_jitable(error_model="numpy")
def _direction(nodes: Points, into: int) -> tuple[float, float]:
    dx, dy = nodes[into, 0] - nodes[into - 1, 0], nodes[into, 1] - nodes[into - 1, 1]
    length = math.hypot(dx, dy) + 1e-12
    return dx / length, dy / length


@register_jitable
def _ahead(nodes: Points, node: int, x: float, y: float) -> float:
    dx, dy = _direction(nodes, node)
    return (nodes[node, 0] - x) * dx + (nodes[node, 1] - y) * dy


@register_jitable
def knot_position(plan: Samples, knot: int) -> tuple[float, float]:
    """Where a knot is now. Past either end, the end itself."""
    i = min(max(knot, 0), len(plan) - 1)
    return plan[i, X] + plan[i, SHIFT] * plan[i, NORMAL_X], plan[i, Y] + plan[i, SHIFT] * plan[i, NORMAL_Y]


@register_jitable(error_model="numpy")
def shift_knot(plan: Samples, i: int, by_m: float) -> None:
    """Slide a knot to the left, and keep the bends at it and beside it up to date."""
    plan[i, SHIFT] += by_m
    behind = by_m / plan[i - 1, LENGTH] if i > 0 else 0.0
    ahead = by_m / plan[i, LENGTH] if i + 1 < len(plan) else 0.0
    if i > 0:
        plan[i - 1, BEND] += behind
    if i + 1 < len(plan):
        plan[i + 1, BEND] += ahead
    plan[i, BEND] -= behind + ahead


@register_jitable(error_model="numpy")
def smooth(plan: Samples, first: int, end: int, room_m: float, p: Parameters) -> None:
    """Even out the bends of knots `first` to `end` a little, sliding none by more than `room_m`."""
    end = min(end, len(plan) - 1)
    for sweep in range(3 * _SWEEPS_PER_STEP):
        # Knots three apart share no bend, so the processor can work on several at once.
        for i in range(first + sweep % 3, end, 3):
            before, here, after = plan[i - 1, BEND], plan[i, BEND], plan[i + 1, BEND]
            sharpest = max(abs(before), abs(here), abs(after)) + p.least_turn_rad
            force = 2 * _stress(here, p) - _stress(before, p) - _stress(after, p)
            # No further than the position that evens the three bends out.
            shortest = min(plan[i - 1, LENGTH], plan[i, LENGTH])
            step = force * min(p.smoothing, shortest / (12 * sharpest + 1e-9))
            shift_knot(plan, i, min(max(plan[i, SHIFT] + step, -room_m), room_m) - plan[i, SHIFT])


@register_jitable
def _stress(bend: float, p: Parameters) -> float:
    return bend * (abs(bend) + p.least_turn_rad)


@register_jitable(error_model="numpy")
def plan_speeds(plan: Samples, first: int, end: int, aggression: float, p: Parameters) -> None:
    """The speeds from which the car can still take every bend ahead, and stop at the last knot."""
    sideways = _GRAVITY_MPS2 * min(aggression * p.cornering_g, p.most_cornering_g)
    braking = _GRAVITY_MPS2 * min(aggression * p.braking_g, p.most_braking_g)
    for i in range(min(end, len(plan) - 1) - 1, first - 1, -1):
        back = max(i - 1, 0)
        span = (plan[back, LENGTH] + plan[i, LENGTH]) / 2
        near = abs(plan[i, BEND]) / span
        wide = abs(plan[i, BEND] + (plan[back, BEND] + plan[i + 1, BEND]) / 2) / (2 * span)
        curvature = near + p.wide_view * (wide - near) + 1e-6
        cornering = sideways / curvature
        after = plan[i + 1, SPEED] ** 2
        spare = math.sqrt(max(1 - (after / cornering) ** 2, 0.0))
        plan[i, SPEED] = math.sqrt(min(cornering, after + 2 * plan[i, LENGTH] * braking * spare))
