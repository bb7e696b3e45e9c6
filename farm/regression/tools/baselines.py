"""The two baselines that any tool should beat."""

import math
from collections.abc import Sequence

import numpy as np

from farm.driving.scenario.roads.road import interpolate
from farm.driving.scenario.roads.validity import min_radius_m
from farm.regression.case import Case
from farm.regression.prediction.shape import usable_points


class RandomOrder:
    """Shuffles the suite, and selects each test with probability 0.5."""

    def __init__(self, seed: int | Sequence[int] = 0) -> None:
        self._rng = np.random.default_rng(seed)

    def initialize(self, labelled: Sequence[Case]) -> None:
        pass

    def prioritize(self, suite: Sequence[Case]) -> list[str]:
        return [suite[index].id for index in self._rng.permutation(len(suite))]

    def select(self, suite: Sequence[Case]) -> list[str]:
        return [case.id for case in suite if self._rng.random() < 0.5]


class SharpestFirst:
    """Orders by the tightest bend, and selects the share of the suite that failed in training, or half."""

    def __init__(self) -> None:
        self._share = 0.5

    def initialize(self, labelled: Sequence[Case]) -> None:
        self._share = (sum(bool(case.failed) for case in labelled) + 1) / (len(labelled) + 2)

    def prioritize(self, suite: Sequence[Case]) -> list[str]:
        return [case.id for case in sorted(suite, key=_tightest_radius_m)]

    def select(self, suite: Sequence[Case]) -> list[str]:
        return self.prioritize(suite)[: math.ceil(self._share * len(suite))]


def _tightest_radius_m(case: Case) -> float:
    usable = usable_points(case.points)
    return math.inf if usable is None else min_radius_m(interpolate(usable))
