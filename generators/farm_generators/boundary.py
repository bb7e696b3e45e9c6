"""Spends its tests at the edge between passing and failing."""

import numpy as np
from scipy.spatial import KDTree
from scipy.stats import qmc

import farm
from farm_generators.common import DECIMALS, Points, require_count, require_space

_FIRST = 64
_PROBES = 2000
_CANDIDATES_PER_TEST = 6
_HALVINGS = 10


def search(run: farm.Run, batch: int = 20) -> None:
    """Covers a scenario's parameters thinly, then tests where passing turns into failing."""
    require_count("batch", batch, 1)
    space, rng = require_space(run, "boundary"), run.rng
    if not space.dimensions:
        run.execute({})
        return
    new = qmc.Halton(space.dimensions, rng=rng).random(max(_FIRST, batch))
    points, margins = np.empty((0, space.dimensions)), np.empty(0)
    while True:
        new = new.round(DECIMALS)
        found = np.array(
            [farm.margin(one, run.setup) for one in run.execute_many(space.at(new, True))], float
        )
        points, margins = np.concatenate([points, new]), np.append(margins, found)
        # Long runs learn less often, so that learning stays a small part of their time.
        count, is_judged = max(batch, len(points) // 25), ~np.isnan(margins)
        led = _led_by(points[is_judged], margins[is_judged], count, rng)
        # The others fill the largest holes, where failures may lie that no margin announces.
        probes = rng.random((_PROBES // 4 + count, space.dimensions))
        new = np.concatenate([led, probes[_farthest(probes, points, count - len(led))]])


def _led_by(points: Points, margins: Points, count: int, rng: np.random.Generator) -> Points:
    """About four fifths of `count` tests: on the edge as far as it is known, and near misses elsewhere."""
    has_failed, wanted = margins == 0, rng.binomial(count, 0.8)
    if has_failed.all() or not wanted:
        return points[:0]
    if has_failed.sum() <= points.shape[1]:
        return _near_misses(points, margins, np.full(len(points), True), wanted * 2 // 3, rng)
    boundary, astray = farm.Boundary(points, has_failed), rng.binomial(wanted, 0.15)
    edge = _on_edge(boundary, points, has_failed, wanted - astray, rng)
    # A passed test whose neighbours all passed too is none of the known edge's.
    is_apart = ~has_failed[KDTree(points).query(points, range(1, min(5, len(points))))[1]].any(axis=1)
    misses = _near_misses(points, margins, is_apart, astray, rng)
    return np.concatenate([edge, misses])


def _on_edge(
    boundary: farm.Boundary, points: Points, has_failed: np.ndarray, count: int, rng: np.random.Generator
) -> Points:
    """Halve lines between failing and passing places, and keep the ends that are farthest from any test."""
    probes = rng.random((_PROBES, points.shape[1]))
    fails = boundary(probes) > 0
    failing = np.concatenate([probes[fails], points[has_failed][-_PROBES // 20 :]])
    passing = np.concatenate([probes[~fails], points[~has_failed][-_PROBES // 20 :]])
    inside, outside = (rng.choice(side, _CANDIDATES_PER_TEST * count + 1) for side in (failing, passing))
    for _ in range(_HALVINGS):
        middle = (inside + outside) / 2
        fails = (boundary(middle) > 0)[:, None]
        inside, outside = np.where(fails, middle, inside), np.where(fails, outside, middle)
    return inside[_farthest(inside @ boundary.stretch, points @ boundary.stretch, count)]


def _farthest(places: Points, taken: Points, count: int) -> list[int]:
    """The rows of some places that are far from those taken, and from each other."""
    gaps, chosen = KDTree(taken).query(places)[0], []
    for _ in range(count):
        chosen.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, np.linalg.norm(places - places[chosen[-1]], axis=1))
    return chosen


def _near_misses(
    points: Points, margins: Points, is_eligible: np.ndarray, count: int, rng: np.random.Generator
) -> Points:
    """Steps from the tests with the least margins, downhill as far as their neighbours tell."""
    rows, size = rng.permutation(np.flatnonzero(is_eligible)), points.shape[1]
    tree, steps = KDTree(points), [points[:0]]
    for row in rng.choice(rows[margins[rows].argsort(kind="stable")][:3], count if len(rows) else 0):
        gaps, near = tree.query(points[row], range(1, min(2 * size + 3, len(points)) + 1))
        slope = np.linalg.lstsq(points[near] - points[row], margins[near] - margins[row])[0]
        way = rng.normal(0, 0.5 / size**0.5, size) - slope / (np.linalg.norm(slope) + 1e-9)
        steps.append(points[[row]] + way * (gaps[-1] + 0.01) * rng.uniform(0.2, 1.5))
    return np.concatenate(steps).clip(0, 1)
