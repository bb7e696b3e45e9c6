import json
import math

import pytest

from farm.core.errors import InputError
from farm.driving.analysis.measures.measures import own_measure
from farm.driving.analysis.measures.nodes import results_by_node
from farm.driving.analysis.measures.standings import Scoring
from farm.driving.analysis.measures.summary import Summary
from farm.driving.oracle.records import Finding, Obe
from farm.engine.results.runs import NOT_INSTALLED, RunRecord
from tests.driving.analysis.measures.scripted import failing, invalid, passing, winding, write_folder
from tests.support.farms import farm_here


def entries(*folders, **scoring):
    data = json.loads(json.dumps(Summary.of(folders, Scoring(**scoring)).as_json(), allow_nan=False))
    return data["tools"]


def picked(entry, expected):
    return {key: entry[key] for key in expected}


def test_means_count_each_kind_of_test(tmp_path):
    stuck, error = (winding(9), Finding("fail", "stuck")), (winding(9), Finding("error", "crashed"))
    first = [invalid(), passing(), failing(1), failing(1), failing(2, "right"), stuck, error]

    (entry,) = entries(write_folder(tmp_path, {"a": [first, [passing()]]}))

    expected = {"tests": 4, "valid": 3.5, "invalid": 0.5, "failed": 2, "errors": 0.5, "obes": 1.5}
    expected |= {"left_obes": 1, "right_obes": 0.5, "distinct_obes": 1, "coverage": 1, "pooled_coverage": 2}
    expected |= {"first_obe_tests": 3, "first_obe_s": 120, "tool": "a", "setup": "main"}
    assert picked(entry, expected) == expected
    assert entry["sparseness"] > 10


def test_a_run_that_its_tool_ended_counts_with_what_it_found_and_an_unfinished_one_does_not(tmp_path):
    tests = {"a": [[failing(1), failing(2)], [passing()], [failing(3)] * 4], "b": [[], [], []], "c": [[]] * 3}
    endings = {("a", 2): "crashed", ("a", 3): None, ("b", 1): "timeout", ("b", 2): "crashed", ("b", 3): None}
    endings |= {("c", 1): "cancelled", ("c", 2): None, ("c", 3): RunRecord("crashed", NOT_INSTALLED)}
    folder = write_folder(tmp_path, tests, endings)

    a, b, c = entries(folder)

    assert (a["obes"], a["runs"]) == (1, {"done": 1, "crashed": 1, "unfinished": 1})
    assert (b["coverage"], b["scored_runs"]) == (0, 2)
    assert [c[key] for key in ("tests", "obes", "sparseness", "coverage", "rank")] == [None] * 5
    assert [entry["obes"] for entry in entries(folder, partial=True)] == [2, 0, None]


def test_a_failure_found_again_fills_no_further_cell(tmp_path):
    points, found = failing(1)
    again = [(points, found._replace(obe=found.obe._replace(std_sa=std_sa))) for std_sa in (10, 50, 90)]

    (entry,) = entries(write_folder(tmp_path, {"a": [again]}))

    assert [entry[key] for key in ("obes", "distinct_obes", "coverage", "pooled_coverage")] == [3, 1, 1, 1]


@pytest.mark.parametrize("flags", [[], ["--measure", "score_2022"], ["--rank-by", "score_2022"]])
def test_the_page_has_a_competitions_score_only_when_asked(tmp_path, flags):
    farm_here("report", write_folder(tmp_path, {"a": [[passing()]]}), *flags)

    assert ("2022 score" in (tmp_path / "report.html").read_text()) == bool(flags)


def test_an_obe_written_ahead_of_its_test_is_not_counted(tmp_path):
    folder = write_folder(tmp_path, {"a": [[failing(1)] * 101]}, {("a", 1): None})
    max((folder / "tests").glob("a-*")).unlink()

    assert entries(folder, partial=True)[0]["obes"] == 100


