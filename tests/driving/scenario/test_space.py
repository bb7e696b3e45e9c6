import json

import numpy as np
import pytest
from scipy import stats

from farm import InputError, Setup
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
