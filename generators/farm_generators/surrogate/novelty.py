"""What a predicted failure is worth: above all, its chance of landing in an empty cell of the feature map."""

import numpy as np

from farm_generators.surrogate.features import BINS
from farm_generators.surrogate.shapes import Floats, Indices

_STEPS = (30, 30, 20, 20)  # How finely a prediction is told apart on each axis
_FIRST_ERRORS = np.array([0.1, 0.08, 0.5, 0.5])  # In bins
_LEAST_ERRORS = np.array([0.1, 0.06, 0.1, 0.1])
_LOGISTIC_SCALE = 0.72  # Of the logistic distribution whose mean error is 1
_PATIENCE = 1.0  # So many failures, promised to a cell in vain, halve its worth.
_KNOWN_KIND = 0.02  # What a failure in a filled cell is worth, beside 1 in an empty one
_SAME_APPROACH = 0.003  # Root mean square difference of curvature


def places_of(features: Floats) -> Indices:
    """Predicted features as positions in `FailureMap.worth`."""
    places = np.zeros(features.shape[1:], dtype=np.intp)
    for values, steps in zip(features, _STEPS, strict=True):
        places = places * steps + (values * (steps / BINS)).clip(0, steps - 1).astype(np.intp)
    return places


def cells_of(places: Indices) -> Indices:
    """The number of the cell that holds each place."""
    bins = [
        step * BINS // steps for step, steps in zip(np.unravel_index(places, _STEPS), _STEPS, strict=True)
    ]
    return np.ravel_multi_index(bins, (BINS,) * len(_STEPS))


class FailureMap:
    """The cells that hold a failure, and how far from its predicted cell a failure lands."""

    def __init__(self) -> None:
        self._empty = np.ones((BINS,) * len(_STEPS))
        self._promised = np.zeros_like(self._empty)
        self._error, self._compared = _FIRST_ERRORS.copy(), 0

    def add(self, features: Floats) -> None:
        """Mark one failure that happened."""
        self._empty[tuple(features.clip(0, BINS - 1).astype(np.intp))] = 0

    def compare(self, predicted: Floats, observed: Floats) -> None:
        """Learn the predictions' mean error from one failure."""
        self._compared += 1
        rate = max(1 / (self._compared + 3), 0.05)
        miss = (observed.clip(0, BINS) - predicted.clip(0, BINS)).clip(-2, 2)
        self._error += rate * (np.abs(miss) - self._error)

    def doubt(self, spread: Floats) -> None:
        """Lower the cells that a test was aimed at: those that stay empty may be out of reach."""
        self._promised += spread

    def spread(self, places: Indices, exits: Floats) -> Floats:
        """One road's chance of a failure in each cell, given the place and the chance of each exit."""
        steps = np.unravel_index(places, _STEPS)
        shares = [landing[step] for landing, step in zip(self._landings(), steps, strict=True)]
        road, drive = (
            (a[:, :, None] * b[:, None]).reshape(len(places), -1) for a, b in (shares[:2], shares[2:])
        )
        return (np.einsum("sr,sd->rd", road * exits[:, None], drive)).reshape(self._empty.shape)

    def worth(self, unclaimed: Floats | float = 1.0) -> Floats:
        """What a failure is worth at each predicted place, if each cell is still free by this chance."""
        worth = (_KNOWN_KIND + self._empty / (1 + self._promised / _PATIENCE)) * unclaimed
        for landing in self._landings():
            worth = np.moveaxis(worth, 0, -1).copy() @ landing.T.copy()
        return worth.ravel()

    def _landings(self) -> list[Floats]:
        """For each axis, the chance of each bin given the predicted step."""
        landings = []
        for steps, error in zip(_STEPS, np.maximum(self._error, _LEAST_ERRORS), strict=True):
            centres = (np.arange(steps)[:, None] + 0.5) * BINS / steps
            below = 1 / (1 + np.exp((centres - np.arange(1, BINS)) / (_LOGISTIC_SCALE * error)))
            landings.append(np.diff(below, prepend=0, append=1))
        return landings


def strangeness(approaches: Floats, known: Floats) -> Floats:
    """From nearly 0 for a known approach to 1. A known failure with another tail is not a new one."""
    if not len(known):
        return np.ones(len(approaches))
    # The exit is known only to a station, so the approaches are also slid by one either way.
    core, known = approaches[:, 1:-1], np.vstack([known[:, :-2], known[:, 1:-1], known[:, 2:]])
    squares = ((known**2).sum(axis=1) - 2 * np.einsum("as,sk->ak", core, known.T.copy())).min(axis=1) + (
        core**2
    ).sum(axis=1)
    return 1.01 - np.exp(-squares / core.shape[1] / _SAME_APPROACH**2)
