import pytest
from hypothesis import given
from hypothesis import strategies as st

from farm.engine.report.page import to_html
from farm.engine.results.manifest import new_manifest
from farm.engine.results.runs import RunRecord
from farm.engine.results.stages import StageRecord
from farm.engine.track import find_track
from farm.java.assessment.causes import MOCK_MAKER, missing_from_classpath
from farm.java.assessment.mutation import sample
from farm.java.campaign import JavaCampaign
from farm.java.jvm.toolkit import RULES
from farm.java.results.caveats import recurring_gaps
from farm.java.results.folder import STAGE_NAMES, JavaFolder, labelled
from farm.java.results.report import build_page
from farm.java.results.standings import Standings
from farm.java.score import score
from tests.java.samples import figures


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, 2.65),
        ({"generation_s": 0}, 3.65),
        ({"tests": 0}, 0),
        ({"uncompilable": 4}, 1),
        ({"mutants_ignored": 5}, 4.15),
        ({"branches": 0, "branches_covered": 0}, 1.75),
        ({"generation_s": 4000}, 0),
    ],
)
def test_score_follows_the_competitions_rules(changes, expected):
    assert score(figures(**changes)) == pytest.approx(expected)


@pytest.mark.parametrize(("count", "sampled"), [(200, 200), (201, 101), (400, 200), (401, 134)])
def test_mutants_are_sampled_by_position(count, sampled):
    chosen = sample(range(count))
    assert (len(chosen), chosen[0]) == (sampled, 0)


def runs_of(scores):
    return [
        figures(tool=tool, setup=f"short/s/C{cell}", score=value)
        for tool, cells in scores.items()
        for cell, values in enumerate(cells)
        for value in values
    ]


def test_runs_are_averaged_cells_are_summed_and_ranks_decide_the_order():
    lines = Standings(runs_of({"spiky": [[7], [0], [0]], "steady": [[1, 3], [1], [1]]})).leaderboard()
    assert [(line["tool"], line["score"]) for line in lines] == [("steady", 4), ("spiky", 7)]


def test_a_cell_that_the_farm_lost_is_no_zero_but_one_that_was_never_run_is():
    runs = runs_of({"a": [[1], [5]], "b": [[2], []]})
    assert [line["score"] for line in Standings(runs).leaderboard()] == [2, 1]
    assert Standings(runs).left_out == ["short/s/C1"]
    assert [line["score"] for line in Standings(runs, [("b", "short/s/C1")]).leaderboard()] == [6, 2]


@given(st.lists(st.tuples(*[st.integers(0, 3)] * 3), min_size=4, max_size=8))
def test_mean_ranks_are_friedmans(cells):
    standings = Standings(runs_of({tool: [[cell[n]] for cell in cells] for n, tool in enumerate("abc")}))
    ranks = {line["tool"]: line["mean_rank"] for line in standings.leaderboard()}
    assert ranks == pytest.approx(standings.scores().comparison().mean_ranks or dict.fromkeys("abc", 2))


@pytest.mark.parametrize(
    ("message", "causes"),
    [
        (
            "error: package org.mockito does not exist\nerror: package org.mockito.x does not exist",
            ["package org.mockito"],
        ),
        ("symbol:   class MockedStatic\n  location: package org.mockito", ["class org.mockito.MockedStatic"]),
        ("java.lang.NoClassDefFoundError: org/help/Three", ["class org.help.Three"]),
        ("The used MockMaker X does not support the creation of static mocks", [MOCK_MAKER]),
        ("java.lang.NoClassDefFoundError: Could not initialize class a.B", []),
        ("error: package Map does not exist", []),
        ("error: ';' expected", []),
    ],
)
def test_a_gap_in_the_classpath_is_told_from_a_bad_test(message, causes):
    assert missing_from_classpath([message]) == causes


def test_only_a_gap_that_recurs_is_a_warning():
    missing = {"A": ["package org.mockito", "class x.Y"], "B": ["package org.mockito"], "C": []}
    [note] = recurring_gaps([{"tool": "t", "class": name, "missing": own} for name, own in missing.items()])
    assert "2 of 3 classes" in note
    assert "mockito-inline" in note


def test_a_tool_that_crashes_the_harness_loses_that_run_and_nobody_else_does(tmp_path):
    campaign = JavaCampaign.model_validate(
        {
            "tools": {"fair": "stored", "sly": "stored"},
            "subjects": {"s": {"classes": ["a.Easy", "a.Hard", "a.Broken"]}},
            "setups": {"short": {"budget": 30, "repetitions": 2}},
        }
    )
    with find_track("java").writer(str(tmp_path), new_manifest(campaign, simulator=RULES)) as writer:
        for key in campaign.runs():
            is_sly = key.tool == "sly" and ("Hard" in key.setup or key.repetition == 2)
            crashes = is_sly or "Broken" in key.setup
            for stage in STAGE_NAMES[: 1 if crashes else None]:
                rows = labelled({stage: [figures(status="ok")]}, campaign, key)
                writer.run(key).add(StageRecord(stage, rows, 0.0, ""))
            writer.end_run(key, RunRecord("crashed", "Its JVM stopped.") if crashes else RunRecord("done"))
    folder = JavaFolder.open(tmp_path)

    scores = {line["tool"]: line["score"] for line in Standings.of(folder).leaderboard()}

    assert scores == pytest.approx({"fair": 2 * 2.65, "sly": 2.65 / 2})
    assert "5 runs of sly (crashed): zero" in to_html(build_page(folder)).decode()
