import math

import numpy as np
import pytest
import scikit_posthocs
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from farm.engine.statistics import Scores, a12, compare, estimate

samples = st.lists(st.integers(0, 6), min_size=1, max_size=12)


def by_repetition(**tools):
    return {tool: dict(enumerate(values)) for tool, values in tools.items()}


@given(samples, samples)
def test_a12_is_the_share_of_pairs_won(first, second):
    wins = [(a > b) + (a == b) / 2 for a in first for b in second]

    assert a12(first, second) == pytest.approx(np.mean(wins))


def test_tests_agree_with_scipy_and_scikit_posthocs():
    table = np.random.default_rng(1).normal([0, 1, 1.2, 3], 1, (10, 4))
    names = list("abcd")

    result = compare(by_repetition(**dict(zip(names, table.T, strict=True))))

    conover = scikit_posthocs.posthoc_conover_friedman(table, p_adjust="holm").to_numpy()
    whitney = scikit_posthocs.posthoc_mannwhitney(list(table.T), p_adjust="holm").to_numpy()
    assert result.friedman_p == pytest.approx(stats.friedmanchisquare(*table.T).pvalue)
    assert next(iter(result.mean_ranks)) == "d"
    assert len(result.pairs) == 6
    for pair in result.pairs:
        place = names.index(pair.first), names.index(pair.second)
        assert (pair.p_conover, pair.p_holm) == pytest.approx((conover[place], whitney[place]))


@pytest.mark.parametrize(
    ("tools", "words"),
    [
        ({"a": [1, 2, 3, 4, 5]}, "Too few tools"),
        ({"a": [1, 2, 3], "b": [4, 5, 6], "c": [7, 8, 9]}, "Too few repetitions"),
        ({"a": [1, 2, 3, 4], "b": [5, 6, 7, 8]}, "Too few tools for Friedman"),
        ({"a": [1, 2, 3, 4], "b": [5, 6, 7, 8], "c": [9, math.nan, 9, 9]}, "Left out"),
        ({"a": [0] * 5, "b": [0] * 5, "c": [0] * 5}, "tie throughout"),
    ],
)
def test_what_cannot_be_tested_is_said_in_words(tools, words):
    result = compare(by_repetition(**tools), test="friedman")

    assert words in " ".join(result.notes)
    assert math.isnan(result.friedman_p) and not result.pairs


@pytest.mark.parametrize("test", ["mann-whitney", "wilcoxon"])
def test_tools_that_tie_throughout_do_not_differ(test):
    result = compare(by_repetition(a=[0] * 5, b=[0] * 5, c=[0] * 5), test=test)

    assert [(pair.a12, pair.p) for pair in result.pairs] == [(0.5, 1)] * 3 and not result.notes


def test_the_same_order_in_every_repetition_is_significant_but_a_tie_is_not():
    result = compare(by_repetition(a=[1] * 6, b=[5] * 6, c=[5] * 6), higher_is_better=False)

    assert result.mean_ranks == {"a": 1, "b": 2.5, "c": 2.5}
    assert [(pair.a12, pair.p_conover < 0.05) for pair in result.pairs] == [
        (1, True),
        (1, True),
        (0.5, False),
    ]


def test_interval_matches_the_normal_one_and_needs_enough_values():
    values = np.random.default_rng(2).normal(10, 2, 200)
    mean, low, high = estimate([*values, math.nan])

    assert (mean - low, high - mean) == pytest.approx([1.96 * stats.sem(values)] * 2, rel=0.1)
    assert estimate([1, 2, 3]).mean == 2 and math.isnan(estimate([1, 2, 3]).low)


@pytest.mark.parametrize(
    ("higher_is_better", "expected"),
    [
        (True, [("b", 1), ("c", 1), ("a", 3), ("none", None)]),
        (False, [("a", 1), ("b", 2), ("c", 2), ("none", None)]),
    ],
)
def test_ties_share_a_rank_and_a_tool_without_a_value_comes_last(higher_is_better, expected):
    values = {"none": {1: math.nan}, "a": {1: 1, 2: math.nan}, "b": {1: 1, 2: 3}, "c": {1: 2}}

    assert list(Scores(values, higher_is_better).ranks().items()) == expected
