"""One road under one setup, prepared so that it can be driven with many sets of parameters."""

import math
from typing import TYPE_CHECKING

import numpy as np
from numba import njit

from farm.driving.oracle.lane import CAR_AHEAD_M, CAR_BEHIND_M, CAR_LEFT_M, CAR_RIGHT_M
from farm.driving.oracle.trace import Samples
from farm.driving.scenario.roads.points import Points
from farm.driving.scenario.roads.road import Road
from farm.driving.simulators.builtin.driver import drive
from farm.driving.simulators.builtin.graph import coarsen
from farm.driving.simulators.builtin.parameters import Parameters

if TYPE_CHECKING:
    from farm.driving.scenario.setup import Setup

_CAR_WIDTH_M = CAR_LEFT_M + CAR_RIGHT_M
_MIDDLE_AHEAD_M = (CAR_AHEAD_M - CAR_BEHIND_M) / 2
_MIDDLE_LEFT_M = (CAR_LEFT_M - CAR_RIGHT_M) / 2


class Course:
    """A road ready to be driven. Each drive is an array whose rows are a trace's first eight columns."""

    def __init__(self, road: Road, setup: "Setup", nodes: Points | None = None) -> None:
        self._road = road
        self._inputs = (
            coarsen(road.spine, road.lane_width_m) if nodes is None else nodes,
            road.start_pose,
            (float(road.spine[-1, 0]), float(road.spine[-1, 1])),
            road.lane_width_m,
            setup.speed_limit_mps or math.inf,
            float(setup.aggression),
        )

    def drive(self, parameters: Parameters) -> Samples:
        """From the start pose to the goal, or until the car is stuck."""
        return drive(*self._inputs, parameters).T.copy()

    def excursions(self, driven: Samples) -> Samples:
        """The `excursions` of one of its drives."""
        return excursions(self._road, driven[1], driven[2], driven[3])


def excursions(road: Road, x: Samples, y: Samples, heading_rad: Samples) -> Samples:
    """How much of the car's width is beyond the lane's edge: a share that goes on below 0 and above 1."""
    cos, sin = np.cos(heading_rad), np.sin(heading_rad)
    middle_x = x + _MIDDLE_AHEAD_M * cos - _MIDDLE_LEFT_M * sin
    middle_y = y + _MIDDLE_AHEAD_M * sin + _MIDDLE_LEFT_M * cos
    offsets = lane_coordinates(road.lane_centre, middle_x, middle_y)[1]
    return (np.abs(offsets) - road.lane_width_m / 2) / _CAR_WIDTH_M + 0.5


@njit(cache=True, error_model="numpy")
def lane_coordinates(line: Points, x: Samples, y: Samples) -> tuple[Samples, Samples]:
    """For the positions of one drive: the progress along a line in samples, and the metres to its left."""
    progress, offsets = np.empty(len(x)), np.empty(len(x))
    i = 0
    for k in range(len(x)):
        while True:
            dx, dy = line[i + 1, 0] - line[i, 0], line[i + 1, 1] - line[i, 1]
            px, py = x[k] - line[i, 0], y[k] - line[i, 1]
            squared = dx * dx + dy * dy + 1e-12
            along = (px * dx + py * dy) / squared
            if along < 1 or i + 2 == len(line):
                break
            i += 1
        progress[k] = max(i + along, progress[k - 1] if k else 0.0)
        offsets[k] = (dx * py - dy * px) / math.sqrt(squared)
    return progress, offsets
