"""A campaign of scenarios on Ray, and all that follows from its results."""

import json
import shutil
import sys

import pandas as pd
import pytest

import farm
from tests.support.farms import farm_here

OWN = """
import farm

def family(gap_m=40, kind="car"):
    def standing(name, lane, along_m):
        return farm.Participant(name=name, kind=kind, lane=lane, along_m=along_m)

    others = [standing("bystander", 1, 20), standing("it", 2, gap_m)]
    car = farm.Start(lane=2, speed_kmh=50)
    return farm.Scenario(road=[(0, 0), (900, 0)], lanes=2, car=car, others=others, duration_s=9)
"""
TOOL = """
def search(run):
    name, span = next(iter(run.space.items()))
    assert not run.validate({name: span.high + 1}).valid
    assert run.execute({name: span.high + 1}).outcome == "invalid"
    assert run.execute([(10, 10), (60, 60)]).outcome == "invalid"
    for values in run.space.draw(run.rng, 6):
        result = run.execute(values)
        assert result.gap_m == values["gap_m"] and result.min_gap_m is not None
"""
KEY = ["tool", "setup", "repetition", "index"]


def lines(output):
    return [json.loads(line) for line in output.splitlines()]


@pytest.fixture(scope="module")
def results(ray_cluster, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenarios")
    (folder / "own.py").write_text(OWN)
    (folder / "tool.py").write_text(TOOL)
    shared = {"agent": "pure-pursuit", "budget": "8 tests"}
    campaign = {
        "tools": {
            "even": "sobol",
            "mine": "./tool.py:search",
            "guest": {"generator": "./tool.py:search", "python": sys.executable},
        },
        "setups": {
            "built-in": shared
            | {"scenario": "obstacle", "parameters": {"gap_m": [10, 60], "ego_kmh": [40, 60]}},
            "own": shared
            | {
                "scenario": "./own.py:family",
                "parameters": {"gap_m": [15, 70], "kind": {"choice": ["car", "bus"]}},
            },
        },
    }
    (folder / "campaign.yaml").write_text(json.dumps(campaign))
    farm_here("run", folder / "campaign.yaml", "--out", folder / "out")
    return folder / "out"


def test_tests_are_stored_with_their_parameters_and_margins(results):
    tests = pd.read_parquet(results / "tests")
    driven = tests[tests.outcome != "invalid"]

    assert set(farm.Results(results).runs.status) == {"done"}
    assert (len(tests), set(driven.failure), set(driven.avoidable)) == (48, {"collision"}, {True, False})
    assert driven[driven.setup == "own"].kind.isin(["car", "bus"]).all()
    assert driven.gap_m.between(10, 70).all()
    assert driven.impact_kmh.min() > 35
    assert farm.Results(results).obes.empty
    assert set(farm.Results(results).tests.columns) >= {"gap_m", "ego_kmh", "offset_m", "kind"}


def test_resume_makes_the_same_tests(results, tmp_path):
    copy = shutil.copytree(results, tmp_path / "copy")
    for file in (*copy.glob("runs/*"), *copy.glob("tests/even*")):
        file.unlink()

    farm_here("resume", copy)

    before, after = (farm.Results(folder).tests.sort_values(KEY) for folder in (results, copy))
    assert list(before.scenario) == list(after.scenario)
    assert not farm.Results(copy).runs.diverged.any()


def test_verify_drives_the_stored_scenarios(results, tmp_path):
    found = lines(
        farm_here("verify", results, "--times", 1, "--perturb", 2, "--json", "--out", tmp_path / "out")
    )

    assert len(found) == 40
    assert {(line["verdict"], line["robustness"]) for line in found} == {("reproduced", 1)}


def test_minimize_drops_road_users_and_softens_parameters(results, tmp_path):
    (own,), (built_in,) = (
        lines(farm_here("minimize", results, "--setup", setup, "--json", "--out", tmp_path / setup))
        for setup in ("own", "built-in")
    )

    assert [other["name"] for other in own["scenario"]["others"]] == ["it"]
    original = farm.Results(results).test(setup="built-in")
    assert built_in["scenario"]["parameters"]["ego_kmh"] < original.scenario.parameters["ego_kmh"]
    assert farm.Results(tmp_path / "built-in").tests.failure.tolist() == ["collision"]


def test_compare_gates_on_scenarios(results, tmp_path):
    agents = "--agent", "old=careful-driver", "--agent", "new=pure-pursuit"

    (line,) = lines(
        farm_here(
            "compare", results, *agents, "--max-regressions", 0, "--json", "--out", tmp_path / "out", status=3
        )
    )

    assert len(line["regressed"]) == farm.Results(results).tests.avoidable.sum()


@pytest.mark.parametrize("form", ["openscenario", "competition"])
def test_export_drives_as_the_results_did(results, tmp_path, form):
    farm_here("export", results, "--format", form, "--out", tmp_path / "out")

    again = lines(farm_here("simulate", tmp_path / "out", "--agent", "pure-pursuit", "--json"))

    stored = farm.Results(results).tests.dropna(subset="impact_kmh")
    assert sorted((line["gap_m"], line["avoidable"]) for line in again if line["failure"]) == sorted(
        zip(stored.gap_m, stored.avoidable, strict=True)
    )


def test_table_of_parameters_is_simulated_row_by_row(farm_cli, tmp_path):
    (table := tmp_path / "rows.csv").write_text("Gap m;EGO_KMH;note\n60;50;a\n5;50;b\n-3;50;c\n")

    done = farm_cli("simulate", table, "--scenario", "obstacle", "--json")

    found = [
        (line["outcome"], line["failure"], line["avoidable"], line["gap_m"]) for line in lines(done.stdout)
    ]
    assert found == [("pass", None, None, 60), ("fail", "collision", False, 5), ("invalid", None, None, -3)]
    assert done.stderr.count("note") == 1 and "scenario obstacle, idm:" in done.stderr
