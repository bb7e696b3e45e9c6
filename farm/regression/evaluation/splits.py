"""Which tests a tool learns from and which it is offered, the same for every tool."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from farm.core.errors import InputError
from farm.regression.case import Case

Indices = NDArray[np.intp]

WAYS = {"runs": "whole runs kept apart", "tests": "tests drawn at random", "stored": "in stored order"}


class Split(NamedTuple):
    """Disjoint positions in the source. The suite is offered in this order."""

    repetition: int
    train: Indices
    suite: Indices


@dataclass(frozen=True)
class SplitPlan:
    """`by` is a key of `WAYS`. The sizes cap the two parts into which `train_share` divides the source."""

    by: str | None = None
    seed: int = 0
    train_share: float = 0.8
    train_size: int | None = None
    suite_size: int | None = None

    def settled_for(self, cases: Sequence[Case]) -> "SplitPlan":
        """With `by` filled in: runs wherever the source names them, since one run's roads are relatives."""
        runs = {case.group for case in cases}
        has_runs = len(runs) > 1 and None not in runs
        if self.by == "runs" and not has_runs:
            raise InputError("--split runs: every test needs a `group`, and there must be at least 2 groups.")
        return replace(self, by=self.by or ("runs" if has_runs else "tests"))

    def draw(self, cases: Sequence[Case], repetition: int) -> Split:
        """The split that the seed and the repetition's number alone decide."""
        rng = np.random.default_rng([self.seed, repetition])
        # Shuffled, since a file that is sorted by outcome would give the answer away.
        order = np.arange(len(cases)) if self.by == "stored" else rng.permutation(len(cases))
        if self.by == "runs":
            _, runs = np.unique([case.group or "" for case in cases], return_inverse=True)
            count = int(runs.max()) + 1
            learnt = rng.permutation(count)[runs[order]] < self._learnt(count)
        else:
            learnt = np.arange(len(cases)) < self._learnt(len(cases))
        return Split(repetition, order[learnt][: self.train_size], order[~learnt][: self.suite_size])

    def _learnt(self, count: int) -> int:
        return min(int(round(self.train_share * count, 6)), count - 1)
