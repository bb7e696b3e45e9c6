import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from farm import InputError, Setup, simulate
from farm.driving.formats import spaces
from farm.driving.formats.spaces import space_of
from farm.driving.scheduling.rejection import rejection


def space(family="cut-in", **parameters):
    return space_of(Setup(scenario=family, parameters=parameters))


def test_draws_follow_the_distributions():
    cut = {"normal": [0.9, 0.3], "within": [0.5, 1.8]}
    given = space(
        ego_kmh=50, gap_m={"lognormal": [3, 0.5]}, lateral_speed_mps=cut, look={"choice": ["day", "fog"]}
    )

    rows = given.draw(np.random.default_rng(1), 2000)

    column = {name: [row[name] for row in rows] for name in given}
    assert (given.fixed, given.dimensions) == ({"ego_kmh": 50}, 3)
    assert stats.kstest(column["gap_m"], stats.lognorm(0.5, scale=np.exp(3)).cdf).pvalue > 0.01
    assert stats.kstest(column["lateral_speed_mps"], stats.truncnorm(-4 / 3, 3, 0.9, 0.3).cdf).pvalue > 0.01
    assert 900 < column["look"].count("fog") < 1100


def test_recorded_rows_are_drawn_whole(tmp_path):
    (file := tmp_path / "rows.csv").write_text("Measured\nGap M;other_kmh;site\n10,5;20;a\n30;40;b\n")

    rows = space(rows=str(file)).draw(np.random.default_rng(1), 20)

    assert {(row["gap_m"], row["other_kmh"]) for row in rows} == {(10.5, 20), (30, 40)}


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ({"gap_m": 61}, "Outside the setup's parameters: gap_m is 61"),
        ({"ego_kmh": 130}, "Outside the setup's parameters: ego_kmh"),
        ({"friction": 0.1}, "Outside the setup's parameters: friction"),
        ({"gap": 5}, "Did you mean 'gap_m'?"),
        ({"gap_m": float("nan")}, "Impossible value: gap_m is nan"),
        ({"gap_m": [1]}, "Impossible value"),
        ({"GAP_M": np.float32(12), "ego_kmh": 60}, ""),
    ],
)
def test_values_that_the_setup_does_not_allow_make_an_invalid_test(values, reason):
    found = rejection(space(gap_m=[1, 60]).pack(values), Setup())

    assert reason in found if reason else not found


def test_conditions_are_parameters_of_every_family():
    stored = json.loads(space("obstacle", friction=[0.2, 1]).pack({"friction": 0.5}))

    assert stored["conditions"] == {"friction": 0.5}
    assert stored["parameters"] == {"ego_kmh": 60, "gap_m": 60, "offset_m": 0, "friction": 0.5}


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        ([1, 2, 3], "choice"),
        ([5, 1], "backwards"),
        ({"normal": [1, 0]}, "deviation"),
        ({"beta": [1, 1]}, "Write a"),
    ],
)
def test_distribution_that_cannot_work_is_refused(entry, complaint):
    with pytest.raises(ValueError, match=f"gap_m: .*{complaint}"):
        space(gap_m=entry)


def test_unknown_family_is_refused():
    with pytest.raises(InputError, match="Did you mean 'cut-in'"):
        space("cutin")


OWN = """
import numpy as np
from farm.driving.scenario.families import obstacle

def family(gap_m=np.float32(40), delay_s=2.0, night=False, kind="car", lanes=(1, 2)):
    return obstacle(gap_m=gap_m + lanes[1])
"""


@pytest.fixture
def own(tmp_path):
    (file := tmp_path / f"family_{tmp_path.name}.py").write_text(OWN)
    return f"{file}:family"


def test_own_family_keeps_its_defaults_of_any_kind(own):
    (result,), (changed,) = simulate([{}], scenario=own), simulate([{}], scenario=own, delay_s=0.1)

    assert result.parameters == {"gap_m": 40, "delay_s": 2, "night": False, "kind": "car"}
    assert (result.outcome, changed.delay_s) == ("pass", 0.1)


def test_value_that_no_scenario_can_hold_is_invalid_and_does_not_raise_in_the_scheduler(own):
    assert "Impossible value: parameters.kind" in rejection(space(own).pack({"kind": "x" * 501}), Setup())


def test_table_has_truth_values_and_its_invalid_rows_keep_their_parameters(own, tmp_path):
    (file := tmp_path / "rows.csv").write_text("gap_m,night\n40,TRUE\n40,false\n1e9,0\n")

    yes, no, far = spaces.tests_in_tables([str(file)], Setup(scenario=own))

    assert yes.scenario.parameters["night"] is True and no.scenario.parameters["night"] is False
    assert far.refusal and far.extra["parameters"]["gap_m"] == 1e9


def test_parameters_own_entry_wins_over_a_column_and_rows_that_do_not_fit_are_refused(tmp_path):
    one, two = files = str(tmp_path / "one.csv"), str(tmp_path / "two.csv")
    for file, last in zip(files, ("30", "NaN"), strict=True):
        Path(file).write_text(f"gap_m,other_kmh\n10,20\n{last},40\n")

    assert space(gap_m=5, rows=one).fixed == space(rows=one, gap_m=5).fixed == {"gap_m": 5}
    for parameters, complaint in (
        ({"ego_kmh": {"rows": one}}, "no column for 'ego_kmh'"),
        ({"gap_m": {"rows": one}, "other_kmh": {"rows": two}}, "one file"),
        ({"rows": two}, "line 3: gap_m is nan"),
    ):
        with pytest.raises(InputError, match=complaint):
            space(**parameters)


@pytest.mark.parametrize(("family", "gap"), [("obstacle", "gap_m"), ("cut-out", "obstacle_gap_m")])
def test_slow_car_drives_until_it_reaches_what_stands_in_its_way(family, gap):
    (result,) = simulate({"ego_kmh": 10, gap: 120}, "pure-pursuit", scenario=family)

    assert result.failure == "collision"


def test_default_driver_of_a_scenario_senses_late_and_a_bare_road_has_nobody_to():
    prompt, late = (simulate({}, scenario="cut-in", delay_s=delay_s)[0] for delay_s in (0, 1))

    assert late.min_gap_m < prompt.min_gap_m
    with pytest.raises(InputError, match="what an agent senses"):
        simulate([(10, 10), (10, 90)], delay_s=1)


def test_every_value_of_a_choice_is_checked_before_the_start():
    looks = {"look": {"choice": ["day", "night", "fog", "dusk"]}}

    with pytest.raises(InputError, match="night"):
        spaces.driven_under(Setup(scenario="cut-in", parameters=looks))
