import math

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from shapely import affinity

from farm import Participant
from farm.driving.oracle.contact import FAR_TTC_S, first_contact
from farm.driving.scenario.families import obstacle
from tests.support.scenarios import BLIND, drive, motorway

HALVES = np.array([[2.15, 0.95], [0.15, 0.25]])
POSES = st.tuples(*[st.integers(-60, 60).map(lambda tenths: tenths / 10)] * 3)


def shape(pose, half):
    turned = affinity.rotate(shapely.box(*-half, *half), pose[2], use_radians=True)
    return affinity.translate(turned, *pose[:2])


def contact(cars, others, dt=0.1):
    others = np.array([[[*pose, 0.0]] for pose in others], float)
    return first_contact(dt * np.arange(len(cars)), np.array(cars, float), others, HALVES)


@given(POSES, POSES)
def test_gap_is_the_distance_between_the_boxes(car, other):
    assert contact([car], [other])[1] == pytest.approx(
        shape(car, HALVES[0]).distance(shape(other, HALVES[1])), abs=1e-9
    )


@pytest.mark.parametrize(("aside_m", "touches"), [(1.19, True), (1.21, False)])
def test_contact_between_two_observations_counts(aside_m, touches):
    step_m = 130 / 3.6 * 0.25

    count, gap_m, _, impact_kmh = contact(
        [(0, 0, 0), (step_m, 0, 0)], [(step_m / 2, aside_m, 0)] * 2, dt=0.25
    )

    assert (count, round(gap_m, 2), round(impact_kmh)) == ((2, 0, 130) if touches else (0, 0.01, 0))


def test_time_to_collision_needs_a_collision_course():
    cars = [(0, 0, 0), (1, 0, 0)]

    assert contact(cars, [(23.3, 0, 0)] * 2)[2] == pytest.approx(2.0)
    assert contact(cars, [(23.3, 2, 0)] * 2)[2] == FAR_TTC_S
    assert contact(cars, [(23.3, -3.3, math.pi / 2), (23.3, -3.2, math.pi / 2)])[2] == pytest.approx(2.1)


def test_collision_is_avoidable_if_the_careful_driver_gets_through():
    far, near = (drive(obstacle(gap_m=gap_m), BLIND)[0] for gap_m in (60, 20))

    assert (far.failure, far.avoidable, far.obe, far.min_gap_m) == ("collision", True, None, 0)
    assert (near.failure, near.avoidable) == ("collision", False)
    assert far.impact_kmh == pytest.approx(60, abs=1.5)


def test_waiting_behind_an_obstacle_is_not_stuck_but_standing_on_a_free_road_is(write):
    brakes = f"{write({'brakes.py': 'def act(state): return 0, 0, 1'})}/brakes.py:act"
    blocked, free = (
        drive(motorway(Participant(name="it", lane=lane, along_m=120), duration_s=30), brakes)[0]
        for lane in (2, -2)
    )

    assert (blocked.outcome, blocked.duration_s, blocked.impact_kmh) == ("pass", 30, 0)
    assert free.failure == "stuck"
