"""How near a test came to failing, as one number."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from farm.driving.generators.run import Result
    from farm.driving.scenario.setup import Setup

_CAR_WIDTH_M = 1.9
# The gap, the time to collision and the room in the lane that each halve the margin.
_GAP_M, _TTC_S, _ROOM_M = 2.0, 2.0, 1.0


def margin(result: "Result", setup: "Setup") -> float | None:
    """From 0 for a failure towards 1: it shrinks with gap, time to collision and room in the lane.

    None for a test without a verdict.
    """
    if result.outcome != "pass":
        return 0.0 if result.outcome == "fail" else None
    room_m = max((result.min_oob_distance or 0.0) - _CAR_WIDTH_M / 2, 0.0)
    room_m += max(setup.oob_tolerance - (result.max_oob or 0.0), 0.001) * _CAR_WIDTH_M
    product = 1.0
    for value, half in ((room_m, _ROOM_M), (result.min_gap_m, _GAP_M), (result.min_ttc_s, _TTC_S)):
        product *= 1.0 if value is None else value / (value + half)
    return product
