"""The built-in families, each of which makes a scenario from named parameters.

Those of UN R157 have the geometry of the JRC's model: cars of 4.3 × 1.9 m that move sideways without turning.
"""

import inspect
import math
from collections.abc import Callable
from typing import Any, NamedTuple

from farm.core.errors import InputError
from farm.driving.scenario.distributions import plain
from farm.driving.scenario.script import (
    SIZES,
    LaneChange,
    Participant,
    Scenario,
    SpeedChange,
    Start,
    Trajectory,
    When,
)
from farm.driving.scenario.setup import Setup

_LENGTH_M, _WIDTH_M, _ = SIZES["car"]
_LANE_M = 3.5
_STRAIGHT = ((0.0, 0.0), (4000.0, 0.0))
# A cut-in ends as in the JRC's model, since cars of like speed may take for ever to meet.
_LONGEST_S, _LONGEST_CUT_IN_S = 300.0, 35.0
# After the last thing that a family scripts, time for a late brake to show whether it was enough.
_AFTERMATH_S = 8.0
_BRAKES_AT_S = 1.0
_KERB_M, _WALK_M = 3.0, 20.0


class Family(NamedTuple):
    """`defaults` has every parameter, with None for no default.

    `ranges` apply if a setup names no parameters.
    """

    name: str
    build: Callable[..., Scenario]
    defaults: dict[str, Any]
    ranges: dict[str, list[float]]

    @classmethod
    def of(cls, name: str, function: Callable[..., Scenario], **ranges: list[float]) -> "Family":
        """The family whose parameters are a function's keyword arguments, but for lists and the like."""
        defaults = {}
        for key, one in inspect.signature(function).parameters.items():
            default = None if one.default is one.empty else plain(one.default)
            if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY) and isinstance(
                default, int | float | str | None
            ):
                defaults[key] = default
        return cls(name, function, defaults, ranges)

    def parameters_under(self, setup: Setup) -> dict[str, Any]:
        """The setup's, or else the `ranges`, but for a condition that the setup has changed."""
        return setup.parameters or {
            name: span for name, span in self.ranges.items() if name not in setup.unusual
        }


def cut_in(
    ego_kmh: float = 60, other_kmh: float = 40, gap_m: float = 30, lateral_speed_mps: float = 1.0
) -> Scenario:
    """A car in the next lane, its rear `gap_m` ahead of our front, moves into our lane."""
    move = LaneChange(lane=2, shape="linear", speed_mps=lateral_speed_mps)
    other = _ahead("other", gap_m, lane=1, speed_kmh=other_kmh, manoeuvres=(move,))
    reached_s = _time_s(gap_m, (ego_kmh - other_kmh) / 3.6) if ego_kmh > other_kmh else 0.0
    scripted_s = max(reached_s, _time_s(_LANE_M, lateral_speed_mps))
    return _motorway(ego_kmh, min(scripted_s, _LONGEST_CUT_IN_S - _AFTERMATH_S), other)


def cut_out(
    ego_kmh: float = 60, obstacle_gap_m: float = 50, lateral_speed_mps: float = 2.0, headway_s: float = 2.0
) -> Scenario:
    """The car ahead leaves the lane, and reveals a standing one `obstacle_gap_m` ahead of its front."""
    gap_m, move = headway_s * ego_kmh / 3.6, LaneChange(lane=1, shape="linear", speed_mps=lateral_speed_mps)
    lead = _ahead("lead", gap_m, speed_kmh=ego_kmh, manoeuvres=(move,))
    gap_m += _LENGTH_M + obstacle_gap_m
    return _motorway(ego_kmh, _time_s(gap_m, ego_kmh / 3.6), lead, _ahead("obstacle", gap_m))


def lead_brakes(ego_kmh: float = 60, deceleration_mps2: float = 6.0, headway_s: float = 2.0) -> Scenario:
    """The car ahead brakes to a stop."""
    move = SpeedChange(when=When(at_s=_BRAKES_AT_S), to_kmh=0, rate_mps2=deceleration_mps2)
    lead = _ahead("lead", headway_s * ego_kmh / 3.6, speed_kmh=ego_kmh, manoeuvres=(move,))
    return _motorway(ego_kmh, _BRAKES_AT_S + headway_s + _time_s(ego_kmh / 3.6, deceleration_mps2), lead)


