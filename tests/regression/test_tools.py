import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from benchmarks.regression import CHANGES, auc, changed, resampled, trained, turned_and_moved
from farm.driving.scenario.setup import Setup
from farm.regression.case import Case
from farm.regression.evaluation.entrants import BUILT_IN, built_in_tool
from farm.regression.prediction.corners import corners
from farm.regression.prediction.simulation import Conditions, Simulation
from farm.regression.tools.detour import Detour, reduce_to_arcs
from farm.regression.tools.farm_tool import FarmTool, Forecast, choose
from tests.regression.roads import bend, random_cases, road

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

NO_ROADS = {
    "empty": np.empty((0, 2)),
    "one point": np.ones((1, 2)),
    "one place": np.ones((5, 2)),
    "nan": np.array([[0, 0], [np.nan, 5], [50, 50]]),
    "infinite": np.array([[0, 0], [np.inf, 5]]),
    "endless": np.array([[0.0, 0], [1e8, 0]]),
}
ODD_ROADS = {
    "two points": np.array([[0.0, 0], [10, 0]]),
    "repeated points": np.repeat(bend(0.03), 2, axis=0),
    "there and back": np.array([[0.0, 0], [50, 0], [0, 0]]),
    "loops": road([0.3] * 60, step_m=2),
    "off the map": bend(0.03) - 5000,
}


@pytest.fixture(scope="module")
def learnt():
    return trained(FarmTool(), random_cases(120))


@pytest.mark.parametrize("labels", ["none", "one outcome", "two", "odd"])
@pytest.mark.parametrize("name", BUILT_IN)
def test_every_id_comes_back_once_whatever_the_roads_and_labels(name, labels):
    odd = [
        Case(title, points, n % 2 == 0) for n, (title, points) in enumerate((NO_ROADS | ODD_ROADS).items())
    ]
    labelled = {
        "none": [],
        "one outcome": random_cases(5, fails=lambda _: True),
        "two": [Case("a", bend(0.05), True), Case("b", bend(0.05), False)],
        "odd": odd,
    }[labels]
    tool, suite = trained(built_in_tool(name, [0]), labelled), odd + random_cases(5, seed=1)

    assert sorted(tool.prioritize(suite)) == sorted(case.id for case in suite)
    assert len(selected := tool.select(suite)) == len(set(selected) & {case.id for case in suite})
    assert tool.prioritize(suite[:1]) == ["empty"]
    assert tool.prioritize([]) == tool.select([]) == []


@settings(max_examples=150)
@given(arrays(float, st.tuples(st.integers(0, 8), st.just(2)), elements=st.floats(-300, 300, width=16)))
def test_any_points_get_a_probability_and_a_duration(learnt, points):
    ((_, chance, seconds),) = learnt.rank([Case("any", points)])

    assert 0 <= chance <= 1
    assert 30 <= seconds < np.inf


def test_points_that_make_no_road_come_last(learnt):
    suite = [Case(title, points) for title, points in (NO_ROADS | ODD_ROADS).items()]

    assert learnt.prioritize(suite)[len(ODD_ROADS) :] == list(NO_ROADS)


def test_without_labels_the_simulator_puts_a_sharp_bend_first():
    assert FarmTool().prioritize([Case("gentle", bend(0.005)), Case("sharp", bend(-0.06))])[0] == "sharp"


def test_labels_overrule_the_simulator():
    def left_bends_fail(curvatures):
        return curvatures.max() > 0.045

    suite = random_cases(80, seed=1, fails=left_bends_fail)

    assert auc(FarmTool(), suite) < 0.7
    assert auc(trained(FarmTool(), random_cases(40, fails=left_bends_fail)), suite) > 0.9


def test_the_setup_is_inferred_from_the_labels():
    truth = Conditions(Setup(aggression=1.2, speed_limit_kmh=120))
    cases, simulation = random_cases(150), Simulation()
    excursions = [simulation.as_placed(case.points, truth).excursion for case in cases]
    labelled = [
        case._replace(failed=e > np.median(excursions)) for case, e in zip(cases, excursions, strict=True)
    ]

    assert trained(FarmTool(as_placed=True), labelled).predictor.conditions == truth


