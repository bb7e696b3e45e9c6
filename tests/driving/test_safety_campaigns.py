"""Maps and probabilities from campaigns on Ray, and their pages in a browser."""

import json
import shutil

import pytest

import farm
from farm.driving.analysis.measures.summary import Summary
from tests.support.farms import farm_here

# The blind agent hits an obstacle of its own width if that stands less than this far aside.
WIDTH_M = 1.9
SETUP = {"agent": "pure-pursuit", "scenario": "obstacle"}


def saved(path, campaign):
    path.write_text(json.dumps(campaign))
    return path


@pytest.fixture(scope="module")
def mapped(ray_cluster, tmp_path_factory):
    folder = tmp_path_factory.mktemp("maps")
    parameters = {"gap_m": [10, 60], "offset_m": [0, 3], "ego_kmh": [40, 60]}
    setup = SETUP | {
        "parameters": parameters,
        "budget": "200 tests",
        "grid": {"agent": ["pure-pursuit", "idm"]},
    }
    campaign = {"tools": {"edge": "boundary", "even": "sobol"}, "setups": {"s": setup}}
    farm_here("run", saved(folder / "campaign.yaml", campaign), "--out", folder / "out")
    return folder / "out"


@pytest.fixture
def page(mapped, opened):
    with opened(mapped / "report.html", viewport={"width": 390, "height": 800}) as page:
        yield page


def test_a_notebook_gets_the_map_its_sentences_and_the_worse_agent(mapped):
    results = farm.Results(mapped)
    blind, both = results.safety("s[agent=pure-pursuit]"), results.safety()

    assert blind.parameters[0] == "offset_m" and blind.sentences[0].startswith(
        "No failure with offset_m above"
    )
    places = [(55, 2.5), (55, 1), (11, 1), (500, 2.5)]
    assert [blind.verdict(gap_m=gap, offset_m=aside, ego_kmh=55) for gap, aside in places] == [
        "passed",
        "failed avoidably",
        "unavoidable",
        "not explored",
    ]
    assert blind.figure("gap_m", ego_kmh=50).axes[0].get_ylabel() == "offset_m"
    assert (
        both.sentences[0].startswith("s[agent=pure-pursuit] is worse with") and "<svg" in both._repr_html_()
    )


