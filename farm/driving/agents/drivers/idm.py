"""A plain follower: the Intelligent Driver Model (Treiber and others, 2000), with emergency braking.

It follows the nearest road user whose middle is in its lane, and foresees nothing.
"""

import math
from typing import Any

from numba import njit

EMERGENCY_MPS2 = 8.0
_ACCELERATION_MPS2, _COMFORT_MPS2, _MOST_MPS2, _STANDING_GAP_M = 1.5, 2.0, 3.5, 2.0


@njit(cache=True, error_model="numpy")
def idm_acceleration(
    tracks: Any,
    speed: float,
    cruise: float,
    last: float,
    half_lane_m: float,
    headway_s: float,
    emergency_s: float,
) -> float:
    """The acceleration.

    It brakes fully from `emergency_s` before a collision until it no longer closes in.
    """
    gap, closing = math.inf, 0.0
    for k in range(len(tracks)):
        track = tracks[k]
        if not (track.is_seen and track.ahead > 0):
            continue
        is_urgent = track.gap < emergency_s * (speed - track.speed) or last <= -_MOST_MPS2 - 0.01
        if track.aside < 0 and speed > max(track.speed, 0.0) and is_urgent:
            return -EMERGENCY_MPS2
        if abs(track.left) < half_lane_m and track.gap < gap:
            gap, closing = max(track.gap, 0.01), speed - track.speed
    kept = speed * headway_s + speed * closing / (2 * math.sqrt(_ACCELERATION_MPS2 * _COMFORT_MPS2))
    # As in Schakel's IDM+, so that a gap as long as the wanted one is no reason to slow.
    urge = min(1 - (speed / cruise) ** 4, 1 - ((_STANDING_GAP_M + max(kept, 0.0)) / gap) ** 2)
    return max(_ACCELERATION_MPS2 * urge, -_MOST_MPS2)
