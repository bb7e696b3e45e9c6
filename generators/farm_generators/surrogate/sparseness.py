"""What a predicted failure would add to the report's sparseness.

That is the mean, over failures, of the edit distance from their stretch of road to the most unlike other.
So a single odd stretch, such as one cut short by the road's end, can raise it for all.
"""

import numpy as np

from farm_generators.surrogate.features import REACH
from farm_generators.surrogate.shapes import STEP_M, Floats, Indices, Shapes

_SAMPLE = 16  # So many known failures stand for all.
_SOFTNESS = 0.7  # A near miss gains a little too, which shows the search its way.
_ENOUGH = 20  # With fewer failures than this, finding more comes first.


class Sparseness:
    """The gain in sparseness over the given failures, each a road and the station of its exit."""

    def __init__(self, failed: Shapes, exits: Indices) -> None:
        rows = np.linspace(0, len(failed) - 1, min(len(failed), _SAMPLE)).astype(np.intp)
        distances = _distances(_stretches(failed, exits), _stretches(failed[rows], exits[rows]))
        self._farthest = distances.max(axis=0, initial=0)
        oddest = np.unique(distances.argmax(axis=0)) if len(rows) else rows
        self._known = _stretches(failed[np.append(rows, oddest)], exits[np.append(rows, oddest)])
        self._share = min(len(failed) / _ENOUGH, 1) ** 2 / max(len(rows), 1)

    def gains(self, shapes: Shapes, exits: Indices) -> tuple[Floats, Floats]:
        """If each road failed at that station: the others' mean gain, and its own lead over their mean."""
        distances = _distances(_stretches(shapes, exits), self._known)
        beyond = distances[:, : len(self._farthest)] - self._farthest
        others = _SOFTNESS * np.logaddexp(0, beyond / _SOFTNESS - 1)
        own = distances.max(axis=1, initial=0, keepdims=True) - self._farthest
        return self._share * others.sum(axis=1), self._share * own.sum(axis=1)


def _stretches(shapes: Shapes, exits: Indices) -> tuple[Floats, Indices]:
    """The turn in degrees per metre along the road around each exit, and the number of its stations."""
    starts = np.maximum(exits - REACH, 0)
    turns = np.degrees(shapes.around(starts, 0, 2 * REACH - 1))
    return turns, np.minimum(exits + REACH, shapes.counts) - starts


def _distances(these: tuple[Floats, Indices], those: tuple[Floats, Indices]) -> Floats:
    """About the edit distance of every pair: the shorter is laid on the longer's start, middle and end."""
    (turns, counts), (other_turns, other_counts) = these, those
    longer_by = counts[:, None] - other_counts
    station = np.arange(2 * REACH)
    shared = station < np.minimum(counts[:, None], other_counts)[..., None]
    slid, other_slid = (
        column[:, np.minimum(station[:, None] + station, station[-1])] for column in (turns, other_turns)
    )
    rows, columns = np.indices(longer_by.shape)
    least = np.zeros(shared.shape)  # The cost up to each station
    for phase, slide in enumerate((0 * longer_by, longer_by // 2, longer_by)):
        apart = np.abs(slid[rows, np.maximum(slide, 0)] - other_slid[columns, np.maximum(-slide, 0)])
        cost = (shared * apart / (2 + 2 * apart)).cumsum(axis=2)
        least = cost + np.minimum.accumulate(least - cost, axis=2).clip(max=0) if phase else cost
    return STEP_M * (least[..., -1] + np.abs(longer_by))
