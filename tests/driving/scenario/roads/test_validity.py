import json
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from farm.core.errors import InputError
from farm.driving.scenario.roads import validity
from farm.driving.scenario.roads.road import Road, interpolate
from farm.driving.scenario.roads.validity import min_radius_m, validate
from tests.driving.scenario.roads import reference

STRAIGHT = [(20, 100), (180, 100)]


def test_every_golden_verdict_and_spine_is_matched(shared_data):
    for line in (shared_data / "golden" / "roads.jsonl").read_text().splitlines():
        case = json.loads(line)
        verdict = validate(case["road_points"], case["map_size"])
        if not case.get("borderline"):
            assert verdict.valid == case["valid"], case["id"]
            assert case["reason"] in (None, verdict.reason), case["id"]
        if case.get("n_interpolated"):
            spine = interpolate(case["road_points"])
            assert len(spine) == case["n_interpolated"], case["id"]
            assert np.abs(spine - case.get("interpolated_points", spine)).max() < 0.00101, case["id"]


@given(st.integers(0, 10**9), st.integers(2, 60), st.floats(0.3, 40), st.floats(0, 2))
def test_the_spine_is_scipys(seed, count, step_m, turn_rad):
    points = reference.wandering_points(seed, count, step_m, turn_rad)

    spine, expected = interpolate(points), reference.spine_of(points)

    assert spine.shape == expected.shape
    assert np.abs(spine - expected).max() < 0.00101


def test_the_rules_agree_with_shapely_on_roads_of_every_fate():
    rng, fates = np.random.default_rng(1), Counter()
    for seed in range(600):
        shape = rng.integers(2, 22), rng.uniform(2, 14), rng.uniform(0, 0.5)
        points, width = reference.wandering_points(seed, *shape), rng.choice([2.0, 4.0, 7.5])

        reason = validate(points, 200, width).reason

        assert reason == reference.broken_rule(interpolate(points), 200, width), seed
        fates[reason] += 1
    assert len(fates) == 5
    assert min(fates.values()) >= 10


@pytest.mark.parametrize(("gap_m", "valid"), [(8.2, True), (7.8, False)])
def test_a_long_spiral_is_valid_only_while_its_turns_keep_apart(gap_m, valid):
    angles = np.linspace(0, 20 * 2 * np.pi, 500)
    spiral = (100 + gap_m * angles / (2 * np.pi)) * np.exp(1j * angles) + (500 + 500j)

    verdict = validate(np.column_stack([spiral.real, spiral.imag]), 1000)

    assert verdict.reason == ("" if valid else validity.SELF_INTERSECTING)


@pytest.mark.parametrize(
    ("points", "reason"),
    [
        (None, validity.NOT_POINTS),
        ("a road", validity.NOT_POINTS),
        ([1, 2, 3], validity.NOT_POINTS),
        ([(1, 2), ("a", "b")], validity.NOT_POINTS),
        ([], validity.TOO_FEW_POINTS),
        ([(50, 50)], validity.TOO_FEW_POINTS),
        (np.linspace((20, 20), (180, 180), 501), validity.TOO_MANY_POINTS),
        ([(20, 20), (math.nan, 50)], validity.NOT_FINITE),
        ([(20, 20), (50, -math.inf)], validity.NOT_FINITE),
        ([(20, 20), (20, 20), (90, 90)], validity.REPEATED_POINT),
        ([(20, 20), (20, 20)], validity.REPEATED_POINT),
        ([(20, 20), (1e300, 20)], validity.OUTSIDE_MAP),
        ([(210, 20), (240, 90)], validity.OUTSIDE_MAP),
        ([(20, 4), (180, 4)], validity.OUTSIDE_MAP),
        ([(20, 100), (40, 100)], validity.TOO_SHORT),
    ],
)
def test_bad_points_make_an_invalid_road_with_a_reason(points, reason):
    verdict = validate(points)

    assert not verdict
    assert (verdict.reason, verdict.road) == (reason, None)


@given(st.lists(st.tuples(*[st.floats() | st.floats(-60, 260) | st.sampled_from([0, 50, 1e-300])] * 2)))
def test_no_numbers_make_validation_raise(points):
    verdict = validate(points)

    assert bool(verdict) == (verdict.reason == "") == (verdict.road is not None)


def test_edges_lie_one_lane_from_the_spine_and_the_car_starts_in_its_lane():
    road = validate(STRAIGHT, lane_width_m=5).road

    assert (road.left_edge[0, 1], road.lane_centre[0, 1], road.right_edge[0, 1]) == (105, 97.5, 95)
    assert road.start_pose == (22.5, 97.5, 0)
    assert road.length_m == pytest.approx(160, abs=1.01)


def test_a_road_does_not_change_with_the_array_it_was_made_from():
    points = np.array(STRAIGHT, dtype=float)
    road = validate(points).road

    points += 5

    assert road.points.tolist() == [[20, 100], [180, 100]]


def test_the_smallest_radius_is_a_circles_and_infinite_on_a_straight():
    angles = np.linspace(0, 2, 60)

    assert min_radius_m(30 * np.column_stack([np.cos(angles), np.sin(angles)])) == pytest.approx(30)
    assert min_radius_m(interpolate(STRAIGHT)) == math.inf


@pytest.mark.parametrize(
    "points", [None, [(1, 1)], [(1, 1), (1, 1)], [(0, 0), (1e12, 0)], [(0, 0), (math.nan, 0)]]
)
def test_no_road_is_built_where_no_spline_fits(points):
    with pytest.raises(InputError):
        Road.from_points(points)
