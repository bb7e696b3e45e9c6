"""Where each other road user is, as seen from the car in its lane."""

import math
from typing import Any

import numpy as np
from numba import njit

from farm.driving.scenario.roads.frame import locate, stretch_at
from farm.driving.scenario.roads.points import Values

_FIELDS = (
    # Now: its middle ahead of ours and left of the lane's, the room between the boxes along and across the
    # lane (negative where they overlap), its speeds along and to the left, and how hard it brakes.
    "is_seen along ahead left gap aside speed drift braking "
    # Since it was first seen: where that was, how far from the lane it has been, and if it was in our way.
    "first_left furthest was_in_path "
    # For the careful driver.
    "noticed_at brakes_hard"
)
TRACK = np.dtype([(name, np.float64) for name in _FIELDS.split()])


def new_tracks(count: int) -> Any:
    """Records of road users that have not been seen yet."""
    return np.full(count * len(_FIELDS.split()), math.nan).view(TRACK)


@njit(cache=True, error_model="numpy")
def follow(
    frame: Values,
    tracks: Any,
    others: Values,
    sizes: Values,
    along: float,
    left: float,
    dt: float,
    range_m: float,
) -> None:
    """Update the tracks.

    `others` has rows of x, y, heading and speed, NaN if unseen. `sizes` begins with the car's.
    """
    for k in range(len(tracks)):
        track, (x, y, heading, speed) = tracks[k], others[k]
        was_seen, track.is_seen = track.is_seen == 1, 0.0
        if math.isnan(x):
            continue
        track.along, now_left, direction = locate(
            frame, x, y, track.along + (track.speed * dt if was_seen else 0.0)
        )
        cos, sin = math.cos(heading - direction), abs(math.sin(heading - direction))
        length, width = sizes[k + 1]
        track.ahead = (track.along - along) * stretch_at(frame, along, left)
        track.gap = track.ahead - (sizes[0, 0] + length * abs(cos) + width * sin) / 2
        track.aside = abs(now_left - left) - (sizes[0, 1] + length * sin + width * abs(cos)) / 2
        track.drift = (now_left - track.left) / dt if was_seen else 0.0
        track.braking = (track.speed - speed * cos) / dt if was_seen else 0.0
        track.left, track.speed, track.is_seen = now_left, speed * cos, track.gap <= range_m
        if track.is_seen and math.isnan(track.first_left):
            track.first_left, track.furthest, track.was_in_path = now_left, 0.0, track.aside < 0
        if track.is_seen:
            track.furthest = max(track.furthest, abs(now_left))
