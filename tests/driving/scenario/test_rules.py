import pytest

from farm import LaneChange, Participant, Setup, SpeedChange, Start, Trajectory, When
from farm.driving.scenario.families import FAMILIES
from farm.driving.scenario.rules import broken_rule
from tests.support.scenarios import motorway


def other(*manoeuvres, **more):
    return Participant(
        **{"name": "it", "lane": 2, "along_m": 50, "speed_kmh": 30} | more, manoeuvres=manoeuvres
    )


@pytest.mark.parametrize(
    ("scenario", "rule"),
    [
        (motorway(other(along_m=4)), "Overlap at the start: the car and it"),
        (motorway(other(), other(name="bus", kind="bus", along_m=57)), "Overlap at the start: it and bus"),
        (motorway(other(lane=1, along_m=0, heading_deg=90, length_m=6)), "Overlap at the start"),
        (motorway(other(SpeedChange(to_kmh=0, rate_mps2=30))), "Impossible acceleration: it at 30"),
        (motorway(other(SpeedChange(to_kmh=0))), "Impossible acceleration"),
        (motorway(other(LaneChange(lane=1, duration_s=0.1))), "Impossible sideways speed: it at 35"),
        (motorway(other(kind="pedestrian", speed_kmh=80)), "Impossible speed: it at 80"),
        (motorway(other(kind="obstacle")), "Impossible speed"),
        (motorway(other(Trajectory(points=((0, 50, 0), (0.1, 90, 0))))), "Impossible speed"),
        (motorway(kmh=-1), "Impossible speed: the car"),
        (motorway(other(lane=3)), "Off the road: there is no lane 3"),
        (motorway(car=Start(lane=3)), "Off the road: the car"),
        (motorway(car=Start(along_m=1999)), "Off the road: the car"),
        (motorway(other(), other(along_m=90)), "Name used twice: it"),
        (motorway(other(SpeedChange(to_kmh=0, rate_mps2=1, when=When(after="x")))), "Unknown name: x"),
        (motorway(conditions={"rain": 1}), "Unknown conditions"),
        (motorway(conditions={"friction": 9}), "Unknown conditions"),
        (motorway(road=((0, 0), (30_000, 0))), "longer than 20 km"),
        (motorway(road=((0, 0), (20, 0), (24, 6), (20, 12), (0, 12))), "too sharp"),
    ],
)
def test_invalid_scenario_names_its_rule(scenario, rule):
    assert rule in broken_rule(scenario, Setup())


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_family_is_valid_by_default_and_at_the_ends_of_its_ranges(family):
    ends = [{name: span[end] for name, span in family.ranges.items()} for end in (0, 1)]

    assert [broken_rule(family.build(**values), Setup()) for values in ({}, *ends)] == [""] * 3
