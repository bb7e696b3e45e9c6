import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import farm
from farm.driving.oracle.judge import judge
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.roads.validity import validate
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.builtin.course import lane_coordinates
from farm.driving.simulators.builtin.graph import GRAPHS
from farm.driving.simulators.builtin.parameters import LIMITS, Parameters
from farm.driving.simulators.builtin.profile import Profile
from farm.driving.simulators.builtin.simulator import BuiltinSimulator
from tests.driving.simulators.agents import driven_by
from tests.driving.simulators.builtin.roads import road_of, winding_roads

SIMULATOR = BuiltinSimulator()
ROADS = winding_roads(60)

setups = st.builds(
    Setup,
    lane_width_m=st.floats(2, 10),
    speed_limit_kmh=st.none() | st.floats(5, 400),
    aggression=st.floats(0.1, 2),
    oob_tolerance=st.sampled_from([0.0, 0.85, 1.0]),
)
shapes = st.lists(st.floats(-0.055, 0.055), min_size=4, max_size=30)
any_parameters = st.builds(Parameters, **{name: st.floats(*limits) for name, limits in LIMITS.items()})


def verdicts(setup):
    return [
        judge(road, setup, SIMULATOR.drive(road, setup)) for road in winding_roads(60, setup.lane_width_m)
    ]


def test_an_agent_that_circles_for_ever_is_stopped():
    setup = driven_by("circling", oob_tolerance=1)
    road = road_of([0, 0, 0.04, 0.04, 0.04, 0, -0.04, -0.04, 0, 0])
    trace = SIMULATOR.drive(road, setup)

    assert judge(road, setup, trace).failure == "stuck"
    assert trace.steering[-1] < -400


def test_the_car_moves_as_a_car_can():
    for road in ROADS[:20]:
        trace = SIMULATOR.drive(road, Setup())
        steps = np.hypot(np.diff(trace.x), np.diff(trace.y))
        yaw_rate = np.diff(trace.heading_rad) * 12

        assert np.diff(trace.t) == pytest.approx(1 / 12)
        assert steps * 12 == pytest.approx(trace.speed_mps[1:], abs=0.6)
        assert np.abs(np.diff(trace.speed_mps) * 12).max() < 10
        assert np.abs(yaw_rate * trace.speed_mps[1:]).max() < 10
        assert np.corrcoef(trace.steering[13:], yaw_rate[12:] / trace.speed_mps[13:])[0, 1] > 0.9
        assert not (trace.throttle * trace.brake).any()
        assert min(trace.throttle.min(), trace.brake.min()) >= 0
        assert max(trace.throttle.max(), trace.brake.max()) <= 1


def test_the_drive_goes_on_to_the_goal_after_leaving_the_lane():
    road, setup = ROADS[0], Setup(oob_tolerance=0.05)
    trace = SIMULATOR.drive(road, setup)

    assert judge(road, setup, trace).obe
    assert judge(road, Setup(oob_tolerance=1), trace).outcome == "pass"


@pytest.mark.parametrize("side", [1, -1])
def test_the_car_cuts_the_inside_of_a_bend(side):
    road = road_of([0] * 4 + [side * 0.05] * 6 + [0] * 5)
    trace = SIMULATOR.drive(road, Setup())
    progress, offsets = lane_coordinates(road.lane_centre, trace.x, trace.y)

    assert side * offsets[(progress > 35) & (progress < 85)].mean() > 0.3


@pytest.mark.parametrize("limit_kmh", [5, 30, 70, 120])
@pytest.mark.parametrize("aggression", [0.3, 0.7, 2.0])
def test_the_speed_limit_is_reached_and_kept(limit_kmh, aggression):
    trace = SIMULATOR.drive(road_of([0] * 90), Setup(speed_limit_kmh=limit_kmh, aggression=aggression))

    assert 0.93 * limit_kmh < trace.speed_mps.max() * 3.6 <= 1.01 * limit_kmh


def test_more_aggression_is_faster_and_too_much_fails_more():
    durations = [
        np.mean([SIMULATOR.drive(road, Setup(aggression=value)).t[-1] for road in ROADS])
        for value in (0.2, 0.4, 0.7, 1.0, 1.4)
    ]
    failures = [sum(bool(one.obe) for one in verdicts(Setup(aggression=value))) for value in (0.3, 0.7, 2.0)]

    assert (np.diff(durations) < 0).all()
    assert failures[0] <= failures[1] < failures[2]


