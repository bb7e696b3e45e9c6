import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from farm.core.errors import InputError
from farm.regression.case import Case
from farm.regression.evaluation.metrics import diversity, order_metrics, selection_metrics
from farm.regression.evaluation.splits import SplitPlan
from farm.regression.evaluation.standings import Standings
from farm.regression.evaluation.trial import Call
from tests.regression.roads import random_cases, road

STRAIGHT = road([0] * 10)


def suite(outcomes, durations=None):
    durations = durations or [None] * len(outcomes)
    return [Case(str(n), STRAIGHT, bool(failed), durations[n]) for n, failed in enumerate(outcomes)]


def test_the_two_forms_of_apfdc_differ_as_known():
    metrics = order_metrics(suite([1] + [0] * 9, [5] * 10))

    assert (metrics["apfd"], metrics["apfdc_textbook"]) == pytest.approx((0.95, 0.95))
    assert metrics["apfdc_competition"] == pytest.approx(1.40)


def test_faults_are_found_when_their_tests_end():
    metrics = order_metrics(suite([0, 1, 0, 1], [10, 20, 30, 40]))

    assert (metrics["time_to_first_fault_s"], metrics["time_to_last_fault_s"]) == (30, 100)
    assert metrics["apfdc_textbook"] == pytest.approx(1 - (20 + 80) / 200)


@given(st.lists(st.booleans(), min_size=2, max_size=40).filter(lambda outcomes: len(set(outcomes)) == 2))
def test_auc_is_scikit_learns_and_apfd_follows_from_it(outcomes):
    metrics = order_metrics(suite(outcomes))

    assert metrics["auc"] == pytest.approx(roc_auc_score(outcomes, -np.arange(len(outcomes))))
    assert metrics["apfd"] == pytest.approx(0.5 + (1 - np.mean(outcomes)) * (metrics["auc"] - 0.5))


def test_a_suite_without_failures_scores_nothing():
    assert set(order_metrics(suite([0, 0], [1, 1])).values()) == {None}


@pytest.mark.parametrize("durations", [[None, 3], [0, 0]])
def test_without_durations_there_is_no_apfdc(durations):
    metrics = order_metrics(suite([1, 0], durations))

    assert (metrics["apfd"], metrics["apfdc_textbook"], metrics["apfdc_competition"]) == (0.75, None, None)


def test_one_right_pick_has_full_precision_and_little_recall():
    metrics = selection_metrics(suite([1, 1, 1, 1, 0], [7, 1, 1, 1, 1]), ["0"])

    assert metrics == {"selected": 1, "precision": 1, "recall": 0.25, "f1": 0.4} | {
        "time_to_fault_ratio_s": 7,
        "diversity": 0,
        "diversity_competition": 0,
    }


def test_an_empty_selection_has_no_precision():
    metrics = selection_metrics(suite([1, 0], [1, 1]), [])

    assert (metrics["precision"], metrics["recall"], metrics["time_to_fault_ratio_s"]) == (None, 0, None)


def test_diversity_is_the_mean_distance_from_the_first_road():
    arc = road([0.02] * 2000, step_m=0.1)

    assert diversity([STRAIGHT, arc, arc, STRAIGHT]) == pytest.approx(0.01, rel=0.02)


def test_the_competitions_diversity_tells_straight_roads_apart_by_a_false_spike():
    short, long = road([0] * 10), road([0] * 40)
    spikes = [np.array([np.pi / 2, *[0] * (metres - 1)]) for metres in (100, 400)]
    distance = np.hypot(spikes[0].mean() - spikes[1].mean(), spikes[0].std() - spikes[1].std())

    assert diversity([short, long]) == pytest.approx(0)
    assert diversity([short, long], wrapping=True) == pytest.approx(distance / 2, rel=0.02)


@given(st.integers(0, 10**6), st.floats(0, 0.99), st.sampled_from(["runs", "tests", "stored"]))
def test_a_split_is_seeded_disjoint_and_leaves_a_suite(seed, share, by):
    cases = [Case(str(n), STRAIGHT, group=str(n % 4)) for n in range(30)]
    _, train, offered = SplitPlan(by, seed, share).draw(cases, 1)

    assert sorted([*train, *offered]) == list(range(30))
    assert len(offered)
    assert list(offered) == list(SplitPlan(by, seed, share).draw(cases, 1).suite)
    if by == "runs":
        assert {n % 4 for n in train}.isdisjoint(n % 4 for n in offered)


def test_the_stored_split_is_the_2025_competitions():
    _, train, offered = SplitPlan("stored").draw(suite([0] * 11), 3)

    assert (list(train), list(offered)) == (list(range(8)), [8, 9, 10])


def test_runs_are_kept_apart_where_the_source_names_them():
    assert SplitPlan().settled_for(random_cases(10)).by == "runs"
    assert SplitPlan().settled_for(suite([0, 1])).by == "tests"
    with pytest.raises(InputError, match="group"):
        SplitPlan("runs").settled_for(suite([0, 1]))


def test_a_failed_call_scores_0_also_where_no_rival_has_answered():
    calls = [Call("a", 1, "prioritize", metrics={"auc": 0.9}), Call("a", 2, "prioritize", "crashed")]
    without_failures = [Call("a", 3, "prioritize", "crashed"), Call("b", 3, "prioritize")]

    assert Standings(calls + without_failures, "prioritize").scores("auc").mean("a") == 0.45
    assert Standings(calls, "prioritize").summary()[0]["apfdc_textbook"] is None
