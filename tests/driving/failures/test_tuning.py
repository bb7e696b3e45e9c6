"""`farm.simulate`, an agent's own signals, and the Gymnasium environment."""

import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import farm
from farm.driving.agents.pure_pursuit import PurePursuit
from farm.driving.failures.compare.qualities import changes, limits_from_flags
from farm.driving.oracle.records import Finding
from farm.driving.simulators.batch import drive_all
from tests.support.scenarios import RUNNER

BEND = [(10, 10), (60, 20), (100, 60), (110, 120)]
STRAIGHT = [(10, 10), (10, 90)]
TALKER = """
def agent(state):
    state.log(gap=state.t * 2, **({"late": 1} if state.t > 1 else {}))
    print("at", round(state.t, 2))
    return 0, 0.5, 0
"""


def keep_the_lane(observation):
    return -1.5 * observation[5], 8 * (0.35 - observation[0])


def test_simulate_takes_tests_of_any_form_and_agents_as_objects(write):
    file = write({"roads.json": str([list(map(list, STRAIGHT))])}) / "roads.json"
    results = farm.simulate([BEND, [(0, 0)], file], agent=PurePursuit(), speed_limit_kmh=30)

    assert [(one.index, one.outcome) for one in results] == [(1, "pass"), (2, "invalid"), (3, "pass")]
    assert farm.simulate(BEND, agent="pure-pursuit", speed_limit_kmh=30) == results[:1]
    slow = farm.simulate(np.array(BEND), agent={"kind": PurePursuit, "params": {"speed_kmh": 15}})[0]
    assert slow.trace.speed_mps.max() == pytest.approx(15 / 3.6, abs=0.5)
    (crash,) = farm.simulate({"gap_m": 50}, agent=lambda state: (0, 0, 0), scenario="obstacle")
    assert (crash.failure, crash.avoidable, crash.gap_m) == ("collision", True, 50)


def test_an_agents_own_error_reaches_the_debugger():
    with pytest.raises(ZeroDivisionError) as caught:
        farm.simulate(BEND, agent=lambda state: 1 / 0)

    assert caught.traceback[-1].name == "<lambda>"


@pytest.mark.parametrize("python", [None, sys.executable])
def test_signals_go_with_the_trace_and_output_with_the_finding(write, python):
    setup = farm.Setup(agent={"kind": f"{write({'talker.py': TALKER})}/talker.py:agent", "python": python})
    (finding,), fault = drive_all(RUNNER, [(np.array(STRAIGHT, float).tobytes(), setup)])
    trace = farm.Result(finding).trace

    assert fault is None and finding.printed[:2] == ("at 0.0", "at 0.08")
    assert trace.signals["gap"][:-1] == pytest.approx(2 * trace.t[:-1])
    assert (np.isnan(trace.signals["late"]) == (trace.t <= 1))[:-1].all()


@pytest.mark.parametrize("signals", [{"a": "text"}, {"a" * 41: 1}, dict.fromkeys("abcdefghijklmnopq", 1)])
def test_signals_past_the_limits_are_refused(signals):
    with pytest.raises(farm.InputError, match=r"state.log takes numbers|may log 16 signals"):
        farm.simulate(BEND, agent=lambda state: state.log(**signals) or (0, 0, 0))


@pytest.mark.parametrize(
    "given",
    [{"tests": [BEND, STRAIGHT]}, {"scenario": "cut-in"}, {"tests": BEND, "camera": farm.Camera(32, 16)}],
)
def test_the_environment_passes_gymnasiums_check(given):
    with gymnasium.make("farm:Drive-v0", **given) as environment:
        check_env(environment.unwrapped)


def test_a_policy_drives_on_the_farm_as_it_did_in_the_environment():
    results, draws = [], []
    with gymnasium.make("farm:Drive-v0", tests=[BEND, [(0, 0)], STRAIGHT]) as environment:
        for _ in range(2):
            (observation, info), total = environment.reset(), 0.0
            while "result" not in info:
                draws.append(np.random.random())
                observation, reward, _, _, info = environment.step(keep_the_lane(observation))
                total += reward
            results.append(info["result"])

    assert results == farm.simulate([BEND, STRAIGHT], agent=farm.Policy(keep_the_lane))
    assert results[0].outcome == "pass" and total == pytest.approx(7, abs=0.5)
    assert len(set(draws)) == len(draws)


def test_the_environment_is_found_also_where_the_farm_was_imported_first():
    code = "import farm, gymnasium; print(gymnasium.spec('Drive-v0').id)"

    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "Drive-v0\n"


def test_an_agent_that_crawls_or_weaves_is_clearly_worse_in_that():
    class Weaver(PurePursuit):
        def act(self, state):
            controls = super().act(state)
            return controls._replace(steering=controls.steering + 0.1 * np.sin(4 * state.t))

    def drives(agent):
        results = farm.simulate([STRAIGHT, BEND], agent=agent, speed_limit_kmh=30)
        return [Finding(*result._fields) for result in results]

    def worse(agent):
        found = changes(list(zip(drives(PurePursuit), drives(agent), strict=True)))
        return {name for name, change in found.items() if change.is_clearly_worse}

    assert worse(PurePursuit(speed_kmh=5)) == {"progress"} and worse(PurePursuit) == set()
    assert "jerk" in worse(Weaver) and "progress" not in worse(Weaver)
    assert limits_from_flags(["Lane-Offset=12.5 %"]) == {"lane_offset": 0.125}


def test_an_invalid_test_keeps_its_parameters():
    tests = [{"gap_m": -3}, {"gap_m": 12, "no_such_parameter": 1}]

    results = farm.simulate(tests, agent="idm", scenario="obstacle", parameters={"gap_m": [-5, 50]})

    assert [(result.outcome, result.gap_m) for result in results] == [("invalid", -3), ("invalid", 12)]
