"""Draws in two stages. The first only shapes the proposal, so that the second is a fair sample."""

import json
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.special import ndtr

import farm
from farm_generators.common import DECIMALS, Points, require_space
from farm_generators.estimate.intervals import Flags, interval
from farm_generators.estimate.proposal import Part, Proposal, parts_around

_LEAST_TESTS = 20
_ROUNDS, _SHARE_PER_ROUND = 8, 0.05
_BATCH = 1000
# From this probability on, plain sampling does as well.
_COMMON = 0.02
_LIKELIEST = 10
# A passed neighbour announces a failure if its margin is below this share of a usual test's.
_ANNOUNCES = 0.8


class Draws(NamedTuple):
    """Tests in order. The margin is 0 for a failure, and NaN for an error or an invalid scenario."""

    points: Points
    weights: Points
    margins: Points
    is_avoidable: Flags
    is_invalid: Flags

    def then(self, more: "Draws") -> "Draws":
        """These and some more."""
        return Draws._make(map(np.concatenate, zip(self, more, strict=True)))


def search(run: farm.Run) -> None:
    """Estimates how often a scenario fails under its distributions; `farm estimate` runs it."""
    size, budget, rng = require_space(run, "estimate").dimensions, run.setup.budget, run.rng
    if not size or budget.kind != "tests" or budget.amount < _LEAST_TESTS:
        raise farm.InputError(f"An estimate needs a parameter that varies, and {_LEAST_TESTS} tests or more.")
    per_round = max(int(budget.amount * _SHARE_PER_ROUND), _LEAST_TESTS // 2)
    first = last = _drive(run, Proposal(size, plain=0.5, wide=0.5), per_round)
    while len(first.points) + per_round <= budget.amount * _ROUNDS * _SHARE_PER_ROUND:
        if _share(first, first.is_avoidable) >= _COMMON:
            break
        aimed = _at_failures(first, rng) + _at_near_misses(last, rng)
        last = _drive(run, Proposal(size, 0.25, 0.25, aimed), per_round)
        first = first.then(last)
    proposal = Proposal(size)
    if aimed := _at_failures(first, rng):
        proposal = Proposal(size, 0.5 if _misleads(first) else 0.2, 0.15, aimed)
    second = _drive(run, proposal, int(run.remaining))
    (run.dir / "estimate.json").write_text(json.dumps(_figures(first, second, proposal), indent=1))


def _drive(run: farm.Run, proposal: Proposal, count: int) -> Draws:
    space, points = require_space(run, "estimate"), proposal.draw(run.rng, count).round(DECIMALS)
    seen = [
        (farm.margin(result, run.setup), result.avoidable is not False, result.outcome == "invalid")
        for start in range(0, count, _BATCH)
        for result in run.execute_many(space.at(ndtr(points[start : start + _BATCH])))
    ]
    margins, could_avoid, is_invalid = np.array(seen, dtype=float).T
    return Draws(
        points, proposal.weights(points), margins, (margins == 0) & (could_avoid > 0), is_invalid > 0
    )


def _share(draws: Draws, is_hit: Flags) -> float:
    return float(draws.weights[is_hit].sum() / len(is_hit))


def _at_failures(draws: Draws, rng: np.random.Generator) -> list[Part]:
    """At the avoidable failures and at the others, as far as they are rare."""
    has_failed = draws.margins == 0
    kinds = [draws.is_avoidable] * (_share(draws, draws.is_avoidable) < _COMMON)
    kinds += [has_failed & ~draws.is_avoidable] * (_share(draws, has_failed) < _COMMON)
    return [
        part
        for rows in kinds
        for part in parts_around(draws.points[rows], draws.weights[rows], draws.points, rng)
    ]


def _at_near_misses(draws: Draws, rng: np.random.Generator) -> list[Part]:
    passed = np.flatnonzero(draws.margins > 0)
    rows = passed[draws.margins[passed].argsort(kind="stable")[: 1 + len(passed) // 20]]
    return parts_around(draws.points[rows], draws.weights[rows], draws.points, rng)


def _misleads(draws: Draws) -> bool:
    """Whether a tenth of the probability of failing lies beside tests that passed with the usual margin."""
    has_failed, has_passed = draws.margins == 0, draws.margins > 0
    if not (has_failed.any() and has_passed.any()):
        return True
    margins, weights = draws.margins[has_passed], draws.weights[has_failed]
    usual = np.quantile(margins, 0.5, weights=draws.weights[has_passed], method="inverted_cdf")
    beside = margins[KDTree(draws.points[has_passed]).query(draws.points[has_failed])[1]]
    return bool(weights[beside >= _ANNOUNCES * usual].sum() >= 0.1 * weights.sum())


def _figures(first: Draws, second: Draws, proposal: Proposal) -> dict[str, Any]:
    both, is_unknown, heaviest = first.then(second), np.isnan(second.margins), 1 / proposal.plain
    misleads, figures = _misleads(both), dict[str, Any]()
    method = "plain sampling" if proposal.plain == 1 else "adaptive importance sampling"
    for prefix, is_hit in (("", second.margins == 0), ("avoidable_", second.is_avoidable)):
        found = interval(second.weights, is_hit, is_unknown, heaviest * (misleads or not is_hit.any()))
        # An avoidable failure is a failure, and so is no likelier.
        found = {key: min(value, figures.get(key, value)) for key, value in found.items()}
        more = {"tests": len(both.points), "method": method if is_hit.any() else "upper bound"}
        figures |= {prefix + key: value for key, value in (found | more).items()}
    nearest = np.linalg.norm(both.points, axis=1).argsort()
    likeliest = (nearest[rows[nearest]][:_LIKELIEST] for rows in (both.margins == 0, both.is_avoidable))
    return figures | {
        "high_if_margin_misleads": interval(second.weights, second.margins == 0, is_unknown, heaviest)[
            "high"
        ],
        "margin_misleads": misleads and proposal.plain < 1,
        "failures": int((both.margins == 0).sum()),
        "invalid": int(both.is_invalid.sum()),
        "errors": int(np.isnan(both.margins).sum() - both.is_invalid.sum()),
        "likeliest": [row + 1 for row in dict.fromkeys(np.concatenate(list(likeliest)).tolist())],
    }
