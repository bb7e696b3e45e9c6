"""What reaches the simulator, and what comes back, when nothing goes wrong."""

import math
from contextlib import closing

import numpy as np
import pytest
import shapely

from farm.core.errors import InputError, SimulatorFault
from farm.driving.generators.dry_run.rehearsal import rehearse
from farm.driving.oracle.trace import COLUMNS, unpack
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.base import Slot
from farm.driving.simulators.beamng.simulator import BeamngSimulator
from tests.driving.simulators.beamng.roads import GENTLE, SHARP, SHORT, bend, drive_directly, short
from tests.driving.simulators.beamng.stand_in.car import LEFT_M, RIDE_HEIGHT_M, RIGHT_M
from tests.driving.simulators.beamng.stand_in.world import json_objects

SETUP = Setup()


def objects_in(request):
    return {item["class"]: item for item in json_objects(request["prefab"])}


def test_verdicts_are_those_of_the_same_car_driven_directly(install, runner, release):
    bench = runner(install(release=release).spec())
    outcomes = set()
    for radius_m in (18, 35, 53, 54, 70):
        road = Road.from_points(bend(radius_m))
        found, expected = bench.test(road, SETUP), drive_directly(road, SETUP)
        assert (found.outcome, found.reason) == (expected.outcome, expected.reason)
        assert found.max_oob == pytest.approx(expected.max_oob)
        assert found.duration_s == pytest.approx(expected.duration_s)
        assert found.simulator_version.startswith(f"BeamNG.tech {release}.4.0 (beamngpy")
        outcomes.add(found.outcome)
    assert outcomes == {"pass", "fail"}


def test_trace_has_every_field_and_the_simulators_own_box(install, runner):
    found = runner(install(timer_start_s=0.4).spec(), Slot(node="gpu-7")).test(GENTLE, SETUP)
    trace = unpack(found.trace)

    assert set(trace.columns()) == set(COLUMNS) - {"others"}
    assert trace.t[0] == 0
    assert np.diff(trace.t) == pytest.approx(1 / 12, abs=1e-5)
    assert trace.z[-1] == pytest.approx(RIDE_HEIGHT_M, abs=0.01)
    assert trace.steering[-5] < 0 < trace.steering_input[-5]  # It turns right.
    left_x, right_x = trace.x[0] - LEFT_M, trace.x[0] + RIGHT_M
    assert trace.box[0, :, 0] == pytest.approx([left_x, right_x, right_x, left_x], abs=0.01)
    assert trace.box[0, 0, 1] < trace.y[0] < trace.box[0, 3, 1]
    assert found.node == "gpu-7"
    assert found.simulator_version.startswith("BeamNG.tech 0.39.4.0 (beamngpy 1.36")


def test_drive_stops_at_the_first_obe(install):
    with closing(BeamngSimulator(install().spec())) as simulator:
        trace = simulator.drive(SHARP, SETUP)

    expected = drive_directly(SHARP, SETUP)
    assert expected.obe
    assert len(trace) == len(unpack(expected.trace))


def test_tolerances_either_side_of_an_excursion_get_opposite_verdicts(install, runner):
    """tool-competition-av#43"""
    exit_straight = [(74.0 + 15 * i, 134.0) for i in range(1, 5)]
    bench, road = runner(install().spec()), Road.from_points(bend(54) + exit_straight)
    share = bench.test(road, Setup(oob_tolerance=1)).max_oob
    assert 0.1 < share < 0.95

    assert bench.test(road, Setup(oob_tolerance=share + 1e-4)).outcome == "pass"
    assert bench.test(road, Setup(oob_tolerance=share - 1e-4)).outcome == "fail"


