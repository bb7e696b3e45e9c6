"""Moves a scenario's road users by their scripts, from one observation of the car to the next."""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from farm.driving.scenario.layout import middle_of
from farm.driving.scenario.roads.frame import locate, pose_at, stretch_at
from farm.driving.scenario.roads.points import Values
from farm.driving.scenario.script import THE_CAR, LaneChange, Manoeuvre, Scenario, SpeedChange, When


def _record(names: str) -> np.dtype:
    return np.dtype([(name, np.float64) for name in names.split()])


# `home` is the middle of its lane; `facing` and `heading` are relative to the road, at rest and now.
_USER = _record("along left home speed facing heading length width pivot turns")
_STEP = _record(
    "at gap headway of to between_boxes armed after delay "  # as in `When`
    "user kind target lane relative_to rate duration acceleration shape "
    "state starts ends origin goal"
)
_SPEED, _SIDEWAYS, _TRAJECTORY, _END = range(4)
_WAITING, _DUE, _ACTIVE, _OVER = range(4)
_LINEAR, _SINUSOIDAL, _CUBIC = range(3)
# By shape: the peak speed and acceleration of a move of one metre in one second.
_PEAK_SPEED, _PEAK_ACCELERATION = (1.0, math.pi / 2, 1.5), (1.0, math.pi**2 / 2, 6.0)
_SHAPES = {"linear": _LINEAR, "sinusoidal": _SINUSOIDAL, "cubic": _CUBIC}


class Traffic(NamedTuple):
    """A scenario under way. The first of its `users` is the car, and its last `steps` are its ends."""

    frame: Values
    users: Any
    steps: Any
    # Rows of time, along and left. A trajectory's step has its first row as `target`, and its last as `lane`.
    points: Values

    @classmethod
    def of(cls, scenario: Scenario) -> "Traffic":
        """A valid scenario at its start."""
        car, numbers = scenario.start, {THE_CAR: 0, None: -1}
        moves = [(user, move) for user, other in enumerate(scenario.others, 1) for move in other.manoeuvres]
        placed = [(car, car.length_m, car.width_m, 0.0, True)]
        for other in scenario.others:
            numbers[other.name] = len(placed)
            facing = math.radians(scenario.facing_deg(other))
            placed.append((other, *other.size_m, facing, other.turns))  # type: ignore[arg-type]
        users = []
        for one, length, width, facing, turns in placed:
            home = scenario.left_m(one.lane)
            place = one.along_m, home + one.offset_m, home, one.speed_kmh / 3.6
            users.append((*place, facing, facing, length, width, one.pivot_m, turns))
        order = {move.name: count for count, (_, move) in enumerate(moves)} | {None: -1}
        points: list[tuple[float, float, float]] = []
        doings = [(move.when, user, _doing(move, scenario, numbers, points)) for user, move in moves]
        for end in filter(None, [scenario.end, When(at_s=scenario.duration_s)]):
            doings.append((end, 0, (_END, *[0.0] * 7)))
        steps = [
            (
                *(when.at_s, _given(when.gap_m), _given(when.headway_s), numbers[when.of]),
                *(numbers[when.to] if when.to else user, when.between_boxes, not when.rising),
                *(order[when.after], when.delay_s, user, *doing, _WAITING, 0.0, 0.0, 0.0, 0.0),
            )
            for when, user, doing in doings
        ]
        arrays = np.array(users, _USER), np.array(steps, _STEP), np.array(points, float).reshape(-1, 3)
        return cls(middle_of(scenario.road), *arrays)

    @property
    def start_pose(self) -> tuple[float, float, float]:
        """The middle of the car's box, and its heading. Ask before the first `move`."""
        along, left, *_, pivot, _ = self.users[0].item()
        return pose_at(self.frame, along + pivot, left)[:3]


def _given(value: float | None) -> float:
    return math.nan if value is None else value


def _doing(
    move: Manoeuvre, scenario: Scenario, numbers: dict[Any, int], points: list[Any]
) -> tuple[float, ...]:
    if isinstance(move, SpeedChange):
        pace = _given(move.rate_mps2), move.duration_s or 0.0, math.nan, _LINEAR
        return _SPEED, move.to_kmh / 3.6, math.nan, numbers[move.relative_to], *pace
    if isinstance(move, LaneChange):
        lane = scenario.left_m(move.lane) if move.lane else math.nan
        pace = (
            _given(move.speed_mps),
            move.duration_s or 0.0,
            _given(move.acceleration_mps2),
            _SHAPES[move.shape],
        )
        return _SIDEWAYS, move.offset_m, lane, numbers[move.relative_to], *pace
    points += move.points
    return (
        _TRAJECTORY,
        len(points) - len(move.points),
        len(points) - 1,
        -1,
        math.nan,
        move.points[-1][0],
        math.nan,
        0,
    )


@njit(cache=True, error_model="numpy")
def move(
    frame: Values, users: Any, steps: Any, points: Values, before: float, t: float, car: Any, seen: Values
) -> bool:
    """Bring a `Traffic` from the time `before` to `t`, and say whether it has ended.

    `car` is the x, y and speed of the car's middle. `seen` gets each other's x, y, heading and speed.
    """
    own = users[0]
    along, own.left, _ = locate(frame, car[0], car[1], own.along + own.pivot + car[2] * (t - before))
    own.along, own.speed = along - own.pivot, car[2]
    has_ended = False
    for i in range(len(steps)):
        if steps[i].state == _DUE and steps[i].starts <= t + 1e-9:
            has_ended |= steps[i].kind == _END
            _begin(users, steps, i)
    for number in range(1, len(users)):
        user = users[number]
        seen[number - 1, 3] = _advance(frame, user, number, steps, points, before, t)
        x, y, heading, _, _ = pose_at(frame, user.along, user.left)
        heading += user.heading
        if user.pivot:
            x, y = x + user.pivot * math.cos(heading), y + user.pivot * math.sin(heading)
        seen[number - 1, 0], seen[number - 1, 1], seen[number - 1, 2] = x, y, heading
    for i in range(len(steps)):
        if steps[i].state == _WAITING:
            _watch(users, steps, steps[i], t)
    return has_ended


