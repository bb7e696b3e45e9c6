import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from farm.driving.oracle.episode import describe_obe
from farm.driving.oracle.features import whole_test_features
from farm.driving.oracle.trace import Trace
from farm.driving.scenario.roads.points import unpack_points
from farm.driving.scenario.roads.road import Road
from tests.driving.analysis.measures.scripted import finding, winding

STRAIGHT = Road.from_points([(10, 100), (190, 100)])


def standing_at(x, y):
    return Trace([0.0], [x], [y], [0.0], [0.0])


def test_segments_match_the_competitions_where_it_has_no_bug(shared_data):
    cases = [json.loads(line) for line in (shared_data / "golden/segments.jsonl").read_text().splitlines()]
    assert len(cases) == 60
    for case in cases:
        obe = describe_obe(Road.from_points(case["road_points"]), standing_at(*case["oob_pos"]))
        segment, expected = unpack_points(obe.segment), np.array(case["segment"])
        assert obe.side == case["side"].lower()
        if case["doubles_back"]:
            swapped = [case["n_before"] - 1, case["n_before"]]
            expected[swapped] = expected[swapped[::-1]]
        else:
            assert (obe.dir_cov, obe.max_curv) == pytest.approx((case["DIR_COV"], case["MAX_CURV"]), abs=1e-6)
        np.testing.assert_allclose(segment, expected, atol=1.01e-4, rtol=0)


@given(st.integers(0, 1000), st.integers(5, 120), st.sampled_from(["left", "right"]))
def test_segment_never_doubles_back_and_the_side_is_the_one_left_by(seed, leaves_at_m, side):
    obe = finding(winding(seed), leaves_at_m, side).obe
    steps = np.diff(unpack_points(obe.segment), axis=0)

    assert obe.side == side
    assert ((steps[1:] * steps[:-1]).sum(axis=1) > 0).all()
    assert 30 < np.hypot(*steps.T).sum() <= 61


@pytest.mark.parametrize(("y", "side"), [(103.5, "left"), (99.5, "left"), (96, "right")])
def test_car_deep_in_the_other_lane_is_still_on_the_left(y, side):
    assert describe_obe(STRAIGHT, standing_at(100.3, y)).side == side


def test_car_off_the_verge_belongs_to_its_own_stretch_not_a_nearer_one():
    turns = np.linspace(0, 2.6 * np.pi, 60)
    radii = 30 + 8.2 * turns / (2 * np.pi)
    spiral = Road.from_points(100 + np.c_[radii * np.cos(turns), radii * np.sin(turns)])
    outwards = (spiral.right_edge[30] - spiral.spine[30]) / 4

    obe = describe_obe(spiral, standing_at(*spiral.spine[30] + 4.6 * outwards))

    assert obe.side == "right"
    assert np.hypot(*(unpack_points(obe.segment) - spiral.spine[30]).T).min() < 0.1


def test_drive_features_cover_the_segment_up_to_but_not_the_obe():
    x = np.arange(12.0, 101)
    steering = np.where(x < 70, 500, np.where(x % 2, 10, -10))
    lateral = np.where(x < 70, 2.0, np.where(x < 100, 1.0, -9.0))
    trace = Trace(x, x, np.full_like(x, 98), 0 * x, 0 * x, steering=steering, oob_distance=lateral)

    obe = describe_obe(STRAIGHT, trace)

    assert obe.std_sa == pytest.approx(10, abs=0.1)
    assert (obe.mean_lp, obe.max_lp, obe.max_curv) == (1, 1, 0)


def test_features_that_a_trace_cannot_tell_are_nan():
    features = whole_test_features(STRAIGHT, standing_at(20, 98))

    assert list(features) == ["DIR_COV", "MAX_CURV", "STD_SA", "MEAN_LP", "MAX_LP"]
    assert features["DIR_COV"] == 1 / 26
    assert all(math.isnan(features[key]) for key in ("STD_SA", "MEAN_LP", "MAX_LP"))
