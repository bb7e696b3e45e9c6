"""Places as a distance along a line and a distance to its left."""

import math

import numpy as np
from numba import njit

from farm.driving.scenario.roads.points import Points, Values
from farm.driving.scenario.roads.spline import chord_positions


def frame_of(line: Points) -> Values:
    """A row for each metre of a line: x, y, the heading, and its cosine and sine."""
    along = chord_positions(line)
    metres = np.arange(0.0, max(along[-1], 1.0) + 1e-6)
    x, y = (np.interp(metres, along, line[:, axis]) for axis in (0, 1))
    heading = np.unwrap(np.arctan2(np.gradient(y), np.gradient(x)))
    return np.column_stack([x, y, heading, np.cos(heading), np.sin(heading)])


@njit(cache=True)
def pose_at(frame: Values, along_m: float, left_m: float) -> tuple[float, float, float, float, float]:
    """A place as a row of the frame. Beyond its ends the line runs straight on."""
    i = int(min(max(along_m, 0.0), len(frame) - 2.0))
    u = min(max(along_m - i, 0.0), 1.0)
    beyond, v = along_m - i - u, 1.0 - u
    cos, sin = v * frame[i, 3] + u * frame[i + 1, 3], v * frame[i, 4] + u * frame[i + 1, 4]
    x = v * frame[i, 0] + u * frame[i + 1, 0] + beyond * cos - left_m * sin
    y = v * frame[i, 1] + u * frame[i + 1, 1] + beyond * sin + left_m * cos
    return x, y, v * frame[i, 2] + u * frame[i + 1, 2], cos, sin


@njit(cache=True)
def stretch_at(frame: Values, along_m: float, left_m: float) -> float:
    """The metres that a lane has for each metre of the line."""
    if not 0 <= along_m < len(frame) - 1:
        return 1.0
    return max(1.0 - left_m * (frame[int(along_m) + 1, 2] - frame[int(along_m), 2]), 0.1)


@njit(cache=True)
def locate(frame: Values, x: float, y: float, near_m: float) -> tuple[float, float, float]:
    """A point's distance along and to the left, and the line's heading there. `near_m` is a guess, or NaN."""
    if math.isnan(near_m):
        least, near_m = math.inf, 0.0
        for i in range(len(frame)):
            squared = (frame[i, 0] - x) ** 2 + (frame[i, 1] - y) ** 2
            if squared < least:
                least, near_m = squared, float(i)
    left_m = heading = 0.0
    for _ in range(20):
        foot_x, foot_y, heading, cos, sin = pose_at(frame, near_m, 0.0)
        ahead_m, left_m = (x - foot_x) * cos + (y - foot_y) * sin, (y - foot_y) * cos - (x - foot_x) * sin
        if not abs(ahead_m) > 1e-4:
            break
        near_m += ahead_m
    return near_m, left_m, heading
