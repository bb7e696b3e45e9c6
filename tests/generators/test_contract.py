"""What every built-in generator owes the farm."""

import json
from functools import partial

import pytest

import farm
from farm.core.user_code.installed import installed_generator
from farm.driving.campaign.loading import load_campaign
from farm.driving.generators.dry_run.rehearsal import rehearse
from farm.driving.generators.inspection import check_tool
from farm.driving.scenario.roads.points import unpack_points

pytestmark = pytest.mark.thorough

SEARCHERS = ["apex", "deeper", "frenetic", "gabexploit", "gabexplore", "random", "swat"]


def run_tool(name, seed=1, params=None, **setup):
    return rehearse(partial(installed_generator(name).load(), **(params or {})), farm.Setup(**setup), seed)


def roads_of(tests):
    return [test.road_points for test in tests]


@pytest.mark.parametrize("name", SEARCHERS)
def test_a_seed_gives_the_same_tests_and_another_seed_others(name):
    first, again, other = (run_tool(name, seed, budget="26 tests") for seed in (1, 1, 2))

    assert len(first) == 26
    assert roads_of(first) == roads_of(again) != roads_of(other)


@pytest.mark.parametrize("name", SEARCHERS)
@pytest.mark.parametrize("map_size", [50, 1000])
def test_a_simulated_budget_is_spent_on_any_map(name, map_size):
    tests = run_tool(name, map_size=map_size, budget="10m", invalid_charge_s=20)

    assert 300 < sum(test.charged_s for test in tests) <= 600


@pytest.mark.parametrize("name", SEARCHERS)
def test_a_wall_budget_ends_the_run(name):
    run_tool(name, budget="2 tests")  # Compiling must not eat the budget.

    assert run_tool(name, budget="0.5s wall")


@pytest.mark.parametrize("name", ["random", "apex"])
@pytest.mark.parametrize(("map_size", "lane_width_m"), [(50, 10), (100, 2), (1000, 5)])
def test_every_road_is_valid_and_new(name, map_size, lane_width_m):
    tests = run_tool(name, map_size=map_size, lane_width_m=lane_width_m, budget="24 tests")

    assert {test.finding.outcome for test in tests} <= {"pass", "fail"}
    assert len(set(roads_of(tests))) == 24


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("apex", {"batch": 0}, "batch is 0"),
        ("deeper", {"population": "many"}, "population is 'many'"),
        ("frenetic", {"random_share": 50}, "random_share is 50"),
        ("gabexploit", {"crossover_rate": 0, "mutation_rate": 0}, "both 0"),
        ("gabexplore", {"population": 2.5}, "population is 2.5"),
        ("replay", {"path": 7}, "path is 7"),
    ],
)
def test_a_bad_parameter_is_named(name, params, message):
    with pytest.raises(farm.InputError, match=message):
        run_tool(name, params=params)


@pytest.mark.parametrize(("budget", "count"), [("1000 tests", 300), ("130 tests", 130)])
def test_replay_submits_the_file_in_order_until_it_or_the_budget_ends(tmp_path, budget, count):
    roads = [[[10, 10], [11 + index / 4, 10]] for index in range(300)]
    path = tmp_path / "roads.jsonl"
    path.write_text(
        "".join(json.dumps({"id": -i, "road_points": road}) + "\n" for i, road in enumerate(roads))
    )

    tests = run_tool("replay", params={"path": str(path)}, budget=budget)

    assert [unpack_points(road).tolist() for road in roads_of(tests)] == roads[:count]
    assert {test.finding.outcome for test in tests} == {"invalid", "pass"}


def test_the_sbst21_preset_is_the_whole_competition():
    campaign = load_campaign("sbst21")

    assert list(campaign.tools) == ["deeper", "frenetic", "gabexploit", "gabexplore", "swat"]
    assert sum(campaign.setups[key.setup].budget.amount for key in campaign.runs()) == 225 * 3600
    assert [(s.speed_limit_kmh, s.oob_tolerance) for s in campaign.setups.values()] == [
        (None, 0.95),
        (70, 0.85),
    ]


def test_the_demo_preset_has_600_tests_of_tools_that_can_start():
    campaign = load_campaign("demo")

    for tool in campaign.tools.values():
        check_tool(tool)
    assert sum(campaign.setups[key.setup].budget.amount for key in campaign.runs()) == 600
