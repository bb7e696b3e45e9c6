import csv
import io
import json
import math
import re
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import sync_playwright

from farm.core.errors import InputError
from farm.driving.analysis.measures.runs import read_runs
from farm.driving.analysis.measures.summary import Summary
from farm.driving.campaign.loading import load_campaign
from farm.driving.oracle.records import Finding, Obe
from farm.driving.report.campaign import campaign_page
from farm.driving.report.show import draw_test, pick
from farm.driving.report.write import write_report
from farm.driving.results.folder import ResultsFolder
from farm.engine.report.export import exported_files
from farm.engine.report.figure import figure_file
from farm.engine.report.latex import to_latex
from farm.engine.report.page import Listing, to_html
from farm.engine.report.table import Column, Table, to_csv
from tests.driving.analysis.measures.scripted import failing, invalid, passing, winding, write_folder

pytestmark = pytest.mark.thorough

NAMES = ["<script>alert(1)</script>", "$x^$ & 50%_\\", "=1+1", "../x"]
QUIET = ["background-networking", "component-update", "sync", "quic"]


@pytest.fixture(scope="module")
def contest(tmp_path_factory):
    """Each tool finds more than the one before it, and one run crashed."""
    pool = [failing(seed, node=f"node{seed % 2}") for seed in range(14)]
    tests = {
        name: [[invalid(), passing(), *pool[run : run + 2 + 2 * rank]] for run in range(6)]
        for rank, name in enumerate(NAMES)
    }
    return write_folder(tmp_path_factory.mktemp("contest"), tests, {(NAMES[0], 6): "crashed"})


