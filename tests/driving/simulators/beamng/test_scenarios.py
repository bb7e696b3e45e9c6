"""Scenarios: lanes, vehicles and props as the stand-in gets them from each release's beamngpy."""

import math

import numpy as np
import pytest

from farm import InputError, Participant, Setup, Start
from farm.core.errors import SimulatorFault
from farm.driving.before_start import check_campaign
from farm.driving.campaign.loading import load_campaign
from farm.driving.scenario.families import FAMILIES, bend, cut_in, obstacle, pedestrian
from tests.driving.simulators.agents import driven_by
from tests.driving.simulators.beamng.stand_in.car import RIDE_HEIGHT_M, Parked
from tests.driving.simulators.beamng.stand_in.world import json_objects
from tests.support.scenarios import BLIND, drive

CROWDED = pedestrian(ego_kmh=30, gap_m=30).replacing(duration_s=3)
CROWDED = CROWDED.replacing(
    others=(
        Participant(name="a/b", lane=2, along_m=40, speed_kmh=30),
        Participant(name="lorry", kind="truck", lane=-1, along_m=90, speed_kmh=50),
        Participant(name="bus", kind="bus", lane=1, along_m=-30, speed_kmh=20),
        Participant(name="crate", kind="obstacle", lane=-2, along_m=50),
        *CROWDED.others,
    )
)


def campaign(home, **setup):
    return load_campaign({"simulator": home.options(), "tools": {"s": "sobol"}, "setups": {"mine": setup}})


def test_each_release_gets_lanes_vehicles_and_props_or_is_refused(install, runner, release):
    home = install(release=release)
    if release == "0.26":
        with pytest.raises(InputError, match=r"setups\.mine.*0\.26 can't drive scenarios"):
            check_campaign(campaign(home, scenario="cut-in"))
        with pytest.raises(InputError, match="can't drive scenarios"):
            runner(home.spec()).prepare(CROWDED, Setup())
        check_campaign(campaign(home, scenario="bend"))
        assert not home.journals()
        return
    finding, trace = drive(CROWDED, "idm", runner(home.spec()))

    assert (finding.outcome, trace.speed_mps[0]) == ("pass", pytest.approx(30 / 3.6, abs=0.5))
    objects = json_objects(home.requests("CreateScenario")[0]["prefab"])
    lanes = [one["nodes"] for one in objects if one["class"] == "DecalRoad"]
    assert [lane[0][1:] for lane in lanes] == [pytest.approx([y, 0, 3.5]) for y in (-5.25, 5.25, 1.75, -1.75)]
    models = {one["name"]: one["jBeam"] for one in objects if one["class"] == "BeamNGVehicle"}
    assert sorted(models.values()) == ["citybus", "covet", "etk800", "us_semi"]
    assert [(cube["size"], cube["pos"][2] < -10) for cube in home.requests("CreateCube")] == [
        ([1, 1, 1], True),
        ([0.3, 0.5, 1.8], True),
    ]

    # The last move of each is for the last observation. The end that faces the car is the box's.
    last = {move["vehicle"]: move for move in home.requests("Teleport")}
    for number, (length_m, heading, end) in enumerate([(4.3, 0, min), (12, math.pi, min), (12, 0, max)]):
        move, (x, *_) = last[f"road_user_{number}"], trace.others[-1, number]
        corners = np.array(Parked(models[move["vehicle"]], move["pos"], heading).corners())
        assert end(corners[:, 0]) == pytest.approx(end(x - length_m / 2, x + length_m / 2), abs=0.02)
        assert (move["reset"], move["pos"][2]) == (False, pytest.approx(RIDE_HEIGHT_M))
    crate, *walk = home.requests("TeleportScenarioObject")
    assert crate["pos"] == pytest.approx([50, 5.25, 0.5])
    assert {move["id"] for move in walk} == {"road_user_4"}
    assert walk[-1]["pos"] == pytest.approx([*trace.others[-1, 4, :2], 0.9], abs=0.02)


def test_it_drives_every_family_and_judges_a_collision(install, runner):
    bench = runner(install().spec())
    for name, family in FAMILIES.items():
        scenario = bend(40) if name == "bend" else family.build(ego_kmh=45).replacing(duration_s=9)
        assert drive(scenario, "careful-driver", bench)[0].outcome == "pass", name

    hit, _ = drive(obstacle(ego_kmh=30, gap_m=30), BLIND, bench)

    assert (hit.failure, hit.avoidable, hit.impact_kmh) == ("collision", True, pytest.approx(30, abs=2))


def test_car_that_waits_does_not_reverse(install, runner):
    waiting = obstacle().replacing(car=Start(lane=2, takes_over_s=1), duration_s=2)

    _, trace = drive(waiting, "idm", runner(install(reverses=True).spec()))

    assert np.diff(trace.x).min() >= 0


def test_camera_has_its_time_to_warm_up_after_a_run_up(install, runner):
    bench = runner(install(blind=True).spec())
    road, setup = bench.prepare(cut_in(30, 30).replacing(duration_s=1), driven_by("Watcher"))

    assert bench.test(road, setup).outcome == "pass"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"teleport_turn_rad": math.pi}, "180 degrees from the pose that was sent"),
        ({"lacks_model": "us_semi"}, "Check that the vehicle 'us_semi' exists"),
    ],
)
def test_road_user_that_is_not_where_it_should_be_is_a_fault(install, runner, settings, message):
    with pytest.raises(SimulatorFault, match=message):
        drive(CROWDED, "idm", runner(install(**settings).spec()))


@pytest.mark.parametrize("condition", ["light", "visibility_m", "worn_markings", "friction"])
def test_conditions_are_refused_before_the_start(install, condition):
    home, values = install(), [20, 50] if condition == "visibility_m" else [0.3, 1]

    with pytest.raises(InputError, match=f"can't honour {condition}"):
        check_campaign(campaign(home, scenario="cut-in", parameters={condition: values}))
    assert not home.journals()
