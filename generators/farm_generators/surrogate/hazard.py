"""From a predicted drive to the place and the chance of a failure."""

from collections import deque

import numpy as np

import farm
from farm_generators.surrogate.drives import Drive, Poses
from farm_generators.surrogate.shapes import MAX_CURVATURE, STEP_M, Floats, Shapes

_GOAL_M = 8.0  # The rules judge nothing this near the end of the centre line.
_CAR_WIDTH_M = 2.0
_SIDES = (1, -1)  # Left and right
_RECENT_TESTS = 120
_MEMORY = 0.98  # The weight that a test keeps with each later one
# For the weight of each of the `_clues`: where it starts, how firmly it stays there, and its least value.
# Without those floors, a streak of bad luck could teach a taste for safe roads.
_PRIOR, _FIRMNESS, _FLOOR = np.array(
    [(-2, 0.3, -np.inf), (3, 0.3, 1.5), (2, 0.3, 0), (0, 1, -1), *[(0, 1, -np.inf)] * 5]
).T


class LaneLimits:
    """The offsets at which the oracle calls an OBE, learnt from its own figures.

    It judges the car's box, so on each side the limit is a linear function of the yaw and the curvature.
    """

    def __init__(self, setup: farm.Setup) -> None:
        self._tolerance = setup.oob_tolerance
        self._usual_m = setup.lane_width_m / 2 + (self._tolerance - 0.5) * _CAR_WIDTH_M
        self._grams = {side: np.diag([0.01, 0.02, 0.002]) for side in _SIDES}
        self._moments = {side: np.zeros(3) for side in _SIDES}

    def learn(self, shape: Shapes, poses: Poses, oob_shares: Floats) -> None:
        """Each observation with the car astride a lane line tells how much further it had to go."""
        curvatures = shape.curvatures[0].take((poses.along_m / STEP_M).astype(np.intp), mode="clip")
        inputs = np.column_stack([np.ones(len(curvatures)), poses.yaw_rad, curvatures])
        missing = self._tolerance - oob_shares
        beyond_usual_m = np.abs(poses.offset_m) + missing * _CAR_WIDTH_M - self._usual_m
        weights = np.exp(-8 * np.abs(missing)) * (oob_shares > 0.04) * (oob_shares < 1)
        for side in _SIDES:
            weighted = inputs.T * weights * (side * poses.offset_m > 0)
            self._grams[side] += weighted @ inputs
            self._moments[side] += weighted @ beyond_usual_m

    def excess(self, shapes: Shapes, drive: Drive) -> Floats:
        """How far past the nearer limit the car is at each station: negative inside."""
        by_side = []
        for side in _SIDES:
            base, per_yaw, per_curvature = np.linalg.solve(self._grams[side], self._moments[side])
            limit_m = self._usual_m + base + per_yaw * drive.yaw_rad + per_curvature * shapes.curvatures
            by_side.append(side * drive.offset_m - limit_m)
        return np.maximum(*by_side)


class Hazard:
    """The chance of failing at a station once there, by logistic regression on the predicted drive.

    It learns from predictions made before each test, so it knows how far the model can be trusted.
    """

    def __init__(self, lane_width_m: float) -> None:
        self._half_lane_m = lane_width_m / 2
        self._weights = _PRIOR
        self._tests: deque[Floats] = deque(maxlen=_RECENT_TESTS)

    def learn(self, shape: Shapes, drive: Drive, excess_m: Floats, reached: int, failed: bool) -> None:
        """Take in what was predicted of a test that came to station `reached`. It shows after `refit`."""
        inputs = np.vstack(_clues(shape, drive, excess_m)).T[:reached]
        exits = np.zeros(len(inputs))
        exits[-1] = failed
        self._tests.append(np.column_stack([inputs, exits]))

    def refit(self) -> None:
        """Move to the most probable weights, by Newton steps of limited size."""
        if not self._tests:
            return
        rows = np.vstack(self._tests)
        clues, exits = rows[:, :-1].T.copy(), rows[:, -1]
        recency = np.repeat(_MEMORY ** np.arange(len(self._tests))[::-1], list(map(len, self._tests)))
        for _ in range(6):
            chance = 1 / (1 + np.exp(-np.einsum("c,cs->s", self._weights, clues)))
            gradient = (clues * (recency * (exits - chance))).sum(axis=1)
            gradient -= _FIRMNESS * (self._weights - _PRIOR)
            curvature = np.einsum("cs,ds->cd", clues * (recency * chance * (1 - chance)), clues)
            step = np.linalg.solve(curvature + np.diag(_FIRMNESS), gradient)
            self._weights = np.maximum(self._weights + step / max(1, np.abs(step).max()), _FLOOR)

    def exits(self, shapes: Shapes, drive: Drive, excess_m: Floats) -> Floats:
        """The chance that each road's test ends in an OBE at each station."""
        log_odds = sum(map(np.multiply, self._weights, _clues(shapes, drive, excess_m)))
        chance = self._judged(shapes, drive) / (1 + np.exp(-log_odds))
        return chance / (1 - chance) * (1 - chance).cumprod(axis=1)

    def _judged(self, shapes: Shapes, drive: Drive) -> Floats:
        """The share of each station that lies before the goal."""
        aside_m = drive.offset_m - self._half_lane_m
        goal_m = np.sqrt(
            np.maximum(_GOAL_M**2 - aside_m**2, 9) / np.maximum(1 - shapes.curvatures * aside_m, 0.5)
        )
        to_go = shapes.counts[:, None] - np.arange(aside_m.shape[1])
        return (to_go - goal_m / STEP_M + 0.5).clip(0, 0.999)


def _clues(shapes: Shapes, drive: Drive, excess_m: Floats) -> list[Floats]:
    """What the log odds of failing at a station are a weighted sum of."""
    short_m, left = excess_m.clip(-10, 0), np.sign(drive.offset_m) / 2
    inside_of_bend = 2 * left * shapes.curvatures / MAX_CURVATURE
    return [
        np.ones_like(short_m),
        short_m,
        excess_m.clip(0, 1.5),  # A test ends at its failure, so nothing far past the limit was ever observed.
        left * short_m.clip(-2),
        left,
        3 * np.diff(short_m, axis=1, prepend=short_m[:, :1]).clip(-0.4, 0.4),  # Moving outwards
        inside_of_bend,
        np.abs(inside_of_bend) - 0.7,
        np.broadcast_to(np.exp(-np.arange(short_m.shape[1]) / 8), short_m.shape),  # Just after the start
    ]
