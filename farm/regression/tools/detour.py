"""DETOUR (Arcaini and Cetinkaya, ICST 2025 tool competition): run the roads that resemble failed ones.

Labelled and offered roads are clustered together, and each pick is a random descent of the tree that
favours the branches rich in failures.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import linkage
from scipy.spatial import KDTree

from farm.driving.scenario.roads.points import Points
from farm.driving.scenario.roads.road import interpolate
from farm.regression.case import CallFailed, Case
from farm.regression.prediction.shape import as_places, usable_points

ARCS = 6
MIN_SHARE, MAX_SHARE = 0.05, 0.4
NEIGHBOURS, PATIENCE = 3, 4

# Ward's method keeps the distance of every pair.
MAX_LABELLED, MAX_OFFERED = 5_000, 10_000
_PIECES = 36


class Detour:
    """The published tool only selects; here it prioritises by picking until no road is left."""

    def __init__(self, seed: int | Sequence[int] = 0) -> None:
        self._seed = seed
        self.initialize([])

    def initialize(self, labelled: Sequence[Case]) -> None:
        kept = np.random.default_rng(self._seed).permutation(len(labelled))[:MAX_LABELLED]
        self._labelled = _describe([labelled[index] for index in kept])
        self._failed = np.array([labelled[index].failed for index in kept], dtype=bool)

    def prioritize(self, suite: Sequence[Case]) -> list[str]:
        return [suite[pick].id for pick in self._picks(_describe(suite))]

    def select(self, suite: Sequence[Case]) -> list[str]:
        offered = _describe(suite)
        near_failure = self._near_failure(offered)
        least = math.ceil(MIN_SHARE * len(suite))
        most = max(least, int(MAX_SHARE * len(suite)))
        picks: list[int] = []
        for pick in self._picks(offered):
            picks.append(pick)
            fruitless = len(picks) >= PATIENCE and not near_failure[picks[-PATIENCE:]].any()
            if len(picks) >= (least if fruitless else most):
                break
        return [suite[pick].id for pick in picks]

    def _near_failure(self, offered: NDArray[np.float64]) -> NDArray[np.bool_]:
        if not len(self._failed):
            return np.zeros(len(offered), dtype=bool)
        nearest = range(1, min(NEIGHBOURS, len(self._failed)) + 1)
        return self._failed[KDTree(self._labelled).query(offered, list(nearest))[1]].any(axis=1)

    def _picks(self, offered: NDArray[np.float64]) -> Iterator[int]:
        if len(offered) > MAX_OFFERED:
            raise CallFailed("refused", f"DETOUR takes suites of up to {MAX_OFFERED:,} tests.")
        roads = np.vstack([offered, self._labelled])
        children = linkage(roads, "ward")[:, :2].astype(int) if len(roads) > 1 else np.empty((0, 2), int)
        # Per node, the leaves first: offered roads not yet picked, labelled roads and failures beneath it.
        counts = np.zeros((len(roads) + len(children), 3))
        counts[: len(offered), 0] = 1
        counts[len(offered) : len(roads), 1] = 1
        counts[len(offered) : len(roads), 2] = self._failed
        for node, (first, second) in enumerate(children, len(roads)):
            counts[node] = counts[first] + counts[second]
        waiting, richness = counts[:, 0], counts[:, 2] / np.maximum(counts[:, 1], 1)
        rng = np.random.default_rng(self._seed)
        for _ in offered:
            path = [len(counts) - 1]
            while path[-1] >= len(roads):
                pair = children[path[-1] - len(roads)]
                weights = (waiting[pair] > 0) * (richness[pair] + 1e-9)
                path.append(int(pair[int(rng.random() * weights.sum() >= weights[0])]))
            waiting[path] -= 1
            yield path[-1]


def _describe(cases: Sequence[Case]) -> NDArray[np.float64]:
    return np.array([reduce_to_arcs(case.points) for case in cases]).reshape(-1, 1 + 2 * ARCS)


def reduce_to_arcs(points: Points) -> NDArray[np.float64]:
    """The initial heading, then the curvatures and the lengths of six arcs that approximate the road."""
    usable = usable_points(points)
    if usable is None:
        return np.zeros(1 + 2 * ARCS)
    steps = np.diff(as_places(interpolate(usable)))
    along, heading = np.cumsum(np.abs(steps)), np.unwrap(np.angle(steps))
    cuts = np.linspace(0, along[-1], _PIECES + 1)
    turns, lengths = np.diff(np.interp(cuts, along, heading)).tolist(), np.diff(cuts).tolist()

    def merging_error(left: int) -> float:
        first, second = lengths[left], lengths[left + 1]
        return (turns[left] / first - turns[left + 1] / second) ** 2 * first * second / (first + second)

    while len(turns) > ARCS:
        left = min(range(len(turns) - 1), key=merging_error)
        turns[left] += turns.pop(left + 1)
        lengths[left] += lengths.pop(left + 1)
    return np.concatenate([heading[:1], np.divide(turns, lengths), lengths])
