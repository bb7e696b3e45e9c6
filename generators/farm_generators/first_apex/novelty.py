"""How likely a predicted failure is to be of a kind not yet found.

Kinds are cells of the competition's features of the 60 m around the exit: how far the road turns, its
sharpest curvature, the deviation of the steering and the mean lateral position.
"""

from typing import NamedTuple

import numpy as np

from farm_generators.first_apex.drives import Drive
from farm_generators.surrogate.shapes import STEP_M, Floats, Indices, Shapes

_REACH = round(30 / STEP_M)
_BINS = 10
_LOW = np.array([0, 0, 0, -1])
_HIGH = np.array([240, 0.07, 160, 2])
_SPREAD = np.array([0.35, 0.12, 0.4, 0.45])  # In bins: how far a failure lands from where it is predicted
_OVERSHOOT = 1.03  # Of the spline through the road points
_DOUBT = 2.0  # How fast cells lose worth when failures are aimed at them
_CROWD = 12  # Repeats of one sharpness that halve the worth of another
_KNOWN_KIND = 0.03  # What a failure of a known kind is worth, beside 1 for a new one
_SAME_APPROACH = 0.005  # Root mean square difference of curvature
_RECENT_APPROACHES = 300
_FADE = 0.85
_SHORTER_STATIONS = 6  # The most that the bonus for a shorter stretch counts


class Failures(NamedTuple):
    """The features of failures, predicted or real, with a row for each."""

    features: Floats  # In bins
    approaches: Floats  # The curvatures that lead to the exit
    extents: Indices  # How many stations of road surround the exit: fewer near the start or the end


def describe(shapes: Shapes, drive: Drive, exits: Indices, lane_width_m: float) -> Failures:
    """The failures that these drives would be, if they ended at the given stations."""
    bends = shapes.around(exits, _REACH, _REACH)
    before = exits[:, None] + np.arange(-_REACH, 1)
    offset_m, steering_deg, progress_mps = (np.take_along_axis(c, before.clip(0), axis=1) for c in drive)
    time = (before >= 0) / np.maximum(progress_mps, 1.5)
    time[:, [0, -1]] /= 2
    time /= time.sum(axis=1, keepdims=True)
    swing_deg = steering_deg - (time * steering_deg).sum(axis=1, keepdims=True)
    features = [
        np.degrees(np.ptp(bends.cumsum(axis=1), axis=1) * STEP_M),
        np.abs(bends).max(axis=1) * _OVERSHOOT,
        np.sqrt((time * swing_deg**2).sum(axis=1)),
        lane_width_m / 2 - (time * np.abs(offset_m)).sum(axis=1),
    ]
    in_bins = ((np.column_stack(features) - _LOW) / (_HIGH - _LOW) * _BINS).clip(0, _BINS - 1e-6)
    extents = np.minimum(exits, _REACH) + np.minimum(shapes.counts - exits, _REACH)
    return Failures(in_bins, bends[:, : _REACH + 1], extents)


class Prospects(NamedTuple):
    """Predicted failures, with the 16 cells around each and the chance that it lands in each."""

    cells: Indices
    shares: Floats
    approaches: Floats
    extents: Indices

    @classmethod
    def of(cls, failures: Failures) -> "Prospects":
        edge = np.rint(failures.features).clip(1, _BINS - 1)
        upper = 1 / (1 + np.exp(-1.7 * (failures.features - edge) / _SPREAD))
        cells, shares = np.zeros((len(edge), 1), dtype=np.intp), np.ones((len(edge), 1))
        for axis in range(len(_LOW)):
            above = cells * _BINS + edge[:, axis, None].astype(np.intp)
            cells = np.hstack([above - 1, above])
            shares = np.hstack([shares * (1 - upper[:, axis, None]), shares * upper[:, axis, None]])
        return cls(cells, shares, failures.approaches, failures.extents)

    @classmethod
    def either(cls, parts: list["Prospects"]) -> "Prospects":
        """The same roads failing in any of several ways, equally likely. The first gives the place."""
        shares = np.hstack([part.shares for part in parts]) / len(parts)
        return parts[0]._replace(cells=np.hstack([part.cells for part in parts]), shares=shares)

    def spread(self, row: int) -> Floats:
        """One failure's chance of landing in each cell of the map."""
        return np.bincount(self.cells[row], self.shares[row], _BINS ** len(_LOW)).astype(np.float64)

    def kinds(self) -> Indices:
        """The likeliest cell of each."""
        return self.cells[np.arange(len(self.cells)), self.shares.argmax(axis=1)]