def test_speed_limit_arrives_in_metres_per_second(install, runner):
    """tool-competition-av#97"""
    home = install()
    bench = runner(home.spec())
    bench.test(SHORT, Setup(speed_limit_kmh=70, aggression=0.9))
    bench.test(SHORT, Setup(speed_limit_kmh=None))

    (limit,) = home.requests("V.SetAiSpeed")
    assert (round(limit["speed"], 2), limit["mode"]) == (19.44, "limit")
    assert [sent["aggression"] for sent in home.requests("V.SetAiAggression")] == [0.9, 0.7]


def test_car_starts_in_the_right_lane_facing_forward_in_eight_directions(install, runner):
    """sdc-scissor#63"""
    home = install()
    bench = runner(home.spec())
    for eighth in range(8):
        dx, dy = math.cos(eighth * math.pi / 4), math.sin(eighth * math.pi / 4)
        road = Road.from_points([(100, 100), (100 + 25 * dx, 100 + 25 * dy)])

        assert bench.test(road, SETUP).outcome == "pass"
        car = objects_in(home.requests("CreateScenario")[-1])["BeamNGVehicle"]
        lane = shapely.Polygon([*road.spine, *road.right_edge[::-1]])
        assert lane.buffer(-1.9).contains(shapely.Point(car["position"][:2]))
        assert (-car["rotationMatrix"][3], -car["rotationMatrix"][4]) == pytest.approx((dx, dy), abs=1e-3)
        assert car["spawnAutoplace"] == "false"


def test_misaligned_start_is_a_set_up_error(install, runner):
    """sdc-scissor#63"""
    with pytest.raises(SimulatorFault, match=r"set-up error: the car starts 0\.0 m and 90 degrees"):
        runner(install(spawn_turn_rad=math.pi / 2).spec()).test(SHORT, SETUP)


def test_road_above_the_ground_is_a_set_up_error(install, runner):
    with pytest.raises(SimulatorFault, match=r"fell through the road.*ground_z_m"):
        runner(install().spec(ground_z_m=30)).test(SHORT, SETUP)


def test_road_is_as_wide_as_the_setups_lanes(install, runner):
    home, road = install(), Road.from_points(short(), lane_width_m=5)
    runner(home.spec()).test(road, Setup(lane_width_m=5))

    nodes = objects_in(home.requests("CreateScenario")[0])["DecalRoad"]["nodes"]
    assert nodes == [[x, y, 0, 10] for x, y in road.spine.tolist()]


def test_trace_is_the_same_whichever_test_precedes_it(install, runner):
    """BeamNGpy#202"""
    home = install()
    bench = runner(home.spec())
    first = bench.test(GENTLE, SETUP).trace
    bench.test(SHARP, Setup(speed_limit_kmh=100))

    assert bench.test(GENTLE, SETUP).trace == first
    assert len(home.journals()) == 1
    assert len({made["name"] for made in home.requests("CreateScenario")}) == 3
    assert not list(home.users.rglob("*.json"))


def test_default_level_is_stock_and_names_go_out_in_lower_case(install, runner):
    """BeamNGpy#303. The stand-in loads a scenario only from the path that it returned."""
    home = install()
    for options in ({}, {"level": "SmallGrid", "vehicle": "ETK800"}):
        assert runner(home.spec(**options)).test(SHORT, SETUP).outcome == "pass"

    made = home.requests("CreateScenario")
    assert [request["level"] for request in made] == ["tech_ground", "smallgrid"]
    assert all(request["name"].islower() for request in made)


def test_tig_is_copied_without_the_old_pipelines_last_road(install, runner, tmp_path):
    stale = tmp_path / "tig/main/MissionGroup/generated/items.level.json"
    stale.parent.mkdir(parents=True)
    stale.write_text('{"class": "DecalRoad"}')
    (tmp_path / "tig/info.json").write_text("{}")
    (tmp_path / "tig").chmod(0o555)
    home = install()

    found = runner(home.spec(level="tig", level_dir=str(tmp_path / "tig"))).test(GENTLE, SETUP)

    assert found.outcome == "pass"
    surface = objects_in(home.requests("CreateScenario")[0])["DecalRoad"]
    assert (surface["material"], surface["nodes"][0][2]) == ("tig_road_rubber_sticky", -28)
    assert {copy.read_text() for copy in home.users.rglob(stale.name)} == {""}
    assert stale.read_text()
    assert all(folder.stat().st_mode & 0o200 for folder in home.users.rglob("tig"))


