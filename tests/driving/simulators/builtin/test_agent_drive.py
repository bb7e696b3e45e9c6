import pytest

from farm.core.errors import InputError
from farm.driving.oracle.judge import OUT_OF_LANE, PASSED, STUCK, judge
from farm.driving.setup import Setup
from farm.driving.simulators.builtin.simulator import BuiltinSimulator
from tests.driving.simulators.builtin.roads import road_of

AGENTS = """
import math
import numpy as np

def follower(state):
    lane = state.road.lane_centre
    nearest = np.hypot(*(lane - (state.x, state.y)).T).argmin()
    x, y = lane[min(nearest + 6, len(lane) - 1)]
    left = math.remainder(math.atan2(y - state.y, x - state.x) - state.heading_rad, math.tau)
    return -1.5 * left, 0.3 * (8 - state.speed_mps), 0

def idle(state):
    return 0, 0, 0

def circling(state):
    return 1, 0.3, 0

class Seeing:
    camera = True

    def act(self, state):
        return 0, 0, 0
"""


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    file = tmp_path_factory.mktemp("agents") / "wheel_agents.py"
    file.write_text(AGENTS)
    road = road_of([0, 0, 0.04, 0.04, 0.04, 0, -0.04, -0.04, 0, 0])

    def run(name, **options):
        setup = Setup(agent=f"{file}:{name}", **options)
        return judge(road, setup, BuiltinSimulator().drive(road, setup))

    return run


def test_an_agent_that_follows_the_lane_passes_at_its_own_speed(drive):
    verdict = drive("follower")

    assert verdict.reason == PASSED
    assert 7 < verdict.trace.speed_mps.max() < 8


def test_an_agent_that_does_nothing_is_stuck(drive):
    assert drive("idle").reason == STUCK


def test_positive_steering_turns_right(drive):
    verdict = drive("circling")

    assert verdict.reason == OUT_OF_LANE
    assert verdict.trace.heading_rad[-1] < verdict.trace.heading_rad[0]
    assert verdict.trace.steering[-1] < -400


def test_an_agent_that_circles_for_ever_is_stopped(drive):
    assert drive("circling", oob_tolerance=1).reason == STUCK


def test_a_camera_agent_is_refused(drive):
    with pytest.raises(InputError, match="needs a camera"):
        drive("Seeing")
