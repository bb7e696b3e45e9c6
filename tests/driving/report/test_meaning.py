"""The report says what it means, also in what is taken out of it."""

import json
import subprocess
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from farm.driving.analysis.measures.standings import Scoring
from farm.driving.analysis.measures.summary import Summary
from farm.driving.report.campaign import campaign_page
from farm.engine.campaign.runs import RunKey
from farm.engine.report.export import exported_files
from farm.engine.report.labels import short_names
from farm.engine.results.layout import log_file
from farm.engine.results.runs import RunRecord
from tests.driving.analysis.measures.scripted import failing, passing, write_folder

WINNER, CRASHER = "λ-search", 'Żuk "ß" 搜索'
TRACEBACK = "Traceback (most recent call last):\n" + "  File deep, line 1\n" * 200 + "SystemExit: 7"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    points, found = failing(9)
    tests = {
        WINNER: [[failing(run), failing(run + 4, "right")] for run in range(4)],
        "late": [[passing(), passing()]] * 3 + [[passing(), (points, found._replace(trace=None))]],
        CRASHER: [[]] * 4,
    }
    endings = {(CRASHER, run): RunRecord("cancelled", TRACEBACK) for run in range(1, 5)}
    folder = write_folder(tmp_path_factory.mktemp("meaning"), tests, endings)
    (folder / "logs").mkdir()
    (folder / log_file(RunKey(CRASHER, "main", 1))).write_text('{"level": "info", "message": "no licence"}\n')
    return folder


@pytest.fixture(scope="module")
def page(folder):
    return campaign_page(Summary.of([folder], Scoring(rank_by="obes")))


def item(page, start):
    return next(item for item, *_ in page.items() if getattr(item, "name", "").startswith(start))


def test_a_sentence_names_the_winner_and_the_json_has_its_figures(folder, page):
    figures = json.loads(json.dumps(Summary.of([folder], Scoring(rank_by="obes")).as_json(), allow_nan=False))

    (contest,) = figures["significance"]
    assert page.verdicts == [contest["sentence"]]
    assert (contest["winner"], contest["significant"]) == (WINNER, True)
    assert contest["p"] == contest["measures"]["obes"]["pairs"][0]["p_holm"]
    assert figures["tools"][0]["intervals"]["obes"] == [2, 2]


def test_a_crash_leads_with_its_cause_and_the_tools_last_words(page):
    assert (
        item(page, "unfinished")
        .rows[0][-1]
        .startswith("It exited with status 7.\n\nIts last output:\nno licence\n")
    )


def test_what_is_empty_says_why(page):
    assert f"none of their runs finished: {CRASHER}" in item(page, "map-").caption
    assert "path is not drawn" in item(page, "failure-2-late").caption


def test_where_lower_is_better_there_is_no_bar_and_the_table_says_so(folder):
    board = item(campaign_page(Summary.of([folder], Scoring(rank_by="first_obe_tests"))), "leaderboard")

    assert "bar" not in [column.kind for column in board.columns]
    assert "Lower is better" in board.caption


def test_a_downloaded_figure_keeps_its_caption_key_and_warnings(page):
    svg = exported_files(page, ["svg"])[f"{item(page, 'failure-1').name}.svg"]

    words = " ".join(" ".join(ElementTree.fromstring(svg).itertext()).split())
    for expected in ("Out on the", "red ring marks where it failed", "4 of 12 runs did not finish"):
        assert expected in words


def test_every_exported_table_compiles_with_its_notes(page, program, tmp_path):
    tables = b"\n\\clearpage\n".join(exported_files(page, ["tex"]).values())
    start = rb"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "all.tex").write_bytes(start + b"\n" + tables + rb"\end{document}")

    command = [
        program("pdflatex"),
        "-halt-on-error",
        "-interaction=nonstopmode",
        "-no-shell-escape",
        "all.tex",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)

    assert done.returncode == 0, done.stdout[-2000:]
    assert rb"$\lambda$-search" in tables
    assert b"4 of 12 runs did not finish" in tables


def test_the_variants_of_a_grid_keep_the_part_that_differs():
    names = [
        f"genetic_algorithm[population={size},selection=tournament,crossover=uniform]"
        for size in (10, 50, 200)
    ]

    assert list(short_names([*names, "swat"]).values()) == [
        *(f"genetic_algorithm…{n}" for n in (10, 50, 200)),
        "swat",
    ]


@given(
    st.sets(
        st.text("ab_[],= ", min_size=1, max_size=12).map(
            lambda part: f"genetic_search_{part}_with_a_long_end]"
        )
    )
)
def test_short_names_are_short_and_differ(names):
    labels = short_names(sorted(names)).values()

    assert len(set(labels)) == len(names)
    assert all(len(label) <= 26 for label in labels)
