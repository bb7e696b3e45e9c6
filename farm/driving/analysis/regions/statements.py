"""Regions in words. Each is found with half of the tests, and checked on the other half."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from farm.core.wording import count_of
from farm.driving.analysis.regions.boundary import Floats
from farm.driving.analysis.regions.coordinates import Axis, Sample
from farm.driving.analysis.regions.safety_map import NOT_EXPLORED, SafetyMap

Flags = NDArray[np.bool_]

_LEAST_CHECKED = 10
_MAX_CONDITIONS, _MAX_AXES, _STEPS = 3, 4, 50
# A region keeps this far from what speaks against it, and has at most this share unexplored.
_CLEARANCE, _MAX_UNEXPLORED = 0.01, 0.06
_LEAST_SHARE, _COST_OF_CONDITION = 0.02, 0.85


class Region(NamedTuple):
    """Conditions that all hold: an axis's number, 1 for above or −1 for below, and a value."""

    axes: Sequence[Axis]
    conditions: tuple[tuple[int, int, float], ...]

    def holds(self, places: Floats) -> Flags:
        """Which places lie in it."""
        sides = [sign * (places[:, n] - self.axes[n].place(value)) > 0 for n, sign, value in self.conditions]
        return np.all([np.full(len(places), True), *sides], axis=0)

    def __str__(self) -> str:
        words = [
            f"{self.axes[n].name} {'above' if sign > 0 else 'below'} {value:g}"
            for n, sign, value in self.conditions
        ]
        return f"with {' and '.join(words)}" if words else "anywhere in the parameters' ranges"


def about_one(axes: Sequence[Axis], sample: Sample) -> list[str]:
    """Up to two regions without failures, and one with nothing else."""
    finding, checking = _halves(sample)
    known, sentences = SafetyMap.of(axes, finding), []
    known.samples = [sample]  # Where the other half lies gives none of its outcomes away.
    for fails, verdicts, most in ((False, (0, 2), 2), (True, (1, 3), 1)):
        against = finding.points[finding.has_failed != fails]
        for region, _ in zip(_regions(known, verdicts, against), range(most), strict=False):
            inside, checked = (one.has_failed[region.holds(one.points)] for one in (sample, checking))
            if len(checked) >= _LEAST_CHECKED:
                others, kind = int((inside != fails).sum()), "pass" if fails else "failure"
                found = f"Only {others} {'passed' if fails else 'failed'}" if others else f"No {kind}"
                sentences.append(
                    f"{found} {region}: {count_of(len(inside), 'test')}, {len(checked):,} of them "
                    "held back to check this."
                )
    return sentences


def about_two(axes: Sequence[Axis], samples: Mapping[str, Sample]) -> list[str]:
    """For each agent, a region in which it fails and the other doesn't."""
    halves = {name: _halves(sample) for name, sample in samples.items()}
    known, sentences = SafetyMap.between(axes, {name: own[0] for name, own in halves.items()}), []
    known.samples = list(samples.values())
    for verdict, names in ((1, list(samples)), (2, list(samples)[::-1])):
        # The region may reach into where both fail or pass, but is for the most part one of difference.
        region = next(_regions(known, [verdict], np.empty((0, len(axes))), purity=0.7), None)
        checks = [
            one.has_failed[region.holds(one.points)] for _, one in map(halves.__getitem__, names) if region
        ]
        if checks and min(map(len, checks)) >= _LEAST_CHECKED // 2 and checks[0].mean() > checks[1].mean():
            worse, better = (f"{one.sum()} of {len(one)}" for one in checks)
            sentences.append(
                f"{names[0]} is worse {region}: of the tests held back, it failed {worse}, "
                f"and {names[1]} {better}."
            )
    return sentences


def _halves(sample: Sample) -> tuple[Sample, Sample]:
    return sample.take(np.arange(0, len(sample.points), 2)), sample.take(np.arange(1, len(sample.points), 2))


def _regions(
    known: SafetyMap, verdicts: Sequence[int], against: Floats, purity: float = 1.0
) -> Iterator[Region]:
    """Regions with those verdicts and none of the tests `against`. Each adds as much new space as one can."""
    judged = known.judge(known.probes)
    is_new, is_unexplored = np.isin(judged, verdicts), judged == known.verdicts.index(NOT_EXPLORED)
    opposed = np.concatenate([against, known.probes[~is_new & ~is_unexplored]])
    faces = list(product([n for n in known.ranked if not known.axes[n].words][:_MAX_AXES], (1, -1)))
    steps = {n: np.asarray(MaxNLocator(_STEPS).tick_values(*known.axes[n][1:3])) for n, _ in faces}

    def counts(places: Floats, chosen: Sequence[tuple[int, int]], clearance: float = 0.0) -> Floats:
        """How many places lie in the region of each combination of the faces' values."""
        edges = [
            np.sort(sign * known.axes[n].place(0.0) + sign * steps[n] / np.ptp(known.axes[n][1:3]))
            for n, sign in chosen
        ]
        if not chosen:
            return np.array(float(len(places)))
        sides = np.column_stack([sign * places[:, n] + clearance for n, sign in chosen])
        table = np.flip(np.histogramdd(sides, [np.append(own, np.inf) for own in edges])[0])
        for axis in range(len(chosen)):
            table = table.cumsum(axis)
        return np.flip(table)

    while True:
        best, most = None, _LEAST_SHARE * len(judged)
        for chosen in (one for size in range(_MAX_CONDITIONS + 1) for one in combinations(faces, size)):
            gained, wrong = (
                counts(known.probes[is_new], chosen),
                counts(opposed, chosen, _CLEARANCE * (purity == 1)),
            )
            is_sound = counts(known.probes[is_unexplored], chosen) <= _MAX_UNEXPLORED * gained
            merits = (
                gained * is_sound * (wrong <= (1 / purity - 1) * gained) * _COST_OF_CONDITION ** len(chosen)
            )
            if merits.max() > most:
                places = np.unravel_index(merits.argmax(), merits.shape)
                values = (
                    float(steps[n][::sign][place]) for (n, sign), place in zip(chosen, places, strict=True)
                )
                conditions = tuple((*face, value) for face, value in zip(chosen, values, strict=True))
                best, most = Region(known.axes, conditions), merits.max()
        if best is None:
            return
        yield best
        is_new &= ~best.holds(known.probes)