def test_a_setup_that_the_labels_name_is_used():
    narrow = Setup(lane_width_m=3, aggression=0.9)
    labelled = [case._replace(setup=narrow, failed=False) for case in random_cases(3)]

    assert trained(FarmTool(), labelled).predictor.conditions.setup == narrow


def test_turning_and_moving_roads_changes_no_forecast(learnt):
    suite = random_cases(40, seed=2)
    before, after = learnt.rank(suite), learnt.rank(changed(suite, turned_and_moved))

    assert [forecast.id for forecast in after] == [forecast.id for forecast in before]
    assert [forecast[1:] for forecast in after] == [
        pytest.approx(forecast[1:], abs=1e-4) for forecast in before
    ]


def test_resampled_roads_rank_as_well(learnt):
    suite = random_cases(80, seed=2)
    dense = changed(suite, lambda points, rng: resampled(points, rng.integers(40, 2000)))

    assert auc(learnt, dense) == pytest.approx(auc(learnt, suite), abs=0.02)


def test_a_road_resampled_along_its_chords_is_read_by_its_corners():
    zigzag = road([0.01, 0.04, -0.02, -0.05, 0.01, 0.03])
    subdivided = CHANGES["resampled along its chords"](zigzag, None)
    smooth = resampled(bend(0.04), 100)

    assert corners(subdivided) == pytest.approx(zigzag, abs=1e-3)
    assert corners(smooth) is smooth


def test_the_shorter_test_goes_first_where_failing_is_about_as_likely():
    suite = [Case("long", road([0] * 60)), Case("short", road([0] * 10))]

    assert FarmTool().prioritize(suite) == ["short", "long"]


def test_durations_follow_the_recorded_ones():
    cases = random_cases(20, fails=lambda _: False)
    slow = trained(FarmTool(overhead_s=0), [case._replace(duration_s=200.0) for case in cases])

    assert FarmTool(overhead_s=0).rank(cases[:1])[0].expected_duration_s < 40
    assert slow.rank(cases[:1])[0].expected_duration_s == pytest.approx(200)


@pytest.mark.parametrize(
    ("limits", "expected"),
    [
        ({}, "ab"),
        ({"count": 3}, "abc"),
        ({"count": 0}, ""),
        ({"time_s": 75}, "ac"),
        ({"time_s": 5}, ""),
        ({"time_s": 75, "count": 1}, "a"),
    ],
)
def test_a_selection_keeps_within_its_limits(limits, expected):
    ranked = [Forecast("a", 0.9, 40), Forecast("b", 0.8, 50), Forecast("c", 0.1, 30), Forecast("d", 0.01, 30)]

    assert "".join(forecast.id for forecast in choose(ranked, **limits)) == expected


def test_detour_finds_a_roads_arcs():
    curvatures = [0, 0.04, -0.02, 0.01, -0.05, 0.02]
    heading, found, lengths = np.split(reduce_to_arcs(road(np.repeat(curvatures, 30), step_m=1)), [1, 7])

    assert heading == pytest.approx([np.pi / 2], abs=0.01)
    assert found == pytest.approx(curvatures, abs=0.002)
    assert lengths == pytest.approx([30] * 6, abs=1)


def test_detour_picks_near_failures_up_to_40_percent_and_stops_early_without_any():
    def family(name, after, count, failed=None):
        return [Case(f"{name}{n}", bend(0.04 + n / 1e4, after), failed) for n in range(count)]

    suite = family("long", 12, 20) + family("short", 2, 20)
    picks = trained(Detour(), family("a", 12, 9, True) + family("b", 2, 9, False)).select(suite)

    assert len(picks) == 16
    assert all(pick.startswith("long") for pick in picks)
    assert len(trained(Detour(), family("b", 2, 9, False)).select(suite)) == 4
