"""The competition's score of one suite."""

from collections.abc import Mapping
from typing import Any

MAX_SCORE = 7


def ratio(part: float, whole: float) -> float:
    """A share, which the competition takes as 0 where there is nothing to share."""
    return part / whole if whole else 0.0


def kill_ratio(run: Mapping[str, Any]) -> float:
    """The share of the sampled mutants that were killed, without those that couldn't be judged."""
    return ratio(run["mutants_killed"], run["mutants"] - run["mutants_ignored"])


def score(run: Mapping[str, Any]) -> float:
    """From 0 to 7, of a run's figures. Without `generation_s`, the tests count as made in time."""
    tests, classes, uncompilable = run["tests"], run["test_classes"], run["uncompilable"]
    if not tests or not classes:
        return 0.0
    lines, branches = (
        ratio(run["lines_covered"], run["lines"]),
        ratio(run["branches_covered"], run["branches"]),
    )
    quality = lines + 2 * branches + 4 * kill_ratio(run)
    time_factor = min(1, run["budget_s"] / run["generation_s"]) if run.get("generation_s") else 1
    penalty = 2 if uncompilable >= classes else uncompilable / classes + run["broken"] / max(tests, classes)
    return max(0.0, quality * time_factor - penalty)