@njit(cache=True, error_model="numpy")
def _watch(users: Any, steps: Any, step: Any, t: float) -> None:
    """Set the time at which a step starts, once that is known."""
    starts = step.at
    if step.after >= 0:
        if steps[int(step.after)].state != _OVER:
            return
        starts = max(starts, steps[int(step.after)].ends)
    if not (math.isnan(step.gap) and math.isnan(step.headway)):
        one, other = users[int(step.of)], users[int(step.to)]
        ahead, reach = other.along - one.along, 0.0
        if step.between_boxes:
            ahead += other.pivot * math.cos(other.heading) - one.pivot * math.cos(one.heading)
            for user in (one, other):
                reach += (
                    user.length * abs(math.cos(user.heading)) + user.width * abs(math.sin(user.heading))
                ) / 2
        gap = abs(ahead) - reach
        is_behind = ahead * math.cos(one.facing) < 0 and not math.isnan(step.headway)
        if gap >= step.gap or gap >= step.headway * one.speed or is_behind:
            step.armed = 1.0
            return
        if t < starts or not step.armed:
            return
        starts = t
    step.state, step.starts = _DUE, starts + step.delay


@njit(cache=True, error_model="numpy")
def _begin(users: Any, steps: Any, number: int) -> None:
    """Start a step, which ends those that it contradicts."""
    step = steps[number]
    user, reference = users[int(step.user)], users[max(int(step.relative_to), 0)]
    for i in range(len(steps)):
        clashes = steps[i].kind == step.kind or _TRAJECTORY in (steps[i].kind, step.kind)
        if steps[i].state == _ACTIVE and steps[i].user == step.user and clashes:
            steps[i].state, steps[i].ends = _OVER, step.starts
    if step.kind == _SPEED:
        step.origin, step.goal = user.speed, max(step.target + reference.speed * (step.relative_to >= 0), 0.0)
    elif step.kind == _SIDEWAYS:
        user.home = user.home if math.isnan(step.lane) else step.lane
        step.origin = user.left
        step.goal = user.home + step.target + (reference.left - reference.home) * (step.relative_to >= 0)
    change, duration = abs(step.goal - step.origin), step.duration
    if change and not math.isnan(step.rate):
        duration = _PEAK_SPEED[int(step.shape)] * change / step.rate
    elif not math.isnan(step.acceleration):
        duration = math.sqrt(_PEAK_ACCELERATION[int(step.shape)] * change / step.acceleration)
    step.state, step.ends = _ACTIVE, step.starts + duration


@njit(cache=True, error_model="numpy")
def _advance(
    frame: Values, user: Any, number: int, steps: Any, points: Values, before: float, t: float
) -> float:
    """Move one road user, and return its speed in the direction that it faces."""
    dt, speed, left, along = max(t - before, 1e-9), user.speed, math.nan, math.nan
    for i in range(len(steps)):
        step = steps[i]
        if step.state != _ACTIVE or step.user != number:
            continue
        share = 1.0 if t >= step.ends else max(t - step.starts, 0.0) / (step.ends - step.starts)
        step.state = _OVER if t >= step.ends else _ACTIVE
        if step.kind == _TRAJECTORY:
            row = int(step.target)
            while row + 1 < step.lane and points[row + 1, 0] < t - step.starts:
                row += 1
            share = min(
                max((t - step.starts - points[row, 0]) / (points[row + 1, 0] - points[row, 0]), 0.0), 1.0
            )
            along = points[row, 1] + share * (points[row + 1, 1] - points[row, 1])
            left, speed = points[row, 2] + share * (points[row + 1, 2] - points[row, 2]), 0.0
        elif step.kind == _SPEED:
            speed = step.origin + share * (step.goal - step.origin)
        else:
            if step.shape != _LINEAR:
                share = (
                    (1 - math.cos(math.pi * share)) / 2
                    if step.shape == _SINUSOIDAL
                    else share**2 * (3 - 2 * share)
                )
            left = step.origin + share * (step.goal - step.origin)
    cos, sin = math.cos(user.facing), math.sin(user.facing)
    travelled, user.speed, user.heading = (user.speed + speed) / 2 * (t - before), speed, user.facing
    forward, aside = travelled * cos, travelled * sin if math.isnan(left) else left - user.left
    if not math.isnan(along):
        forward = (along - user.along) * stretch_at(frame, user.along, user.left)
    elif user.turns and not math.isnan(left):
        forward = math.copysign(math.sqrt(max(travelled**2 - aside**2, 0.0)), cos)
    if user.turns and not math.isnan(left) and (forward or not math.isnan(along)) and (forward or aside):
        user.heading = math.atan2(aside, forward)
        cos, sin = math.cos(user.heading), math.sin(user.heading)
    user.along += forward / stretch_at(frame, user.along, user.left)
    user.left += aside
    return speed if math.isnan(along) else (forward * cos + aside * sin) / dt
