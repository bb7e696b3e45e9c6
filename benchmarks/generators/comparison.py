"""Sets apex against the best of its rivals, one measure at a time."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from benchmarks.generators.entrants import APEX
from benchmarks.generators.measuring import MeasuredRun
from farm.engine.statistics import MIN_REPETITIONS, Scores, compare, holm

Runs = Mapping[str, Mapping[int, MeasuredRun]]
"""One condition's runs, by tool and seed."""


class Lead(NamedTuple):
    """Apex against the rival with the best mean.

    `times` is above 1 where apex is the better. `a12` is the chance that a run of apex beats one of the
    rival's. `p` is two-sided Mann-Whitney's, with Holm's correction over all rivals that have enough runs.
    Both are NaN with too few runs.
    """

    rival: str
    times: float
    a12: float
    p: float


def scores_of(runs: Runs, measure: str, budget: int) -> Scores:
    """Each run's value of a field of `MeasuredRun`, or NaN.

    A run without a failure has its first at `budget + 1`, the earliest that it could have come. Leaving such
    runs out would reward a tool for finding nothing.
    """
    is_wait = measure == "first_failure"
    missing = budget + 1 if is_wait else math.nan

    def value_of(run: MeasuredRun) -> float:
        value = getattr(run, measure)
        return missing if value is None else value

    values = {tool: {seed: value_of(run) for seed, run in own.items()} for tool, own in runs.items()}
    return Scores(values, higher_is_better=not is_wait)


def lead_of(scores: Scores) -> Lead | None:
    """None unless apex and some rival have a value."""
    ranked = [tool for tool, rank in scores.ranks().items() if rank]
    rivals = [tool for tool in ranked if tool != APEX]
    if APEX not in ranked or not rivals:
        return None
    best = rivals[0]
    more, less = scores.mean(APEX), scores.mean(best)
    if not scores.higher_is_better:
        more, less = less, more
    times = more / less if less else math.inf if more else math.nan
    if min(len(scores.sample(APEX)), len(scores.sample(best))) < MIN_REPETITIONS:
        return Lead(best, times, math.nan, math.nan)
    pairs = [
        pair
        for rival in rivals
        for pair in compare(
            {tool: scores.values[tool] for tool in (APEX, rival)}, scores.higher_is_better
        ).pairs
    ]
    return Lead(best, times, pairs[0].a12, holm([pair.p for pair in pairs])[0])