def test_a_grids_cells_share_their_seeds_and_tools_rank_by_distinct_avoidable_collisions(mapped):
    results = farm.Results(mapped)
    even, summary = results.tests.query("tool == 'even'"), results.summary.set_index(["setup", "tool"])

    assert (even.groupby("index").gap_m.nunique() == 1).all()
    own = even.query("agent == 'pure-pursuit' and avoidable == True")
    cells = set(zip((own.gap_m - 10) // 5, own.offset_m // 0.3, (own.ego_kmh - 40) // 2, strict=True))
    blind = summary.loc["s[agent=pure-pursuit]"]
    assert blind.distinct_avoidable["even"] == len(cells) < blind.avoidable["even"] < blind.collisions["even"]
    assert blind.distinct_avoidable.is_monotonic_decreasing and not summary.obes.any()


def test_the_reader_cuts_the_map_and_plays_a_collision(page):
    page.get_by_text("Choose the other parameters").first.click()
    explorer = page.locator(".explorer").first

    def verdict_at(share):
        canvas = explorer.locator("canvas")
        canvas.click(position={"x": share * canvas.bounding_box()["width"], "y": 20})
        return explorer.locator("output").text_content().rpartition(": ")[2]

    explorer.get_by_label("Upwards").select_option("ego_kmh")
    explorer.get_by_role("slider").fill("0.95")
    assert (verdict_at(0.3), verdict_at(0.9)) == ("failed avoidably", "passed")
    explorer.get_by_role("slider").fill("0.05")
    assert verdict_at(0.3) == "unavoidable"
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    page.get_by_role("row").filter(has_text="Collided avoidably").first.get_by_role("button").click()
    player = page.locator(".player")
    player.get_by_text("Speed of obstacle").wait_for()
    assert "the careful driver avoids it" in player.text_content() and player.locator(".rival").count() == 1


def test_an_estimate_holds_the_truth_resumes_and_gates(ray_cluster, tmp_path):
    parameters = {"gap_m": 60, "offset_m": {"normal": [WIDTH_M + 0.31, 0.1]}, "ego_kmh": [40, 60]}
    campaign = saved(tmp_path / "c.yaml", {"setups": {"s": SETUP | {"parameters": parameters}}})
    flags = ["estimate", campaign, "--tests", "1000", "--seed", "3", "--json", "--out"]

    line = json.loads(farm_here(*flags, tmp_path / "out"))
    assert line["low"] < 0.00097 < line["high"] < 0.002 and line["tests"] == 1000
    assert line["avoidable_probability"] == line["probability"]
    assert "Likeliest failures" in (tmp_path / "out/report.html").read_text()

    for ended in ("runs", "files"):
        shutil.rmtree(tmp_path / "out" / ended)
    assert json.loads(farm_here(*flags, tmp_path / "out", "--max-probability", "0.001", status=3)) == line
    assert farm.Results(tmp_path / "out").estimates.high[0] == line["high"]

    shutil.rmtree(tmp_path / "out/files")
    with pytest.raises(farm.InputError, match="an estimate is missing"):
        farm_here(*flags, tmp_path / "out", "--max-probability", "0.001")


def test_a_tool_gains_nothing_over_its_rivals_by_conditions_of_its_own(ray_cluster, write):
    road = "[(20, 20), (120, 20), (150, 50), (150, 150)]"
    tools = f"""
        import farm
        def fair(run): run.execute({road})
        def icy(run): run.execute(farm.Scenario(road={road}, conditions={{"friction": 0.1}}))
    """
    folder = write({"tools.py": tools})
    campaign = {"tools": {name: f"{folder}/tools.py:{name}" for name in ("fair", "icy")}}
    both = farm.run(
        campaign | {"setups": {"s": {"agent": "pure-pursuit", "speed_limit_kmh": 35}}}, folder / "out"
    )

    assert both.tests.set_index("tool").failure["icy"] == "lane_departure"
    assert both.summary.coverage.tolist() == [0, 0]
    assert "scenarios of icy don't score" in Summary.of([both.location]).notes[0]


@pytest.mark.parametrize(
    ("tool", "sentence"),
    [("random", "no tool searched there, so that is no limit"), ("apex", "lies between 15 and 80")],
)
def test_only_a_search_gives_a_grid_a_limit(ray_cluster, tmp_path, tool, sentence):
    setup = {"agent": "pure-pursuit", "budget": "4 tests", "grid": {"speed_limit_kmh": [15, 80]}}
    farm.run({"tools": {tool: tool}, "setups": {"s": setup}}, tmp_path)

    assert sentence in (tmp_path / "report.html").read_text()


def test_a_comparison_maps_where_one_is_worse_and_gates_on_progress_and_failures(ray_cluster, write):
    rows = "".join(f"{gap},{aside / 4}\n" for gap in range(40, 100, 6) for aside in range(12))
    folder = write({"tests.csv": f"gap_m,offset_m\n{rows}"})
    agents = ["--agent", "blind=pure-pursuit", "--agent", "careful=careful-driver", "--redrives", "0"]
    flags = ["compare", folder / "tests.csv", "--scenario", "obstacle", *agents, "--out", folder / "out"]

    verdict = farm_here(*flags, "--max-failures", "0")
    assert verdict.startswith("careful is safer") and "careful is clearly worse in progress" in verdict
    assert "blind is worse with offset_m below" in (folder / "out/report.html").read_text()
    farm_here(*flags, "--max-worse", "progress=5%", "--junit", folder / "gate.xml", status=3)
    assert 'type="gate"' in (folder / "gate.xml").read_text()
