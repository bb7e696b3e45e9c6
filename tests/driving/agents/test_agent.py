"""The contract between the farm and a user's driving agent, whichever simulator drives."""

import sys
import textwrap

import numpy as np
import pytest

from farm import Policy, simulate
from farm.core.errors import InputError, SimulatorFault
from farm.driving.agents.agent import Agent, camera_of, close_processes
from farm.driving.agents.interface import Camera
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.setup import Setup

ROAD = Road.from_points([(20, 20), (20, 80)])


@pytest.fixture
def agent_from(tmp_path):
    def write(source):
        path = tmp_path / f"agent_{tmp_path.name}.py"
        path.write_text("from farm import Camera, Controls\n" + textwrap.dedent(source))
        return Setup(agent=f"{path}:agent")

    return write


COUNTER = """
class Counter:
    def __init__(self):
        self.seen = []

    def act(self, state):
        self.seen.append(state.t)
        return Controls(throttle=len(self.seen) / 10)
"""


@pytest.mark.parametrize("exported", ["Counter", "Counter()"])
def test_class_or_object_starts_each_test_afresh(agent_from, exported):
    setup = agent_from(f"{COUNTER}\nagent = {exported}")

    for _ in range(2):
        agent = Agent(ROAD, setup)
        assert [agent.act(t, 0, 0, 0, 0).throttle for t in (0, 1)] == [0.1, 0.2]


def test_function_sees_the_car_road_and_setup_and_its_answer_is_clipped(agent_from):
    setup = agent_from("def agent(s): return -s.road.length_m, s.speed_mps / s.setup.map_size, -s.x")

    assert Agent(ROAD, setup).act(0, 5, 0, 0, 50) == (-1, 0.25, 0)


@pytest.mark.parametrize(
    "answer", ["None", "0.5", "(float('nan'), 0, 0)", "(1, 2, 3, 4)", "{'gas': 1}", "()", "'123'"]
)
def test_answer_that_is_no_controls_is_refused(agent_from, answer):
    with pytest.raises(InputError, match=r"returned .* Return three numbers"):
        Agent(ROAD, agent_from(f"def agent(state): return {answer}")).act(0, 0, 0, 0, 0)


def test_exception_names_the_agents_line(agent_from):
    with pytest.raises(InputError, match=r"ZeroDivisionError at .*agent_.*\.py, line 2"):
        Agent(ROAD, agent_from("def agent(state): return 1 / state.t")).act(0, 0, 0, 0, 0)


def test_object_that_cannot_act_is_refused(agent_from):
    with pytest.raises(InputError, match=r"needs a method act\(state\)"):
        Agent(ROAD, agent_from("agent = 3"))


@pytest.mark.parametrize(
    ("asked", "camera"), [("True", Camera()), ("Camera(width=64)", Camera(width=64)), ("None", None)]
)
def test_camera_is_what_the_agent_asks_for(agent_from, asked, camera):
    assert camera_of(agent_from(f"class agent:\n    camera, act = {asked}, print")) == camera


@pytest.mark.parametrize("asked", ["(320, 160)", "Camera(width=0)", "Camera(height=1.5)"])
def test_impossible_camera_is_refused(agent_from, asked):
    with pytest.raises(InputError, match="amera"):
        camera_of(agent_from(f"class agent:\n    camera, act = {asked}, print"))


@pytest.mark.parametrize(
    "source",
    [
        "def agent(state, push): return 0, push, 0",
        "class agent:\n    def __init__(self, push): self.act = lambda state: (0, push, 0)",
    ],
)
def test_params_are_a_class_or_a_functions_keywords(agent_from, source):
    setup = Setup(agent={"kind": agent_from(source).agent, "params": {"push": 0.25}})

    assert Agent(ROAD, setup).act(0, 0, 0, 0, 0).throttle == 0.25


def test_agent_in_its_own_python_sees_the_same_and_outlives_a_crash(agent_from):
    source = """
    import os, sys
    class agent:
        camera = Camera(width=4, height=2)
        def act(self, s):
            assert "numba" not in sys.modules
            if s.t: os._exit(7)
            return s.road.lane_centre[0, 0] / 100, s.frame.mean() / 10, s.setup.speed_limit_mps / 100
    """
    setup = Setup(agent={"kind": agent_from(source).agent, "python": sys.executable}, speed_limit_kmh=36)
    frame = np.full((2, 4, 3), 5, np.uint8)
    try:
        with pytest.raises(SimulatorFault, match="exited with code 7"):
            Agent(ROAD, setup).act(1, 0, 0, 0, 0, frame)
        agent = Agent(ROAD, setup)
        assert agent.camera == Camera(width=4, height=2)
        assert agent.act(0, 0, 0, 0, 0, frame) == pytest.approx((0.22, 0.5, 0.1))
    finally:
        close_processes()


def test_object_of_a_policys_subclass_keeps_its_methods():
    class Logging(Policy):
        def __init__(self):
            super().__init__(self.roll)

        def roll(self, seen):
            return 0, 0.5 if self.passed_m < 5 else -1

        def act(self, state):
            state.log(passed=self.passed_m)
            return super().act(state)

    first, second = simulate([ROAD, ROAD], Logging())

    assert first == second and first.failure == "stuck" and 5 < np.nanmax(first.trace.signals["passed"]) < 20