def test_missing_level_and_vehicle_are_named(install, runner):
    with pytest.raises(InputError, match=r"no level 'tig'.*level_dir"):
        runner(install().spec(level="tig")).test(SHORT, SETUP)
    with pytest.raises(SimulatorFault, match="vehicle 'etk8000'"):
        runner(install().spec(vehicle="etk8000")).test(SHORT, SETUP)


def test_step_rate_is_set_after_every_launch_and_recorded(install, runner):
    """tool-competition-av#118"""
    home = install()
    bench = runner(home.spec(steps_per_second=120, recycle_after=1))
    findings = [bench.test(SHORT, SETUP) for _ in range(2)]

    rates = [[sent["fps"] for sent in journal if sent["type"] == "FPSLimit"] for journal in home.journals()]
    assert rates == [[120], [120]]
    assert np.diff(unpack(findings[1].trace).t) == pytest.approx(1 / 12, abs=1e-5)
    assert "120 steps/s" in findings[1].simulator_version


@pytest.mark.parametrize(("scale", "measured"), [(3, "0.250"), (0.5, "0.042"), (0, "0.000"), (30, "2.500")])
def test_timer_that_advances_differently_is_reported(install, runner, scale, measured):
    """tool-competition-av#118"""
    with pytest.raises(SimulatorFault, match=f"timer mismatch: 5 steps took {measured} .* not 0.083"):
        runner(install(timer_scale=scale).spec()).test(GENTLE, SETUP)


def test_timer_tolerance_accepts_a_known_mismatch(install, runner):
    assert runner(install(timer_scale=2).spec(timer_tolerance=1.5)).test(GENTLE, SETUP).outcome == "pass"


def test_speed_factor_is_sent_and_recorded_with_both_times(install, runner, release):
    """BeamNGpy#141"""
    home = install(step_delay_s=0.002, release=release)
    found = runner(home.spec(speed_factor=2, sample_interval_s=0.2)).test(SHORT, SETUP)
    trace = unpack(found.trace)

    assert home.requests("RemoveFPSLimit") and not home.requests("FPSLimit")  # It would cap the speed.
    assert np.diff(trace.t) == pytest.approx(0.2, abs=1e-5)
    assert "speed factor 2" in found.simulator_version
    assert found.duration_s == pytest.approx(trace.t[-1])
    assert found.simulation_s > 0.002 * (len(trace) - 1)


def test_too_sharp_a_road_never_reaches_the_simulator(install):
    """tool-competition-av#22"""
    home = install()

    (record,) = rehearse(lambda run: run.execute(bend(8)), SETUP, 1, home.spec())

    assert (record.finding.outcome, record.finding.reason) == ("invalid", "The road is too sharp")
    assert not home.requests("CreateScenario")


def test_slow_and_fast_instances_run_the_same_tests(install):
    """tool-competition-av#92"""

    def search(run):
        length_m = 25.0
        while True:
            length_m = 21 + run.execute([(20, 20), (20, 20 + length_m)]).duration_s + 9 * run.rng.random()

    def tests_on(home):
        records = rehearse(search, Setup(budget="2m"), 7, home.spec())
        return [(record.road_points, record.charged_s, record.finding.trace) for record in records]

    fast = tests_on(install())
    assert len(fast) == 3
    assert tests_on(install(step_delay_s=0.004)) == fast


def test_a_release_that_is_silent_about_a_missing_level_gets_a_hint(install, runner):
    spec = install(release="0.26").spec(level="gone", level_dir=None, load_timeout=3)

    with pytest.raises(SimulatorFault, match="Check that it has 'gone'"):
        runner(spec).test(SHORT, SETUP)