class FailureMap:
    """The failures found so far."""

    def __init__(self) -> None:
        self._empty = np.ones(_BINS ** len(_LOW))  # From 1, untried, to 0, filled
        self._repeats_by_sharpness = np.zeros(_BINS)
        self._shortest = 2 * _REACH
        self._shorter_bonus = 1.0
        self._approaches = np.empty((0, _REACH + 1))

    def add(self, failure: Failures) -> None:
        """Mark one failure that happened."""
        cell = np.ravel_multi_index(tuple(failure.features[0].astype(np.intp)), (_BINS,) * len(_LOW))
        self._repeats_by_sharpness[_sharpness(cell)] += self._empty[cell] == 0
        self._empty[cell] = 0
        self._shortest = min(self._shortest, int(failure.extents[0]))
        self._approaches = np.vstack([self._approaches, failure.approaches])[-_RECENT_APPROACHES:]

    def note_attempt(self, extent: int) -> None:
        """Let the bonus for a shorter stretch fade with each try, since there may be none that fails."""
        if extent < self._shortest:
            self._shorter_bonus *= _FADE

    def doubt(self, spread: Floats) -> None:
        """Lower the cells that a failure was predicted to land in: those it missed may be out of reach."""
        self._empty *= np.exp(-_DOUBT * spread)

    def worth(self, prospects: Prospects) -> Floats:
        """About 1 for a failure of a new kind, more on the shortest stretch yet, and less for a repeat."""
        # The sharpest bends fail most surely, so their cells crowd sooner than the model's aim can tell.
        room = 1 / (1 + self._repeats_by_sharpness[_sharpness(prospects.cells)] / _CROWD)
        kind = ((_KNOWN_KIND + self._empty[prospects.cells]) * room * prospects.shares).sum(axis=1)
        # A failure near the road's start or end is unlike all others, which is what sparseness measures.
        shorter = (self._shortest - prospects.extents).clip(0, _SHORTER_STATIONS)
        return (kind + shorter * self._shorter_bonus) * _strangeness(prospects.approaches, self._approaches)


def unlike(prospects: Prospects, chosen: int) -> Floats:
    """What share of its worth each prospect keeps, once one of them is in the batch."""
    taken = np.minimum(1, 3 * prospects.spread(chosen))
    kept = 1 - (1 - _KNOWN_KIND) * (taken[prospects.cells] * prospects.shares).sum(axis=1)
    return kept * _strangeness(prospects.approaches, prospects.approaches[[chosen]])


def _sharpness(cells: Indices | np.intp) -> Indices:
    """The cells' bins on the axis of curvature."""
    return np.asarray(cells) // _BINS**2 % _BINS


def _strangeness(approaches: Floats, known: Floats) -> Floats:
    """From nearly 0 for a known approach to 1. A known failure with another tail is not a new one."""
    if not len(known):
        return np.ones(len(approaches))
    # The exit is known only to a station, so the approaches are also slid by one either way.
    core, known = approaches[:, 1:-1], np.vstack([known[:, :-2], known[:, 1:-1], known[:, 2:]])
    squares = ((known**2).sum(axis=1) - 2 * core @ known.T).min(axis=1) + (core**2).sum(axis=1)
    return 1.001 - np.exp(-squares / core.shape[1] / _SAME_APPROACH**2)
