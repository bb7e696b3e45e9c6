"""The mixture of normal distributions that tests are drawn from."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from farm_generators.common import Points

_WIDE_VARIANCE = 4.0
_MAX_CLUSTERS = 6
_MAX_CLUSTERED = 500
_NEIGHBOURS = 10


class Part(NamedTuple):
    """A normal distribution, and its share of the mixture."""

    share: float
    mean: Points
    covariance: Points


class Proposal:
    """`plain` is the share of the setup's own distribution, so no test weighs more than its inverse.

    The `wide` share reaches far into every tail, for failures that no margin announces. The rest goes to the
    `aimed` parts.
    """

    def __init__(self, size: int, plain: float = 1.0, wide: float = 0.0, aimed: Sequence[Part] = ()) -> None:
        middle, rest = np.zeros(size), (1 - plain - wide) / (sum(part.share for part in aimed) or 1)
        parts = [Part(plain, middle, np.eye(size)), Part(wide, middle, _WIDE_VARIANCE * np.eye(size))]
        parts += [part._replace(share=part.share * rest) for part in aimed]
        self._parts = [part for part in parts if part.share > 0]
        self._shares = np.array([part.share for part in self._parts])
        self._shares /= self._shares.sum()
        self.plain = float(self._shares[0])

    def draw(self, rng: np.random.Generator, count: int) -> Points:
        """Independent points, in no order."""
        drawn = [
            rng.multivariate_normal(part.mean, part.covariance, own, method="cholesky")
            for part, own in zip(self._parts, rng.multinomial(count, self._shares), strict=True)
        ]
        return rng.permutation(np.concatenate(drawn))

    def weights(self, points: Points) -> Points:
        """How much likelier each point is under the setup's distribution than under this one."""
        logs = [np.atleast_1d(multivariate_normal.logpdf(points, *part[1:])) for part in self._parts]
        return np.exp(logs[0] - logsumexp(logs, axis=0, b=self._shares[:, None]))


def parts_around(points: Points, weights: Points, tried: Points, rng: np.random.Generator) -> list[Part]:
    """Parts that cover weighted points. Each cluster gets a share, so that a faint region isn't lost."""
    if not len(points):
        return []
    heaviest = weights.argsort()[-_MAX_CLUSTERED:]
    points, weights, size = points[heaviest], weights[heaviest] + 1e-300, points.shape[1]
    with warnings.catch_warnings(action="ignore"):  # of an empty cluster
        labels = kmeans2(points, min(_MAX_CLUSTERS, 1 + len(points) // 5), minit="++", rng=rng)[1]
    parts, clusters = [], np.unique(labels)
    for label in clusters:
        own, mass = points[labels == label], weights[labels == label]
        share = mass.sum() / weights.sum() + 1 / len(clusters)
        # A few heavy points would otherwise decide everything.
        mass = np.sqrt(mass) / np.sqrt(mass).sum()
        mean, trust = mass @ own, 1 / (mass**2).sum()
        # A small cluster says little of its size, but the tests around it do.
        room = np.sort(((tried - mean) ** 2).mean(axis=1))[:_NEIGHBOURS].max() + 1e-12
        spread = (trust * (own - mean).T * mass @ (own - mean) + room * np.eye(size)) / (trust + 1)
        parts += [Part(share, mean, 1.5 * spread), Part(share, mean, np.eye(size))]
    return parts
