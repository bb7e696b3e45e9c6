"""Scenarios on each kind of simulator, and for an agent in each kind of process."""

import sys
from contextlib import closing

import numpy as np
import pytest

from farm import InputError, Setup
from farm.driving.scenario.families import FAMILIES, bend, cut_in, obstacle
from farm.driving.scenario.setup import SANDBOX
from farm.driving.simulators.registry import parse_simulator
from farm.driving.simulators.runner import SimulatorRunner
from tests.support.scenarios import BLIND, drive

# It starts at rest, and knows nothing of scenarios.
OWN_SIMULATOR = """
import math, farm

class Car:
    def __init__(self, road):
        (self.x, self.y, self.heading), self.speed, self.t = road.start_pose, 0.0, 0.0

    def observe(self):
        return {"t": self.t, "x": self.x, "y": self.y, "heading_rad": self.heading, "speed_mps": self.speed}

    def step(self, controls):
        self.speed = max(0.0, self.speed + 0.05 * (4 * controls.throttle - 9 * controls.brake))
        self.heading -= 0.05 * self.speed * 0.2 * controls.steering
        self.x += 0.05 * self.speed * math.cos(self.heading)
        self.y += 0.05 * self.speed * math.sin(self.heading)
        self.t += 0.05

class Steps:
    def drive(self, road, setup):
        return farm.drive_in_steps(Car(road), road, setup)

class Whole:
    def drive(self, road, setup):
        return farm.Trace([0], [0], [0], [0], [0])
"""
WATCHFUL = """
def act(state):
    (other,) = state.others
    assert (other.name, other.kind, other.length_m) == ("obstacle", "obstacle", 4.3)
    assert state.road.scenario is None
    return 0, 0, float(other.x - state.x < 30)
"""


def runner_of(simulator):
    return closing(SimulatorRunner(parse_simulator(simulator)))


def test_users_simulator_that_steps_drives_scenarios_after_a_run_up(write):
    with runner_of(f"{write({'own.py': OWN_SIMULATOR})}/own.py:Steps") as runner:
        passed, trace = drive(cut_in(), "careful-driver", runner)
        hit, _ = drive(obstacle(), BLIND, runner)

    assert (passed.outcome, hit.failure, hit.avoidable) == ("pass", "collision", True)
    assert trace.speed_mps[0] == pytest.approx(60 / 3.6, abs=0.2)
    assert trace.x[0] == pytest.approx(trace.t[0] * 60 / 3.6, abs=0.02)


def test_users_simulator_that_does_not_step_is_refused(write):
    with (
        runner_of(f"{write({'own.py': OWN_SIMULATOR})}/own.py:Whole") as runner,
        pytest.raises(InputError, match="can't drive scenarios"),
    ):
        drive(cut_in(), None, runner)


def test_metadrive_drives_every_family(metadrive):
    with runner_of(metadrive) as runner:
        for name, family in FAMILIES.items():
            finding, _ = drive(bend(40) if name == "bend" else family.build(), "careful-driver", runner)
            assert finding.outcome == "pass", name
        hit, trace = drive(obstacle(gap_m=25), "careful-driver", runner)
        slid, _ = drive(obstacle(gap_m=34), "idm", runner, friction=0.2)

    assert (hit.failure, slid.failure, trace.speed_mps[0]) == (
        "collision",
        "collision",
        pytest.approx(60 / 3.6, abs=0.01),
    )
    assert np.percentile(-np.diff(trace.speed_mps[13:]) * 10, 50) == pytest.approx(7.6, abs=0.8)


@pytest.mark.parametrize("python", [None, sys.executable, SANDBOX])
def test_agent_sees_the_others_in_any_process(write, request, python):
    if python == SANDBOX:
        request.getfixturevalue("program")("bwrap")
    agent = {"kind": f"{write({'watchful.py': WATCHFUL})}/watchful.py:act", "python": python}

    finding, _ = drive(obstacle(), agent)

    assert finding.outcome == "pass"
    assert 5 < finding.min_gap_m < 15


@pytest.mark.thorough
@pytest.mark.parametrize("conditions", [{"visibility_m": 3}, {"light": 0.01}])
def test_dave2_leaves_a_road_that_it_cannot_see_and_pure_pursuit_keeps_it(conditions):
    scenario = bend(50, 35)
    murky = scenario.replacing(conditions=scenario.conditions | conditions)

    assert [drive(scenario, "dave2")[0].outcome, drive(murky, BLIND)[0].outcome] == ["pass", "pass"]
    assert drive(murky, "dave2")[0].failure == "lane_departure"


def test_noise_without_an_agent_is_refused():
    with pytest.raises(InputError, match="what an agent senses"):
        parse_simulator("builtin").check_setup(Setup(noise_m=1))