def obstacle(ego_kmh: float = 60, gap_m: float = 60, offset_m: float = 0.0) -> Scenario:
    """Something as large as a car stands `gap_m` ahead, `offset_m` left of our lane's middle."""
    other = _ahead(
        "obstacle", gap_m, kind="obstacle", length_m=_LENGTH_M, width_m=_WIDTH_M, offset_m=offset_m
    )
    return _motorway(ego_kmh, _time_s(gap_m, ego_kmh / 3.6), other)


def pedestrian(
    ego_kmh: float = 50, gap_m: float = 40, walking_kmh: float = 5, offset_m: float = -_KERB_M
) -> Scenario:
    """Somebody `gap_m` ahead, `offset_m` left of our lane's middle, walks across it."""
    along_m, left_m = gap_m + (_LENGTH_M + SIZES["pedestrian"][1]) / 2, offset_m - 1.5 * _LANE_M
    across_m = -_WALK_M if offset_m > 0 else _WALK_M
    points = (0.0, along_m, left_m), (3.6 * _WALK_M / (walking_kmh or 1), along_m, left_m + across_m)
    other = Participant(
        name="pedestrian",
        kind="pedestrian",
        lane=2,
        along_m=along_m,
        offset_m=offset_m,
        heading_deg=math.copysign(90, across_m),
        turns=False,
        manoeuvres=(Trajectory(points=points),) if walking_kmh else (),
    )
    return _motorway(ego_kmh, _time_s(gap_m, ego_kmh / 3.6), other)


def bend(speed_limit_kmh: float | None = 70, radius_m: float = 50, turn_deg: float = 90) -> Scenario:
    """An empty road: a straight on which to gain speed, one bend (positive is left), and a short straight."""
    turn = math.radians(turn_deg)
    if radius_m <= 0 or radius_m * abs(turn) > 3000:
        raise InputError("Impossible bend: it needs a radius above 0, and at most 3 km")
    run_up_m = 10 * min(round(((speed_limit_kmh or 130) / 3.6) ** 2 / 25) + 3, 100)
    pieces, signed_m = max(1, math.ceil(radius_m * abs(turn) / 8)), math.copysign(radius_m, turn)
    angles = [turn * piece / pieces for piece in range(1, pieces + 1)] if turn else [0.0]
    points = [(float(x), 0.0) for x in range(-run_up_m, 1 if turn else 0, 10)]
    points += [(signed_m * math.sin(angle), signed_m * (1 - math.cos(angle))) for angle in angles]
    points += [
        (points[-1][0] + m * math.cos(turn), points[-1][1] + m * math.sin(turn)) for m in (10, 20, 30, 40)
    ]
    road = tuple((round(x + run_up_m + 20, 3), round(y + 20, 3)) for x, y in points)
    return Scenario(road=road, conditions={"speed_limit_kmh": speed_limit_kmh})


def _ahead(name: str, gap_m: float, lane: int = 2, **more: Any) -> Participant:
    return Participant(name=name, lane=lane, along_m=gap_m + _LENGTH_M, turns=False, **more)


def _motorway(ego_kmh: float, scripted_s: float, *others: Participant) -> Scenario:
    duration_s = min(round(max(scripted_s, 0.0) + _AFTERMATH_S, 1), _LONGEST_S)
    car = Start(lane=2, speed_kmh=ego_kmh)
    return Scenario(
        road=_STRAIGHT, lanes=2, lane_width_m=_LANE_M, car=car, others=others, duration_s=duration_s
    )


def _time_s(amount: float, rate: float) -> float:
    return amount / rate if rate > 0 else math.inf


FAMILIES = {
    family.name: family
    for family in (
        Family.of("cut-in", cut_in, other_kmh=[10, 50], gap_m=[1, 60], lateral_speed_mps=[0.1, 1.8]),
        Family.of("cut-out", cut_out, ego_kmh=[30, 130], obstacle_gap_m=[10, 100], lateral_speed_mps=[1, 3]),
        Family.of(
            "lead-brakes", lead_brakes, ego_kmh=[20, 130], deceleration_mps2=[2, 10], headway_s=[0.5, 2.5]
        ),
        Family.of("obstacle", obstacle, ego_kmh=[20, 130], gap_m=[10, 150], offset_m=[-2.5, 2.5]),
        Family.of("pedestrian", pedestrian, ego_kmh=[20, 60], gap_m=[10, 60], walking_kmh=[3, 12]),
        Family.of("bend", bend, speed_limit_kmh=[30, 100], radius_m=[20, 100], turn_deg=[-150, 150]),
    )
}
