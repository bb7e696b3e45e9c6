"""From a predicted drive to the place and the chance of a failure."""

from collections import deque

import numpy as np

import farm
from farm_generators.surrogate.shapes import STEP_M, Floats, Indices, Shapes

_CAR_WIDTH_M = 2.0
_GOAL_M = 8.0  # The rules judge nothing this near the road's end.
_RECENT_TESTS = 300
_PRIOR = np.array([-1.5, 4.0])  # The log odds right at the limit, and their growth per metre
_FIRMNESS = 0.3
_QUANTILES = np.array([3, 1, 5]) / 6  # The median first
_FLOOR = np.array([-np.inf, 1.5])  # A streak of bad luck must not teach a taste for safe roads.


class LaneLimits:
    """The offsets to the left and right at which the oracle calls an OBE, learnt from its own figures."""

    def __init__(self, setup: farm.Setup) -> None:
        self._tolerance = setup.oob_tolerance
        self._weights = np.full(2, 1e-3)
        self._sums = self._weights * (setup.lane_width_m / 2 + (self._tolerance - 0.5) * _CAR_WIDTH_M)

    def learn(self, offsets_m: Floats, oob_shares: Floats) -> None:
        """Each observation with the car astride a lane line tells how much further it had to go."""
        astride = (oob_shares > 0.04) & (oob_shares < 1)
        missing = self._tolerance - oob_shares[astride]
        weights = np.exp(-8 * np.abs(missing))
        side = (offsets_m[astride] < 0).astype(np.intp)
        self._sums += np.bincount(side, weights * (np.abs(offsets_m[astride]) + missing * _CAR_WIDTH_M), 2)
        self._weights += np.bincount(side, weights, 2)

    def excess(self, shapes: Shapes, offsets_m: Floats) -> Floats:
        """How far past a limit the car is at each station: negative inside, and −∞ where unjudged."""
        left_m, right_m = (self._sums / self._weights).tolist()
        judged = np.arange(offsets_m.shape[1]) < shapes.counts[:, None] - _GOAL_M / STEP_M
        return np.where(judged, np.maximum(offsets_m - left_m, -offsets_m - right_m), -np.inf)


class Hazard:
    """The chance of failing at a station once there, by logistic regression on the predicted excess.

    It learns from predictions made before each test, so it knows how far the model can be trusted.
    """

    def __init__(self) -> None:
        self._weights = _PRIOR
        self._tests: deque[Floats] = deque(maxlen=_RECENT_TESTS)

    def learn(self, excess_m: Floats, reached: int, failed: bool) -> None:
        """Take in a test that came as far as `reached` stations. It shows after `refit`."""
        judged_m = excess_m[np.isfinite(excess_m)][:reached]
        exits = np.zeros(len(judged_m))
        exits[-1:] = failed
        self._tests.append(np.column_stack([np.ones(len(exits)), _saturated(judged_m), exits]))

    def refit(self) -> None:
        """Move to the most probable weights, by Newton steps of limited size."""
        rows = np.vstack([np.empty((0, 3)), *self._tests])
        inputs, exits = rows[:, :2], rows[:, 2]
        for _ in range(6):
            chance = 1 / (1 + np.exp(-inputs @ self._weights))
            gradient = inputs.T @ (exits - chance) - _FIRMNESS * (self._weights - _PRIOR)
            curvature = (inputs.T * (chance * (1 - chance))) @ inputs + _FIRMNESS * np.eye(2)
            self._weights = np.maximum(
                self._weights + np.linalg.solve(curvature, gradient).clip(-1, 1), _FLOOR
            )

    def outlook(self, excess_m: Floats) -> tuple[Floats, Indices]:
        """Each road's chance of failing, and a row of exits for each quantile of where it would."""
        base, slope = self._weights
        log_odds = np.where(np.isfinite(excess_m), base + slope * _saturated(excess_m), -np.inf)
        failed_by = -np.expm1(-np.log1p(np.exp(log_odds)).cumsum(axis=1))
        chance = failed_by[:, -1]
        return chance, (failed_by >= _QUANTILES[:, None, None] * chance[:, None]).argmax(axis=2)


def _saturated(excess_m: Floats) -> Floats:
    # A test ends at its failure, so whatever is predicted far past the limit was never observed.
    return np.where(excess_m > 0, np.tanh(excess_m), np.maximum(excess_m, -10))
