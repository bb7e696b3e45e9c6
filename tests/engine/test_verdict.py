import pytest

from farm.engine.statistics import TESTS, Scores
from farm.engine.verdict import verdict


def apart(tools, repetitions, higher_is_better=True):
    """Every run of a tool beats every run of the next."""
    values = {f"t{n}": {run: 100.0 * (tools - n) + run for run in range(repetitions)} for n in range(tools)}
    return verdict(Scores(values, higher_is_better), "coverage")


@pytest.mark.parametrize("tools", [2, 3, 5])
def test_the_advised_repetitions_are_the_fewest_at_which_a_clear_lead_is_significant(tools):
    untested = apart(tools, 2)
    needed = untested.repetitions_needed

    assert (untested.winner, untested.p) == ("t0", None)
    assert f"at least {needed}" in untested.sentence
    assert apart(tools, needed).significant
    assert not apart(tools, needed - 1).significant


def test_a_lead_that_only_conover_sees_is_not_significant_and_gets_advice():
    result = apart(5, 5)

    assert not result.significant
    assert "t0 wins on coverage, with 502 against 402 for t1, but its lead over t1 is not" in result.sentence
    assert apart(5, result.repetitions_needed).significant


def test_ties_have_no_winner_and_lower_can_be_better():
    assert verdict(Scores({"a": {1: 3.0}, "b": {1: 3.0}, "c": {1: 1.0}}), "x").winner is None
    assert apart(2, 5, higher_is_better=False)[1:3] == ("t1", True)


@pytest.mark.parametrize(("tools", "needed"), [(2, 6), (3, 7)])
def test_a_paired_test_sees_a_small_lead_among_unlike_blocks(tools, needed):
    def among(blocks, test):
        values = {f"t{n}": {b: 100.0 * b - n * (b + 1) for b in range(blocks)} for n in range(tools)}
        return verdict(Scores(values, test=test, blocks="classes"), "score")

    assert (
        f"too few classes to rule out luck: {TESTS['wilcoxon']} needs at least {needed}"
        in among(2, "wilcoxon").sentence
    )
    assert [among(blocks, "wilcoxon").significant for blocks in (needed - 1, needed)] == [False, True]
    assert not among(needed, "mann-whitney").significant
    assert among(needed, "friedman").significant == (tools > 2)
