import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

from farm import Scenario, Setup
from farm.driving.oracle.judge import judge
from farm.driving.scenario.families import FAMILIES, cut_in, lead_brakes, obstacle
from farm.driving.scenario.layout import prepared
from farm.driving.simulators.builtin.agent_drive import AgentCar
from farm.driving.simulators.builtin.profile import load_profile
from farm.driving.simulators.stepping import drive_in_steps
from tests.support.scenarios import CURVED, RUNNER, drive, scenarios

AS_THE_JRC = Setup(agent={"kind": "careful-driver", "params": {"notices_after_m": 1.6}})
STEPS = {"gap_m": 1, "obstacle_gap_m": 5, "lateral_speed_mps": 0.1}


@pytest.mark.thorough
@pytest.mark.parametrize("family", ["cut-in", "cut-out"])
def test_careful_driver_agrees_with_the_jrc(shared_data, family):
    table = pd.read_csv(shared_data / "r157" / f"{family}.csv")
    theirs = table.pop("collision").astype(bool)
    drives = (prepared(FAMILIES[family].build(**row), AS_THE_JRC) for row in table.to_dict("records"))

    ours = pd.Series([judge(*test, RUNNER.drive(*test)).failure == "collision" for test in drives])

    assert (ours == theirs).mean() >= 0.98
    assert ours[theirs].mean() >= 0.9
    for row in table.index[ours != theirs]:
        steps = (
            (table - table.loc[row]).abs() / pd.Series(STEPS).reindex(table.columns, fill_value=0.01)
        ).sum(axis=1)
        assert theirs[steps < 1.5].nunique() == 2


def test_careful_driver_reacts_and_brakes_as_the_regulation_says():
    _, trace = drive(cut_in(other_kmh=10, gap_m=48, lateral_speed_mps=1.095), "careful-driver")
    braking = np.interp([0.8, 1.4, 2.05], trace.t[1:] - 1 / 24, -np.diff(trace.speed_mps) * 12)
    _, hard = drive(obstacle(gap_m=30), "careful-driver")

    assert braking == pytest.approx([0, 0.4, 0.4 + 12.65 * 0.3], abs=0.25)
    assert (-np.diff(hard.speed_mps) * 12).max() == pytest.approx(0.774 * 9.81, abs=0.15)


@pytest.mark.parametrize("kmh", [12, 60, 128])
@pytest.mark.parametrize("deceleration", [1, 4.9, 5.1, 0.95 * 9.81])
def test_careful_driver_never_hits_a_lead_car_two_seconds_ahead(kmh, deceleration):
    assert drive(lead_brakes(kmh, deceleration), "careful-driver")[0].outcome == "pass"


@pytest.mark.parametrize("agent", ["careful-driver", "idm"])
@pytest.mark.parametrize("family", FAMILIES)
def test_both_drivers_pass_each_family_as_it_comes(agent, family):
    finding, _ = drive(FAMILIES[family].build(**{"speed_limit_kmh": 50} if family == "bend" else {}), agent)

    assert finding.outcome == "pass"
    assert finding.max_oob < 0.03


@settings(max_examples=15)
@given(scenarios())
def test_compiled_drive_is_the_one_that_stepping_gives(scenario):
    road, setup = prepared(scenario.replacing(conditions={}), Setup())

    whole, stepped = (
        RUNNER.drive(road, setup),
        drive_in_steps(AgentCar(road, load_profile().parameters, setup), road, setup),
    )

    assert judge(road, setup, whole).reason == judge(road, setup, stepped).reason
    assert whole.others[: len(stepped)] == pytest.approx(stepped.others, abs=0.01)
    assert whole.x[: len(stepped)] == pytest.approx(stepped.x, abs=0.01)


@pytest.mark.parametrize("conditions", [{"delay_s": 2.5}, {"visibility_m": 10}, {"friction": 0.15}])
def test_conditions_turn_a_pass_into_a_collision(conditions):
    scenario = obstacle(gap_m=70)

    assert drive(scenario)[0].outcome == "pass"
    assert drive(scenario.replacing(conditions=conditions))[0].failure == "collision"


def test_noise_is_the_same_for_a_test_and_spares_the_careful_driver():
    scenario = Scenario(road=CURVED, conditions={"noise_m": 0.5})
    first, again = (drive(scenario, "idm")[1] for _ in range(2))

    assert (first.y == again.y).all()
    assert (
        np.abs(np.diff(first.steering)).mean()
        > 5 * np.abs(np.diff(drive(scenario, "careful-driver")[1].steering)).mean()
    )
