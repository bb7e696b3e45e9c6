"""What a paper's author does with a campaign: own values, tables, single figures, and running it again."""

import json
import shutil
import sys

import pytest

import farm
from tests.support.farms import farm_here

TOOL = """
import json
from pathlib import Path

import farm
from helper import bend


def search(run):
    reach = json.loads(Path(__file__).with_name("reach.json").read_text())
    unused = "credentials.json", ".settings.json"
    for generation in range(99):
        try:
            results = run.execute_many(bend(run.rng.uniform(0, reach)) for _ in range(4))
        except farm.BudgetExhausted as end:
            results = end.results
        for result in results:
            run.record(result, fitness=result.max_oob, generation=generation, reason="=<b>", own=result.index)
        if len(results) < 4:
            return
"""
AGENT = """
def agent(state, pedal=0.5):
    state.log(pedal=pedal)
    if not state.t:
        print("hello")
    return 0, pedal, 0
"""
FILES = {
    "tool.py": TOOL,
    "helper.py": "def bend(aside):\n    return [(10, 10), (10, 50), (10 + aside, 90)]\n",
    "agent.py": AGENT,
    "reach.json": "12",
    "credentials.json": "{}",
    ".settings.json": "{}",
    "diary.txt": "none of the campaign's business",
}


@pytest.fixture(scope="module")
def out(ray_cluster, tmp_path_factory):
    """Results whose source is deleted, and which have moved since."""
    top = tmp_path_factory.mktemp("paper")
    (source := top / "work").mkdir()
    for name, text in FILES.items():
        (source / name).write_text(text)
    tools = {"mine": "./tool.py:search", "guest": {"generator": "./tool.py:search", "python": sys.executable}}
    agent = {"kind": "./agent.py:agent", "grid": {"pedal": [0.5, 0]}}
    setups = {"s": {"agent": agent, "budget": "6 tests", "repetitions": 1}}
    (source / "campaign.yaml").write_text(json.dumps({"tools": tools, "setups": setups}))
    farm_here("run", source / "campaign.yaml", "--out", source / "results")
    shutil.move(source / "results", top / "published")
    shutil.rmtree(source)
    return top / "published"


def test_every_stored_test_has_its_generators_values(out):
    tests = farm.Results(out).tests

    assert len(tests) == 24 and (tests.own == tests["index"]).all() and (tests.fitness == tests.max_oob).all()
    assert tests.generation.tolist()[:6] == [0, 0, 0, 0, 1, 1] and set(tests.recorded_reason) == {"=<b>"}
    assert "<b>" not in (out / "report.html").read_text().partition("All failures")[2].partition("<script")[0]


def test_an_agents_grid_is_ranked_and_its_signals_and_output_are_kept(out):
    results = farm.Results(out)

    assert results.agents[["rank", "pedal"]].values.tolist() == [[1, 0.5], [2, 0]]
    assert results.traces.query("pedal == 0.5").signals.iloc[0]["pedal"][0] == 0.5
    assert "the agent&amp;#39;s own" in results.test()._repr_mimebundle_()["text/html"]
    assert all("agent, test 6: hello" in log.read_text() for log in (out / "logs").iterdir())


def test_a_notebook_has_measures_figures_and_features(out):
    results = farm.Results(out)

    assert results.measures.groupby("tool").obes.sum().to_dict() == results.obes.tool.value_counts().to_dict()
    assert results.obes.turn_deg.notna().all() and results.obes.distinct.any()
    assert results.figures["box-coverage-s_pedal_0_5"].axes[0].get_xlabel() == "Coverage per run"


def test_one_figure_or_table_is_exported_without_a_caption(out, tmp_path):
    farm_here("report", out, "--only", "agents", "--out", tmp_path / "agents.tex")
    farm_here("report", out, "--only", "box-coverage-s_pedal_0_5", "--export", tmp_path, "--format", "svg")

    table, figure = (file.read_text() for file in sorted(tmp_path.iterdir()))
    assert "tabular" in table and "caption" not in table
    assert "Coverage per run" in figure and "Simulator" not in figure


def test_the_folder_keeps_what_the_code_names_and_nothing_private(out):
    contents = json.loads((out / "source/contents.json").read_text())
    names = {file.name for file in (out / "source").glob("*/*")}

    assert names == {"tool.py", "helper.py", "agent.py", "reach.json"}
    assert {name.partition("/")[2] for name in contents["files"]} == names
    assert {name.partition("/")[2] for name in contents["left_out"]} == {"credentials.json", ".settings.json"}
    assert str(out.parent) not in (out / "source/campaign.yaml").read_text()


def test_the_folder_reproduces_without_its_source_and_a_change_shows(out, tmp_path):
    line = json.loads(farm_here("reproduce", out, "--out", tmp_path / "again", "--json"))
    assert (line["tests"], line["same"], line["different"]) == (24, 24, 0)

    next((tmp_path / "again/source").glob("*/reach.json")).write_text("11")
    line = json.loads(
        farm_here("reproduce", tmp_path / "again", "--out", tmp_path / "other", "--json", status=3)
    )
    assert line["different"] == 24 and "road_points" in (tmp_path / "other/differences.csv").read_text()


def test_the_folder_can_be_extended_without_its_source(out, tmp_path):
    shutil.copytree(out, tmp_path / "copy")
    farm_here("resume", tmp_path / "copy", "--repetitions", "2")

    assert len(farm.Results(tmp_path / "copy").tests) == 48
