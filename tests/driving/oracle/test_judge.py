import json

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from farm.driving.oracle.judge import Oracle, judge, judge_and_cut
from farm.driving.oracle.lane import Lane, car_boxes
from farm.driving.oracle.trace import Trace
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.roads.validity import validate
from farm.driving.scenario.setup import Setup
from tests.driving.scenario.roads import reference

ROAD = Road.from_points([(20, 100), (120, 100)])


def drive(x, y=98.0, step_s=0.1, **columns):
    x, y = np.broadcast_arrays(np.array(x, dtype=float), y)
    return Trace(np.arange(len(x)) * step_s, x.copy(), y.copy(), np.zeros(len(x)), np.ones(len(x)), **columns)


def test_every_golden_figure_is_matched(shared_data):
    for line in (shared_data / "golden" / "oob.jsonl").read_text().splitlines():
        case = json.loads(line)
        road = Road.from_points(case["road_points"])

        assert Lane(road).oob_share(case["corners"])[0] == pytest.approx(case["oob_percentage"], abs=1e-6)
        assert Lane(road).oob_distance(*case["pos"])[0] == pytest.approx(case["oob_distance"], abs=1e-6)
        assert np.abs(car_boxes(*case["pos"], case["heading"]) - case["corners"]).max() < 0.003
        if case["kind"] == "start":
            assert road.start_pose[:2] == pytest.approx(case["pos"], abs=0.002)


@given(st.integers(0, 10**9), st.sampled_from([2.0, 4.0, 6.0]), st.sampled_from([0.3, 2, 30]))
def test_shares_and_distances_are_shapelys_for_any_convex_box(seed, width, spread_m):
    road = validate(reference.wandering_points(seed, 20, 10, 0.15, (500, 500)), 1000, width).road
    assume(road)
    rng = np.random.default_rng(seed)
    positions = rng.choice(road.lane_centre, 12) + rng.normal(0, spread_m, (12, 2))
    boxes = car_boxes(*positions.T, rng.uniform(-7, 7, 12)) + rng.uniform(-0.3, 0.3, (12, 4, 2))
    boxes[::2] = boxes[::2, ::-1].copy()
    boxes[::5] += 15 * (boxes[::5] - positions[::5, None])

    shares, distances = Lane(road).oob_share(boxes), Lane(road).oob_distance(*positions.T)

    assert shares == pytest.approx([reference.oob_share(road.spine, width, box) for box in boxes], abs=1e-8)
    poses = (*positions.T, rng.uniform(-7, 7, 12))
    expected = [reference.oob_share(road.spine, width, box) for box in car_boxes(*poses)]
    assert Lane(road).oob_share_at(*poses) == pytest.approx(expected, abs=1e-8)
    assert distances == pytest.approx([reference.oob_distance(road.spine, width, at) for at in positions])


def test_a_car_passes_strictly_within_eight_metres_of_the_end():
    verdict, judged = judge_and_cut(ROAD, Setup(), drive(np.arange(23, 121), y=100.0 - 1e-9))

    assert (verdict.outcome, verdict.reason) == ("pass", "Successful test")
    assert judged.x[-1] == ROAD.spine[-1, 0] - 7
    assert verdict.duration_s == judged.t[-1]


def test_a_car_high_above_the_goal_has_not_reached_it():
    assert judge(ROAD, Setup(), drive([115], z=[7.0])).outcome == "error"


def test_the_trace_is_cut_at_the_first_observation_past_the_tolerance():
    trace = drive(np.arange(25, 100), y=np.linspace(98, 104, 75))

    verdict, judged = judge_and_cut(ROAD, Setup(oob_tolerance=0.5), trace)

    assert (verdict.outcome, verdict.reason) == ("fail", "Car drove out of the lane")
    assert verdict.failure == "lane_departure"
    assert judged.oob_percentage[-2] <= 0.5 < judged.oob_percentage[-1] == verdict.max_oob
    assert verdict.min_oob_distance == pytest.approx(100 - judged.y[-1])
    assert (len(trace), trace.oob_percentage) == (75, None)


@pytest.mark.parametrize(("tolerance", "y"), [(0, 98.0), (1, 104.0)])
def test_rounding_decides_no_extreme_tolerance(tolerance, y):
    assert judge(ROAD, Setup(oob_tolerance=tolerance), drive(np.arange(25.1, 119, 0.37), y)).outcome == "pass"


def test_a_stuck_car_fails_without_an_obe():
    verdict = judge(ROAD, Setup(), drive(np.minimum(np.arange(30, 130, 2), 40), step_s=1))

    assert (verdict.outcome, verdict.failure, verdict.obe, verdict.duration_s) == ("fail", "stuck", None, 16)


def test_the_simulators_own_box_is_used():
    x = np.arange(25.0, 119)
    in_other_lane = car_boxes(x, x * 0 + 102, x * 0)

    assert judge(ROAD, Setup(), drive(x, box=in_other_lane)).obe


@pytest.mark.parametrize(
    ("trace", "words"),
    [
        (drive([]), "empty"),
        (drive([30, 31]), "short of the goal"),
        (drive([np.nan]), "Observation 1 of the trace holds NaN"),
        (drive([30, np.inf, 119]), "Observation 2 of the trace holds NaN"),
        (Trace([0], [119], [98], [0], [np.nan]), "NaN"),
        (drive([30, 31, 119], step_s=-1), "backwards"),
        (drive([119], box=[[(0, 0), (1, 1), (1, 0), (0, 1)]]), "convex"),
    ],
)
def test_a_trace_without_a_sound_verdict_is_an_error(trace, words):
    verdict, judged = judge_and_cut(ROAD, Setup(), trace)

    assert verdict.outcome == "error"
    assert words in verdict.reason
    assert all(np.isfinite(values).all() for values in judged.columns().values())


@given(st.integers(0, 10**9), st.sampled_from([0.01, 0.15, 1.5]), st.floats(0, 0.4), st.floats(0, 1))
def test_the_oracle_stops_where_the_judge_cuts(seed, pace_m, wobble_m, tolerance):
    rng, setup = np.random.default_rng(seed), Setup(oob_tolerance=tolerance)
    trace = drive(25 + rng.uniform(0, 2 * pace_m, 150).cumsum(), 98 + rng.normal(0, wobble_m, 150).cumsum())
    oracle = Oracle(ROAD, setup)

    answers = [
        oracle.observe(*pose) for pose in zip(trace.t, trace.x, trace.y, trace.heading_rad, strict=True)
    ]

    verdict, judged = judge_and_cut(ROAD, setup, trace)
    undecided = len(trace) if verdict.outcome == "error" else len(judged) - 1
    assert answers == [False] * undecided + [True] * (len(trace) - undecided)
