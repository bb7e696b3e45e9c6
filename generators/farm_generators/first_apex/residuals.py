"""What the model got wrong on tested roads, passed on to roads that resemble them.

Some failures, such as a sudden deep cut, follow from details that no smooth model sees, but recur on a
near copy of the road.
"""

import numpy as np

from farm_generators.first_apex.drives import Drive
from farm_generators.surrogate.shapes import Shapes, join

_RECENT_TESTS = 300
_SIMILAR_RAD = 0.25


class Residuals:
    """The latest tested roads, each with the model's errors along it."""

    def __init__(self, nothing: Shapes) -> None:
        self._tested = nothing
        self._errors = np.empty((len(Drive._fields), 0, nothing.genes.shape[1]))

    def add(self, shape: Shapes, observed: Drive, predicted: Drive) -> None:
        """Remember one road."""
        errors, reached = np.zeros_like(predicted), len(observed.offset_m)
        errors[:, 0, :reached] = np.array(observed) - np.array(predicted)[:, 0, :reached]
        self._tested = join(self._tested, shape)[-_RECENT_TESTS:]
        self._errors = np.hstack([self._errors, errors])[:, -_RECENT_TESTS:]

    def correct(self, shapes: Shapes, predicted: Drive) -> Drive:
        """Add to each prediction the errors on the most similar road, the less the more they differ."""
        if not len(self._tested):
            return predicted
        agreement = shapes.directions.view(np.float64) @ self._tested.directions.view(np.float64).T
        # About the mean squared difference of direction. A station that only one road has counts as 1.
        distances = 2 - 4 * agreement / (shapes.counts[:, None] + self._tested.counts)
        closeness = np.exp(-distances.min(axis=1, keepdims=True) / _SIMILAR_RAD**2)
        return Drive(*(predicted + closeness * self._errors[:, distances.argmin(axis=1)]))