def test_a_wider_lane_is_left_less():
    shares = [np.mean([one.max_oob for one in verdicts(Setup(lane_width_m=width))]) for width in (3, 4, 5)]

    assert shares[0] > shares[1] > shares[2]


@given(shapes, setups)
def test_every_drive_ends_in_a_verdict(shape, setup):
    road = road_of(shape, setup.lane_width_m)
    assume(road)

    assert judge(road, setup, SIMULATOR.drive(road, setup)).outcome in ("pass", "fail")
    assert 0 < SIMULATOR.risk(road, setup) < 1


@given(shapes, setups, any_parameters, st.sampled_from(GRAPHS))
def test_every_allowed_profile_ends_in_a_verdict(shape, setup, parameters, graph):
    road, simulator = road_of(shape, setup.lane_width_m), BuiltinSimulator(Profile(parameters, graph=graph))
    assume(road)

    assert judge(road, setup, simulator.drive(road, setup)).outcome in ("pass", "fail")
    assert 0 < simulator.risk(road, setup) < 1


@pytest.mark.parametrize("lane_width_m", [2, 4, 10])
@pytest.mark.parametrize("length_m", [20.5, 23, 31])
def test_the_shortest_roads_are_driven(length_m, lane_width_m):
    road = validate([(30, 30), (30 + length_m, 30)], 200, lane_width_m).road
    setup = Setup(lane_width_m=lane_width_m)

    assert judge(road, setup, SIMULATOR.drive(road, setup)).outcome == "pass"


def test_a_spiral_that_fills_the_largest_map_is_driven_to_its_end():
    angles = np.linspace(0, 24 * np.pi, 500)
    points = 500 + (480 - 5.5 * angles)[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    road, setup = validate(points, 1000).road, Setup(map_size=1000, oob_tolerance=1)

    assert road.length_m > 20_000
    assert judge(road, setup, SIMULATOR.drive(road, setup)).outcome == "pass"


def test_risk_follows_the_verdict_without_ties():
    risks = np.array([SIMULATOR.risk(road, Setup(oob_tolerance=0.5)) for road in ROADS])
    failed = np.array([bool(one.obe) for one in verdicts(Setup(oob_tolerance=0.5))])

    assert len(set(risks)) == len(risks)
    assert 5 < failed.sum() < 55
    assert np.mean((risks > 0.5) == failed) > 0.85


def test_moving_a_road_leaves_its_risk():
    for road in ROADS[:20]:
        moved = Road.from_points(road.points + np.array([301, 77.5]))

        assert SIMULATOR.risk(moved, Setup()) == pytest.approx(SIMULATOR.risk(road, Setup()), abs=1e-6)


@given(st.integers(0, 59), st.floats(0, 2 * np.pi), st.floats(-500, 500))
def test_risk_for_any_heading_depends_on_the_shape_alone(number, angle, shift):
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    risks = [
        SIMULATOR.risk(Road.from_points(points), Setup(), any_heading=True)
        for points in (ROADS[number].points, ROADS[number].points @ turn + shift)
    ]

    assert risks[0] == pytest.approx(risks[1], abs=1e-6)


def test_a_subclass_need_not_call_init_and_may_name_its_version():
    class Counting(farm.BuiltinSimulator):
        def __init__(self):
            self.drives = 0
            self.version = "mine-2"

        def drive(self, road, setup):
            self.drives += 1
            return super().drive(road, setup)

    simulator = Counting()

    assert len(simulator.drive(ROADS[0], Setup())) == len(SIMULATOR.drive(ROADS[0], Setup()))
    assert simulator.risk(ROADS[0], Setup()) == SIMULATOR.risk(ROADS[0], Setup())
    assert (simulator.drives, simulator.version) == (1, "mine-2")


@pytest.mark.parametrize(("lane_width_m", "limit_kmh"), [(2, 5), (10, 70)])
def test_tight_bends_are_driven_to_the_goal_at_any_heading(lane_width_m, limit_kmh):
    setup = Setup(lane_width_m=lane_width_m, speed_limit_kmh=limit_kmh, oob_tolerance=1)
    for heading in np.arange(0, 6.3, 0.05):
        road = road_of([0.062] * 14, lane_width_m, step_m=4.5, heading=heading)

        assert judge(road, setup, SIMULATOR.drive(road, setup)).outcome == "pass"
