"""A verdict for every place in a setup's parameters, from the tests around it."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from farm.core.errors import InputError, suggest
from farm.driving.analysis.regions.boundary import Boundary, Floats
from farm.driving.analysis.regions.coordinates import Axis, Sample

NOT_EXPLORED = "not explored"
PASSED, AVOIDABLE, UNAVOIDABLE = "passed", "failed avoidably", "unavoidable"

# A test speaks for about this share of the space around it, and only this far beyond all tests' range.
_SPEAKS_FOR, BEYOND = 0.025, 0.03
_PROBES = 6000


class SafetyMap:
    """Judges places by two `boundaries`: `verdicts` has a word for neither, the first, the second and both.

    A place is explored if each of the `samples` has a test near it.
    """

    def __init__(
        self,
        axes: Sequence[Axis],
        samples: Sequence[Sample],
        boundaries: Sequence[Boundary],
        verdicts: Sequence[str],
    ) -> None:
        self.axes, self.samples, self.boundaries = axes, samples, boundaries
        self.verdicts = [*verdicts, NOT_EXPLORED]
        numbers = self.probes[:, [not axis.words for axis in axes]]
        apart = np.linalg.norm(np.diff(numbers, axis=0), axis=1)
        self.radius = float(np.quantile(apart, _SPEAKS_FOR).clip(1e-9, 0.99))

    @classmethod
    def of(cls, axes: Sequence[Axis], sample: Sample) -> "SafetyMap":
        """One agent's map."""
        failed = sample.take(sample.has_failed)
        boundaries = (
            Boundary(sample.points, sample.has_failed),
            Boundary(failed.points, failed.is_unavoidable),
        )
        return cls(axes, [sample], boundaries, [PASSED, AVOIDABLE, PASSED, UNAVOIDABLE])

    @classmethod
    def between(cls, axes: Sequence[Axis], samples: Mapping[str, Sample]) -> "SafetyMap":
        """Two agents' map, from each one's name and tests."""
        boundaries = [Boundary(sample.points, sample.has_failed) for sample in samples.values()]
        verdicts = ["both pass", *(f"only {name} fails" for name in samples), "both fail"]
        return cls(axes, list(samples.values()), boundaries, verdicts)

    @cached_property
    def probes(self) -> Floats:
        """Places that cover the space evenly."""
        shares = np.random.default_rng(0).random((len(self.axes), _PROBES))
        return np.column_stack([axis.spread(own) for axis, own in zip(self.axes, shares, strict=True)])

    def judge(self, places: Floats) -> NDArray[np.intp]:
        """Each place's entry of `verdicts`."""
        first, second = (boundary(places) > 0 for boundary in self.boundaries)
        is_explored = np.full(len(places), True)
        for points, *_ in self.samples:
            is_explored &= KDTree(points).query(places, distance_upper_bound=self.radius)[0] < np.inf
            low, high = points.min(axis=0, initial=np.inf), points.max(axis=0, initial=-np.inf)
            is_explored &= ((places >= low - BEYOND) & (places <= high + BEYOND)).all(axis=1)
        return np.where(is_explored, first + 2 * second, len(self.verdicts) - 1)

    @cached_property
    def ranked(self) -> list[int]:
        """The axes' numbers, from the one that matters most."""
        relevance = self.boundaries[0].relevance + (len(self.samples) > 1) * self.boundaries[1].relevance
        return (-relevance).argsort(kind="stable").tolist()

    @cached_property
    def centre(self) -> Floats:
        """Where a picture cuts the axes that it doesn't show: the middle of what is worth seeing."""
        verdicts = self.judge(self.probes)
        places = self.probes[(verdicts == 1) | (verdicts == 1 + len(self.samples) // 2)]
        if not len(places):
            places = self.samples[0].points[self.samples[0].has_failed | ~self.samples[0].has_failed.any()]
        return np.quantile(places, 0.5, axis=0, method="lower").clip(
            0, [axis.place(axis.value(axis.high if axis.words else 1)) for axis in self.axes]
        )

    def place_of(self, values: Mapping[str, Any]) -> Floats:
        """The coordinates of some parameters' values, with the others at the `centre`."""
        place = self.centre.copy()
        for name, value in values.items():
            number = self.number_of(name)
            place[number] = self.axes[number].place(value)
            if np.isnan(place[number]):
                raise InputError(f"The tests have no {name} like {value!r}.")
        return place

    def number_of(self, name: str) -> int:
        """An axis's place in `axes`."""
        names = [axis.name for axis in self.axes]
        if name not in names:
            raise InputError(f"No parameter '{name}' varies among the tests. {suggest(name, names)}")
        return names.index(name)

    def cut(self, shown: Sequence[int], through: Floats, cells: int) -> Floats:
        """The places of a picture over one or two axes, by row from the bottom and by column."""
        shares = (np.arange(cells) + 0.5) / cells
        places = np.tile(through, (cells if len(shown) > 1 else 1, cells, 1))
        for number, own in zip(shown, (shares[None], shares[:, None]), strict=False):
            places[:, :, number] = self.axes[number].spread(own)
        return places
