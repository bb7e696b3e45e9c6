"""The 2021 generators keep their algorithms, quirks included."""

import ast
import csv
import json
from collections import Counter
from importlib.resources import files

import numpy as np
import pytest

import farm
from farm.core.errors import BudgetExhausted
from farm.driving.generators.run import Reply, Run
from farm.driving.oracle.records import Finding
from farm.driving.scenario.roads.points import unpack_points
from farm.driving.scenario.roads.validity import validate
from farm_generators import deeper, frenetic, gabexploit, gabexplore, swat

PASSED = Finding("pass", "", 0.0, 1.0, 10.0, None)
NEARLY_FAILED = Finding("pass", "", 0.7, -0.6, 10.0, None)
FAILED = Finding("fail", "", 0.9, -1.0, 10.0, None)
INVALID = Finding("invalid", "", None, None, 0.0, None)


class ScriptedLink:
    """Answers test `number` (from 1) with `script(number, road)`, at 48 s each."""

    def __init__(self, budget, script):
        self.remaining, self.cost = budget.amount, 1 if budget.kind == "tests" else 48
        self.script, self.batches, self.roads = script, [], []

    def submit(self, roads, generation_s):
        answers = []
        for packed in roads[: int(self.remaining // self.cost)]:
            self.roads.append(unpack_points(packed))
            answers.append(self.script(len(self.roads), self.roads[-1]))
        self.remaining -= self.cost * len(answers)
        self.batches.append(len(answers))
        return Reply(answers, self.remaining)


def play(search, script, budget="100 tests", seed=1, **params):
    setup = farm.Setup(budget=budget)
    link = ScriptedLink(setup.budget, script)
    with pytest.raises(BudgetExhausted):
        search(Run(setup, seed, link, None), **params)
    return link


def turns(road):
    steps = np.diff(road @ [1, 1j])
    return np.angle(steps[1:] / steps[:-1])


def test_frenetic_lays_roads_as_the_original_did(shared_data):
    with (shared_data / "formats/frenetic/results.csv").open(encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table) if row["kappas"]]

    assert rows
    for row in rows:
        # The table is from before the submitted version, which takes one step fewer.
        curvatures = np.array([*ast.literal_eval(row["kappas"]), 0])
        assert frenetic.to_points(curvatures, 10, 200) == pytest.approx(
            np.array(ast.literal_eval(row["road"]))
        )


def test_frenetic_random_roads_keep_their_bounds():
    roads = play(frenetic.search, lambda *_: PASSED, "400 tests").roads

    assert {len(road) for road in roads} == set(range(14, 25))
    assert all(road.min(axis=0) == pytest.approx(10) and road.max() <= 190 for road in roads)
    assert 0.6 < max(np.abs(turns(road)).max() for road in roads) <= 0.7 + 1e-6


@pytest.mark.parametrize(("budget", "random_roads"), [("150 tests", 75), ("2h", 75), ("5h", 75), ("16m", 10)])
def test_frenetic_drives_its_first_failure_backwards_when_the_random_phase_ends(budget, random_roads):
    roads = play(frenetic.search, lambda number, _: FAILED if number == 1 else PASSED, budget).roads

    assert np.array_equal(roads[random_roads], roads[0][::-1])
    assert turns(roads[random_roads + 3]) == pytest.approx(-turns(roads[0]), abs=1e-6)


def test_frenetic_does_not_mutate_the_children_of_a_failure():
    roads = play(frenetic.search, lambda *_: FAILED, "30 tests", random_share=0).roads

    reversed_again = [i for i in range(30) for j in range(i) if np.array_equal(roads[i], roads[j][::-1])]
    assert all(np.array_equal(roads[i], roads[i - 1][::-1]) for i in reversed_again)
    assert len(reversed_again) >= 5


def test_frenetic_crosses_its_twenty_best_after_forty_roads():
    batches = play(frenetic.search, lambda *_: NEARLY_FAILED, "140 tests").batches

    crossover = next(index for index, size in enumerate(batches) if size > 16)
    assert 40 <= sum(batches[:crossover]) - 70 < 46
    assert batches[crossover] <= 21


def test_frenetic_mutates_a_passing_parent_in_six_ways():
    parent = np.linspace(-0.07, 0.07, 20)

    longer, thinned, headless, tailless, scaled, changed = frenetic.mutate_passing(
        parent, np.random.default_rng(3)
    )

    assert np.array_equal(longer[:20], parent) and 0 <= longer[20:].min() <= longer[20:].max() <= 0.05
    assert 15 <= len(thinned) < 20 and set(thinned) < set(parent)
    assert headless[-1] == parent[-1] and headless[0] > parent[0]
    assert tailless[0] == parent[0] and tailless[-1] < parent[-1]
    assert 0.077 <= scaled.max() <= 0.084
    assert 1 <= np.count_nonzero(changed - parent) <= 5 and changed[-1] == parent[-1]


def test_deeper_pool_holds_165_different_valid_roads_and_declares_its_cost():
    pool = json.loads(files("farm_generators").joinpath(deeper.POOL_FILE).read_text("utf-8"))
    roads = [deeper.to_points(deeper.nodes_from_turns(turns_deg)) for turns_deg in pool["turns_deg"]]

    assert len({road.tobytes() for road in roads}) == 165
    assert all(len(road) == 73 and validate(road).valid for road in roads)
    assert np.abs(pool["turns_deg"]).max() <= 40
    assert pool["uncharged_tests"] >= 165


def test_deeper_drives_its_population_again_beside_the_children():
    link = play(deeper.search, lambda *_: PASSED)

    assert link.batches[:4] == [12, 24, 24, 24]
    first = Counter(road.tobytes() for road in link.roads[:12])
    assert Counter(road.tobytes() for road in link.roads[24:36]) == first
    assert not any(road.tobytes() in first for road in link.roads[12:24])


def test_deeper_replaces_members_whose_family_is_archived():
    roads = play(deeper.search, lambda *_: NEARLY_FAILED).roads

    earlier = {road.tobytes() for road in roads[:36]}
    assert sum(road.tobytes() in earlier for road in roads[48:60]) <= 4


def test_deeper_moves_one_coordinate_of_one_middle_node():
    nodes, rng = deeper.nodes_from_turns([0] * 7) * [1, 0.9], np.random.default_rng(1)

    moves = np.array([deeper.mutate(nodes, rng) - nodes for _ in range(200)]).round(9)

    assert (np.count_nonzero(moves, axis=(1, 2)) == 1).all()
    assert set(np.nonzero(moves)[1]) == {3, 4, 5, 6}
    assert set(moves[moves != 0]) == set(range(-6, 7)) - {0}


def test_deeper_selects_by_rank_and_then_by_room():
    scores = np.array([(5, 5), (0, 4), (1, 2.1), (1.1, 2), (4, 0), (6, 6)], dtype=float)

    assert deeper.select(scores, 6)[0].tolist() == [1, 4, 3, 2, 0, 5]


def test_gabexploit_resubmits_copies_of_its_fittest():
    link = play(gabexploit.search, lambda number, _: FAILED if number == 4 else INVALID, mutation_rate=0)

    assert link.batches[0] == 10
    assert all(len(road) == 200 and road[0, 1] == 5 and 80 <= road[0, 0] <= 120 for road in link.roads)
    assert {road.tobytes() for road in link.roads} == {road.tobytes() for road in link.roads[:10]}


def test_gabexploit_climbs_towards_small_margins():
    roads = play(
        gabexploit.search, lambda _, road: Finding("pass", "", 0, road[100, 0] / 100, 9, None), "300 tests"
    ).roads

    assert np.mean([road[100, 0] for road in roads[-10:]]) < min(road[100, 0] for road in roads[:10])


def test_gabexplore_starts_afresh_at_once_after_a_failure():
    link = play(gabexplore.search, lambda number, _: FAILED if number == 3 else PASSED, "20 tests")

    starts = [road[0, 0] for road in link.roads]
    assert len(set(starts[:13])) == 13
    assert set(starts[13:]) <= set(starts[3:13])


def test_swat_moves_by_its_straights_and_bends_from_four_entries():
    rng = np.random.default_rng(1)
    roads = [swat.sample_road(rng, 200) for _ in range(300)]

    assert {tuple(road[0]) for road in roads} == {(105, 10), (105, 190), (10, 105), (190, 105)}
    moves = {*range(5, 51, 5), *(60 * np.sin(np.radians(range(10, 71, 5)) / 2)).round(2)}
    assert {step for road in roads for step in np.hypot(*np.diff(road, axis=0).T).round(2)} == moves
    assert all(len(road) == 3 or 0 <= road.min() <= road.max() <= 200 for road in roads)
