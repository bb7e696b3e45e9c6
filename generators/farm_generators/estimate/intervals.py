"""A probability with its 95% interval, from weighted draws."""

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binomtest, gamma

from farm_generators.common import Points

Flags = NDArray[np.bool_]


def interval(weights: Points, is_hit: Flags, is_unknown: Flags, unseen: float) -> dict[str, float]:
    """`probability`, `low` and `high`. Without a hit, the probability is the upper end.

    A test that `is_unknown` counts as a hit for `high` alone. `unseen` is what a hit that was never drawn may
    weigh. Equal weights get Clopper and Pearson's interval, and others Fay and Feuer's.
    """
    count, could_be = len(weights), is_hit | is_unknown
    if np.ptp(weights) == 0:
        low = binomtest(int(is_hit.sum()), count).proportion_ci().low
        high = binomtest(int(could_be.sum()), count).proportion_ci().high
    else:
        low = _gamma_end(weights[is_hit] / count, 0.025) if is_hit.any() else 0.0
        next_weight = max(unseen, weights[could_be].max(initial=0))
        high = min(_gamma_end(np.append(weights[could_be], next_weight) / count, 0.975), 1.0)
    probability = min(weights[is_hit].sum() / count, high) if is_hit.any() else high
    return {"probability": float(probability), "low": float(min(low, probability)), "high": float(high)}


def _gamma_end(terms: Points, share: float) -> float:
    mean, variance = terms.sum(), (terms**2).sum()
    return gamma.ppf(share, mean**2 / variance, scale=variance / mean)