def test_scores_follow_the_competitions_formulas(tmp_path):
    tests = {"a": [[failing(1), failing(2), failing(5), invalid()]], "b": [[failing(1), passing()]]}
    endings = {("a", 1): RunRecord("done", generation_s=8), ("b", 1): RunRecord("done", generation_s=1)}

    a, b = entries(write_folder(tmp_path, tests, endings))

    assert (a["score_2023"], b["score_2023"]) == pytest.approx((1, 1 / 3))
    assert (a["score_2022"], b["score_2022"]) == pytest.approx((0.6 + 0 + 0.15, 0.2 + 0.2 + 0.2))


def test_imported_obes_without_a_place_count_but_have_no_coverage(tmp_path):
    placeless = Finding("fail", obe=Obe(None, b"", *[math.nan] * 8))
    tests = {"a": [[(winding(seed), placeless) for seed in (1, 1, 2)]]}

    (entry,) = entries(write_folder(tmp_path, tests))

    expected = {"obes": 3, "distinct_obes": 2, "left_obes": 0, "coverage": None, "sparseness": None}
    assert picked(entry, expected) == expected


def test_shards_are_pooled_and_nothing_else_is(tmp_path):
    tests = {"a": [[failing(1)], [passing()]]}
    first, second = (write_folder(tmp_path / f"shard{n}", tests, only=[n]) for n in (1, 2))
    again = write_folder(tmp_path / "again", tests)
    other = write_folder(tmp_path / "other", tests, only=[2], simulator="beamng")
    stricter = write_folder(tmp_path / "stricter", tests, only=[2], oob_tolerance=0.1)

    def seen(*folders):
        return [(entry["tool"], entry["simulator"], entry["obes"]) for entry in entries(*folders)]

    assert seen(first, second, first) == [("a", "builtin", 0.5)]
    assert seen(first, again) == [("a", "builtin", 1), ("a (again)", "builtin", 0.5)]
    assert seen(first, other) == [("a", "builtin", 1), ("a", "beamng", 0)]
    assert seen(first, stricter) == [("a", "builtin", 1), ("a", "builtin", 0)]
    assert all(Summary.of([first, folder]).notes for folder in (second, again, other, stricter))


def test_an_organizers_measure_can_rank_and_its_faults_are_named(tmp_path):
    (tmp_path / "own_measures.py").write_text(
        "def wasted(tests, obes):\n    return len(tests) - len(obes)\nwasted.higher_is_better = False\n"
        "def broken(tests, obes):\n    return tests['nope']\n"
    )
    folder = write_folder(tmp_path / "out", {"a": [[failing(1), failing(2), passing()]], "b": [[failing(1)]]})
    wasted, broken = (own_measure(f"{tmp_path}/own_measures.py:{name}") for name in ("wasted", "broken"))

    ranked = entries(folder, own_measures=[wasted], rank_by="wasted")

    assert [(entry["tool"], entry["wasted"]) for entry in ranked] == [("b", 0), ("a", 1)]
    with pytest.raises(InputError, match=r"broken.*a/main/1.*KeyError"):
        entries(folder, own_measures=[broken])


def test_a_sick_node_stands_out_but_one_that_served_a_better_tool_does_not(tmp_path):
    mixed = [failing(1, node="sick")] * 40 + [passing(node="one"), passing(node="two")] * 200
    tests = {"a": [mixed], "good": [[failing(1, node="lucky")] * 50]}
    (standings,) = Summary.of([write_folder(tmp_path, tests, budget="500 tests")]).standings

    nodes = {node.node: node for node in results_by_node(standings.contest.all_runs())}

    assert nodes["sick"].failures.is_suspect and not nodes["lucky"].failures.is_suspect
    assert [(node.tests, node.failures.seen) for node in nodes.values()] == [
        (50, 50),
        (200, 0),
        (40, 40),
        (200, 0),
    ]
