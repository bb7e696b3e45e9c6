"""Maps, sentences and the generator `boundary`, on problems whose answer is known."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import farm
from benchmarks.known_answers import MAPS, FormulaRun, Problem, misjudged
from farm.driving.analysis.regions.coordinates import Axis, Sample
from farm.driving.analysis.regions.safety_map import SafetyMap
from farm.driving.analysis.regions.statements import about_one, about_two
from farm.driving.oracle.records import Finding
from farm_generators import boundary, sobol

AXES = [Axis("idle", 0, 1), Axis("gap_m", 0, 60), Axis("other_kmh", 10, 50)]


def sample(fails, count=600, seed=0, scale=1.0):
    points = np.random.default_rng(seed).random((count, 3)) * scale
    return Sample(points, fails(points), fails(points) & (points[:, 1] < 0.2))


def near_and_slow(points):
    return (points[:, 1] < 0.5) & (points[:, 2] < 0.75)


def verdicts(known, *places):
    return [known.verdicts[one] for one in known.judge(np.array(places))]


def test_a_map_tells_three_outcomes_apart_and_ranks_an_idle_parameter_last():
    known = SafetyMap.of(AXES, sample(near_and_slow))

    places = [0.5, 0.9, 0.5], [0.5, 0.35, 0.3], [0.5, 0.1, 0.3]
    assert verdicts(known, *places) == ["passed", "failed avoidably", "unavoidable"]
    assert known.ranked[-1] == 0


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.tuples(*[st.floats(0.05, 0.9)] * 3), st.integers(20, 300))
def test_nothing_is_safe_where_nothing_was_driven(reach, count):
    driven = sample(lambda points: points[:, 0] < 0, count, scale=np.array(reach))
    known = SafetyMap.of(AXES, driven)

    beyond = known.probes[(known.probes > np.array(reach) + 0.03).any(axis=1)]
    assert set(verdicts(known, *beyond)) == {"not explored"}
    for sentence in about_one(AXES, driven):
        assert sentence.count("below") >= sum(share < 0.85 for share in reach), sentence


def test_a_word_that_was_never_tried_is_not_explored():
    driven = sample(near_and_slow, scale=np.array([0, 1, 1]))
    known = SafetyMap.of([Axis("look", 0, 1, ("day", "fog")), *AXES[1:]], driven)

    assert verdicts(known, [0, 0.9, 0.5], [1, 0.9, 0.5]) == ["passed", "not explored"]


def test_sentences_name_true_regions_with_their_counts():
    driven = sample(near_and_slow)
    first, second, failing = about_one(AXES, driven)

    limit, count = re.match(r"No failure with gap_m above ([\d.]+): (\d+) tests", first).groups()
    assert 30 <= float(limit) < 36 and int(count) == (driven.points[:, 1] * 60 > float(limit)).sum()
    assert re.match(r"No failure with .*other_kmh above 4[0-4]", second)
    assert failing.startswith("No pass with gap_m below 2")


def test_a_failure_among_the_checking_tests_is_said():
    driven = sample(near_and_slow)
    row = next(row for row in range(1, 600, 2) if driven.points[row, 1] > 0.9)
    driven.has_failed[row] = True

    assert about_one(AXES, driven)[0].startswith("Only 1 failed with gap_m above")


def test_of_two_agents_the_region_where_one_is_worse_is_named():
    old, new = sample(lambda points: points[:, 1] < 0.3), sample(lambda points: points[:, 1] < 0.6, seed=1)

    (sentence,) = about_two(AXES, {"old": old, "new": new})
    assert re.match(r"new is worse with gap_m above 1\d\S* and gap_m below [34]\d", sentence)
    assert about_two(AXES, {"old": old, "same": sample(lambda points: points[:, 1] < 0.3, seed=2)}) == []


def test_the_margin_falls_with_gap_time_and_lane():
    def margin(outcome="pass", **figures):
        usual = {"max_oob": 0.0, "min_oob_distance": 1.7, "min_gap_m": 5.0, "min_ttc_s": 5.0}
        return farm.margin(farm.Result(Finding(outcome, **usual | figures)), farm.Setup())

    closer = [margin(min_gap_m=1), margin(min_ttc_s=1), margin(min_oob_distance=1.0), margin(max_oob=0.5)]
    assert 0 < min(closer) <= max(closer) < margin() < 1
    assert (margin("fail"), margin("error"), margin("invalid")) == (0, None, None)


@pytest.mark.thorough
def test_boundary_gives_a_truer_map_than_sobol():
    edge, even = (sum(misjudged(MAPS[1], tool.search, 300, seed=1)) for tool in (boundary, sobol))

    assert edge < even / 2


@pytest.mark.parametrize("gap", [1.0, 0.0, np.nan])
def test_boundary_goes_on_where_every_test_ends_alike(gap):
    run = FormulaRun(Problem("", 2, lambda x: np.full(len(x), gap)), 150, 1)
    with pytest.raises(farm.BudgetExhausted):
        boundary.search(run)

    assert len(np.unique(run.tried, axis=0)) > 140


def test_margins_lead_boundary_to_a_region_that_chance_would_miss():
    run = FormulaRun(Problem("", 3, lambda x: np.linalg.norm(x - 0.37, axis=1) - 0.03), 300, 1)
    with pytest.raises(farm.BudgetExhausted):
        boundary.search(run)

    assert (np.linalg.norm(run.tried - 0.37, axis=1) < 0.03).sum() >= 10