def test_page_in_chromium(contest, program):
    write_report(str(contest))
    events = []
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{name}" for name in QUIET)]
        browser = playwright.chromium.launch(
            executable_path=program("chromium", "chromium-browser"), args=flags
        )
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        for kind in ("request", "console", "dialog", "pageerror"):
            page.on(kind, lambda event: events.append(getattr(event, "url", event)))
        page.goto((contest / "report.html").as_uri())
        board = page.locator("table").first

        assert events == [page.url] and page.locator("b, main script").count() == 0
        assert "builtin" in page.locator("header").inner_text()
        assert board.bounding_box()["y"] < 500
        assert board.locator("td.tool").all_inner_texts() == NAMES[::-1]
        assert "1 of 24 runs did not finish" in page.locator(".warnings").inner_text()
        for words in ("ValueError: <b>oops</b>", "Starred where p", "Results by node", "test 3"):
            assert page.get_by_text(words).first.is_visible()
        dots = page.eval_on_selector_all("td.tool", "cells => cells.map(c => c.innerHTML)")
        assert len(set(dots)) == len(NAMES)  # A tool has one colour in every table.
        with page.expect_download() as download:
            page.get_by_role("link", name="CSV").first.click()
        assert download.value.path().read_text().startswith("Rank,Tool,Coverage,Coverage low")
        page.set_viewport_size({"width": 390, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        verdict = page.get_by_text("wins on coverage").bounding_box()
        assert verdict["y"] + verdict["height"] < 500 and "Friedman" not in page.content()
        browser.close()


def test_every_export_has_a_plain_name_of_its_own_and_names_the_simulator(contest):
    page = campaign_page(Summary.of([contest]))
    names = [item.name.lower() for item, *_ in page.items() if hasattr(item, "name")]

    files = exported_files(page, ["csv", "tex", "svg"])

    assert len(set(names)) == len(names) > 30
    for name, content in files.items():
        assert re.fullmatch(r"[\w-]+\.(csv|tex|svg)", name)
        assert b"builtin" in content and not re.search(rb"\bnan\b", content)
        if name.endswith(".svg"):
            ElementTree.fromstring(content)


def test_the_listed_campaign_is_the_one_that_ran(contest):
    summary = Summary.of([contest])
    listing = next(item for item, *_ in campaign_page(summary).items() if isinstance(item, Listing))

    assert load_campaign(yaml.safe_load(listing.text)) == summary.folders[0].campaign


@pytest.mark.parametrize(
    ("runs", "ending", "budget"),
    [
        ([], None, "2h"),
        ([], "crashed", "2h"),
        ([], "done", "10m wall"),
        ([invalid([(math.nan, 1), (math.inf, 2)])], "done", "2h"),
        ([(winding(1), Finding("fail", obe=Obe(None, b"", *[math.nan] * 8)))], "done", "5 tests"),
        ([failing(1)], "done", "2h"),
    ],
)
def test_a_campaign_with_next_to_nothing_gets_a_report_without_p_values(tmp_path, runs, ending, budget):
    write_report(str(write_folder(tmp_path, {"only": [runs]}, {("only", 1): ending}, budget=budget)))

    html = (tmp_path / "report.html").read_text()
    assert "Too few tools" in html and "Friedman p" not in html
    assert not re.search(r"\b(nan|inf|None)\b", re.sub(r'"data:[^"]*"', "", html))


def test_twenty_thousand_tests_stay_under_ten_megabytes(tmp_path):
    pool = [
        (points, found._replace(trace=None)) for points, found in [*map(failing, range(4)), *[passing()] * 46]
    ]
    tests = {f"tool {number}": [pool * 5] * 4 for number in range(20)}

    write_report(str(write_folder(tmp_path, tests, budget="250 tests")))

    assert "20,000" in (tmp_path / "report.html").read_text()
    assert (tmp_path / "report.html").stat().st_size < 10e6


@given(st.text(st.sampled_from('=+-@ \t\r\n;,"a1é'), max_size=6))
def test_no_text_becomes_a_formula_whichever_the_separator(text):
    content = to_csv(Table("t", "T", [Column(text), Column("n")], [[text, -1.5]]), text).decode("utf-8-sig")

    assert list(csv.reader(io.StringIO(content)))[1][1] == "-1.5"
    for delimiter in ",;":
        cells = [cell for row in csv.reader(io.StringIO(content), delimiter=delimiter) for cell in row]
        assert not [cell for cell in cells if cell != "-1.5" and cell.lstrip().startswith(tuple("=+-@"))]


def test_latex_keeps_text_as_text():
    latex = to_latex(Table("t", "T", [Column("Tool", "tool")], [["[a]_$x$ & 5% \\input{y}"]]), "a_b").decode()

    assert r"{}[a]\_\$x\$ \& 5\% \textbackslash{}input\{y\} \\" in latex
    assert r"Simulator: a\_b" in latex


def test_the_page_is_reproducible_and_its_figures_share_no_id(contest):
    page = campaign_page(Summary.of([contest]))

    html = to_html(page).decode()
    with matplotlib.rc_context({"text.usetex": True, "lines.marker": "x"}):
        again = to_html(page).decode()

    ids = re.findall(r' id="([^"]*)"', html)
    assert html == again and len(ids) == len(set(ids))
    assert set(re.findall(r'(?:url\(|href=")#([\w-]+)', html)) <= set(ids)


def test_show_picks_the_first_failure_and_draws_any_test(tmp_path):
    odd = [invalid(np.empty((0, 2))), invalid([(math.nan, 1), (1e300, 2)]), invalid([(-50, 5), (400, 5)])]
    folder = write_folder(tmp_path, {"a": [odd], "$x^$": [[passing(), failing(1)]]})
    runs = read_runs(ResultsFolder.open(folder))

    assert pick(runs, None, None, None, None) == (runs[1], 1)
    assert pick(runs, "a", "main", 1, None) == (runs[0], 0)
    for run in runs:
        for position, outcome in enumerate(run.column("outcome")):
            drawing = ElementTree.fromstring(figure_file(draw_test(run, position), "builtin", "svg"))
            assert f"{outcome}: " in "".join(drawing.itertext())
    assert figure_file(draw_test(runs[1], 1), "builtin", "pdf").startswith(b"%PDF")
    with pytest.raises(InputError, match="tests 1 to 3"):
        pick(runs, None, None, None, 4)


def test_command_line(tmp_path, farm_cli):
    folder = write_folder(tmp_path / "out", {"a": [[passing(), invalid()]]})
    (tmp_path / "report.html").write_text("mine")

    done = farm_cli(
        "report",
        folder,
        "--json",
        "--axis",
        "std_sa:0:90:3",
        "--export",
        "x",
        "--format",
        "CSV",
        cwd=tmp_path,
    )
    refused = farm_cli("report", folder, "--out", "report.html", cwd=tmp_path)
    shown = farm_cli("show", folder, "--index", 2, cwd=tmp_path)

    data = json.loads(done.stdout)
    expected = {
        "tool": "a",
        "setup": "main",
        "tests": 2,
        "valid": 1,
        "invalid": 1,
        "obes": 0,
        "sparseness": None,
    }
    assert data["simulator"] == "builtin" and data["tools"][0].items() >= (expected | {"coverage": 0}).items()
    assert data["feature_maps"]["coverage"] == [{"feature": "std_sa", "low": 0, "high": 90, "bins": 3}]
    assert "std_sa:0:90:3" in (folder / "report.html").read_text()
    assert {path.suffix for path in (tmp_path / "x").iterdir()} == {".csv", ".json"}
    assert (refused.returncode, (tmp_path / "report.html").read_text()) == (2, "mine")
    assert "not long enough" in (tmp_path / shown.stdout.strip()).read_text()
