"""The estimate's intervals, on problems whose answer is known."""

import numpy as np
import pytest
from scipy.stats import norm

from benchmarks.known_answers import NORMAL, PROBABILITIES, Problem, estimated


@pytest.mark.parametrize("problem", PROBABILITIES, ids=lambda problem: problem.name)
def test_the_interval_holds_the_truth(problem):
    lines = [estimated(problem, 4000, seed) for seed in range(3)]

    assert sum(line["low"] <= problem.probability <= line["high"] for line in lines) >= 2
    if problem.has_useful_margin:
        assert all(line["probability"] == pytest.approx(problem.probability, rel=0.4) for line in lines)
    else:
        assert all(line["high"] == line["high_if_margin_misleads"] for line in lines)


def test_without_a_failure_there_is_an_upper_bound():
    line = estimated(Problem("", 2, lambda x: 1 + x[:, 0]), 1000, 1)

    assert (line["method"], line["low"], line["likeliest"]) == ("upper bound", 0, [])
    assert (
        line["probability"] == line["high"] == line["avoidable_high"] == pytest.approx(1 - 0.025 ** (1 / 600))
    )


def test_common_failures_are_sampled_plainly_and_one_seed_gives_one_figure():
    problem = Problem("", 2, lambda x: x[:, 0] - 0.3)
    line = estimated(problem, 1000, 1)

    assert line["method"] == "plain sampling" and line["low"] < 0.3 < line["high"] < line["low"] + 0.07
    assert line == estimated(problem, 1000, 1) != estimated(problem, 1000, 2)


def test_errors_are_counted_and_only_widen_the_interval():
    def gap(x):
        return np.where(x[:, 1] > norm.isf(0.01), np.nan, norm.isf(1e-4) - x[:, 0])

    line = estimated(Problem("", 2, gap, NORMAL), 4000, 1)

    assert line["errors"] > 0 and line["probability"] == pytest.approx(1e-4, rel=0.3)
    assert line["low"] < 1e-4 and line["high"] > 0.01
