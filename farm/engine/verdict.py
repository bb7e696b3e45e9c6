"""Who won, and whether the lead is more than luck: one test decides, and one sentence says so."""

import math
from itertools import count
from statistics import NormalDist
from typing import NamedTuple

from farm.engine.statistics import ALPHA, DEFAULT_TEST, MIN_REPETITIONS, TESTS, Scores

_POWER = 0.8
_MOST_ADVISED = 1000


class Verdict(NamedTuple):
    """`p` is the largest against any rival, and None if untested. `repetitions_needed` is an estimate."""

    sentence: str
    winner: str | None = None
    significant: bool = False
    p: float | None = None
    repetitions_needed: int | None = None


def verdict(scores: Scores, measure: str, order: Scores | None = None) -> Verdict:
    """A tool's lead is significant only if it is so against every rival.

    The means of the `scores` decide who leads, unless those of an `order` do, such as ranks.
    """
    order = order or scores
    ranked = [tool for tool, rank in order.ranks().items() if rank]
    if len(ranked) < 2:
        return Verdict(f"There is no winner: fewer than two tools have a value for {measure}.")
    leaders = [tool for tool, rank in order.ranks().items() if rank == 1]
    winner, second = ranked[:2]
    if len(leaders) > 1:
        return Verdict(
            f"There is no winner: {', '.join(leaders)} tie on {measure}, at {order.mean(winner):.4g}."
        )
    means = f"{order.mean(winner):.4g} against {order.mean(second):.4g} for {second}"
    lead = f"{winner} wins on {measure}, with {means}"
    pairs = [pair for pair in scores.comparison().pairs if winner in pair[:2]]
    comparisons, name = math.comb(len(ranked), 2), TESTS[scores.test]
    if scores.test == "friedman" and len(ranked) < 3:
        return Verdict(f"{lead}, but Friedman's test can't compare fewer than 3 tools.", winner)
    if len(pairs) < len(ranked) - 1:
        needed = _fewest_repetitions(scores.test, comparisons)
        advice = f"but there are too few {scores.blocks} to rule out luck: {name} needs at least {needed}"
        return Verdict(f"{lead}, {advice}.", winner, repetitions_needed=needed)
    closest = max(pairs, key=lambda pair: (pair.p_holm, second in pair[:2]))
    rival, chance = (
        (closest.second, closest.a12) if closest.first == winner else (closest.first, 1 - closest.a12)
    )
    test = f"({name}, {'p < 0.001' if closest.p_holm < 0.001 else f'p = {closest.p_holm:.3f}'})"
    if closest.p_holm < ALPHA and all((pair.a12 > 0.5) == (pair.first == winner) for pair in pairs):
        return Verdict(
            f"{lead}, and its lead over every rival is significant {test}.", winner, True, closest.p_holm
        )
    enough = _repetitions_for(scores.test, chance, comparisons, len(scores.sample(winner)))
    advice = f"; if the gap holds, about {enough} {scores.blocks} would show it" if enough else ""
    sentence = f"{lead}, but its lead over {rival} is not significant {test}{advice}."
    return Verdict(sentence, winner, False, closest.p_holm, enough)


def _fewest_repetitions(test: str, comparisons: int) -> int:
    """With fewer, not even a tool that wins every run against every run would be significant."""
    if test == "friedman":
        return MIN_REPETITIONS
    orders = ((n, math.comb(2 * n, n) if test == DEFAULT_TEST else 2**n) for n in count(MIN_REPETITIONS))
    return next(n for n, ways in orders if 2 * comparisons / ways < ALPHA)


def _repetitions_for(test: str, a12: float, comparisons: int, so_far: int) -> int | None:
    """Noether's sample size (JASA, 1987) for the observed effect. None where there is hardly any."""
    if a12 <= 0.5 or test == "friedman":
        return None
    spread = NormalDist().inv_cdf(1 - ALPHA / (2 * comparisons)) + NormalDist().inv_cdf(_POWER)
    needed = max(so_far + 1, math.ceil(spread**2 / ((6 if test == DEFAULT_TEST else 3) * (a12 - 0.5) ** 2)))
    return needed if needed <= _MOST_ADVISED else None
