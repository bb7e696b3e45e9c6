import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from defusedxml.ElementTree import parse
from playwright.sync_api import expect

from farm.core.errors import InputError
from farm.driving.failures.compare.pairs import DrivenRoad, Pair
from farm.driving.oracle.records import Finding
from tests.support.farms import farm_here
from tests.support.rehearsed import json_lines

AGENTS = ["--agent", "old=pure-pursuit", "--agent", "<new>={kind: pure-pursuit, params: {look_ahead_s: 1.6}}"]
SLOW = ["--speed-limit", 40]

# Each road's height says what happens on it. The agent with params is the new one.
SIMULATOR = """
from pathlib import Path
import numpy as np
import farm

class Moody:
    def drive(self, road, setup):
        height, is_new, seen = road.points[0, 1], bool(setup.agent_options.params), Path(__file__ + ".seen")
        veers = is_new and (height == 50 or (height == 100 and not seen.exists()))
        if veers and height == 100:
            seen.touch()
        x, y = road.lane_centre[3:].T
        x = x * np.nan if is_new and height == 150 else x
        along = np.arange(len(x))
        return farm.Trace(along / 10, x, y + veers * 0.3 * np.maximum(0, along - 70), 0 * y, 0 * y + 10)
"""


def pair_of(*roads):
    """Each road is two words: the first letters of the old agent's outcomes, and of the new one's."""
    outcomes = {"p": "pass", "f": "fail", "e": "error"}
    driven = []
    for road in roads:
        old, new = ([Finding(outcomes[letter]) for letter in word] for word in road.split())
        driven.append(DrivenRoad(road, np.empty(0), {"old": old, "new": new}))
    return Pair("old", "new", driven)


def straight_roads(*heights):
    lines = (json.dumps({"id": f"at {y}", "road_points": [[20, y], [180, y]]}) for y in heights)
    Path("roads.jsonl").write_text("\n".join(lines))
    return "roads.jsonl"


@pytest.mark.parametrize(
    ("regressed", "fixed", "p_value", "claim"),
    [
        (9, 1, 22 / 1024, "old is safer than new"),
        (0, 6, 2 / 64, "new is safer than old"),
        (3, 0, 2 / 8, "old looks safer than new, but that may be chance"),
        (0, 0, 1, "Neither old nor new is safer"),
    ],
)
def test_only_disagreements_decide_who_is_safer(regressed, fixed, p_value, claim):
    pair = pair_of(*["p f"] * regressed, *["f p"] * fixed, *["p p", "f f"] * 20)

    assert pair.p_value == pytest.approx(p_value)
    assert pair.sentence().startswith(claim)


def test_gate_counts_regressions_and_the_errors_that_may_hide_one():
    pair = pair_of("ppp fff", "ppp fef", "ppp fpf", "pfp fff", "ppp fee", "p e", "e e", "f e", "e p", "f p")

    assert [road.id for road in pair.held_against] == ["ppp fff", "ppp fef", "ppp fee", "p e", "e e"]


def test_comparison_agrees_with_simulate_and_carries_on_after_a_stop(rehearsals):
    suite = rehearsals.campaign("suite")
    command = ["compare", suite, *AGENTS, *SLOW, "--out", "out", "--junit", "ci/junit.xml"]
    rehearsals.runs_left = 1
    with pytest.raises(InterruptedError):
        farm_here(*command)
    rehearsals.runs_left = 1 + 2 * 2

    (line,) = json_lines(*command, "--max-regressions", 0, status=3)

    old, new = (
        {
            one["id"]
            for one in json_lines("simulate", suite, *SLOW, "--agent", agent)
            if one["outcome"] == "fail"
        }
        for agent in (flag.partition("=")[2] for flag in AGENTS[1::2])
    )
    assert set(line["regressed"]) == new - old != set() and set(line["fixed"]) == old - new
    assert (line["tests"], line["failed"], line["baseline_failed"]) == (8, len(new), len(old))
    assert [case.get("name") for case in parse("ci/junit.xml").findall(".//failure/..")] == line["regressed"]
    page = Path("out/report.html").read_text()
    assert "safer than &lt;new&gt;" in page and "<new>" not in page
    assert page.count("<figure") == len(old ^ new)
    assert json_lines(*command, "--max-regressions", len(new - old)) == [line]
    assert rehearsals.drives == 16 + 2 * 2 * len(old ^ new)
    with pytest.raises(InputError, match="differ from these in the agents"):
        farm_here(*command, "--friction", 0.5)


def test_disagreements_are_driven_again_where_drives_may_differ(rehearsals, write):
    simulator = f"{write({'moody.py': SIMULATOR})}/moody.py:Moody"
    flags = ["--simulator", simulator, "--max-regressions", 1, "--out", "out"]

    (line,) = json_lines("compare", straight_roads(20, 50, 100, 150, 900), *AGENTS, *flags, status=3)

    listed = [line[key] for key in ("regressed", "flaky", "errors", "invalid")]
    assert listed == [["at 50"], ["at 100"], ["at 150"], ["at 900"]]
    assert rehearsals.drives == 2 * (4 + 2 * 2)


def test_search_finds_regressions_that_the_suite_misses(rehearsals):
    (line,) = json_lines("compare", straight_roads(100), *AGENTS, *SLOW, "--search", 12, "--out", "out")
    (again,) = json_lines("compare", "out/found.jsonl", *AGENTS, *SLOW, "--out", "again")

    assert line["regressed"] == [] and line["p_value"] == 1
    assert again["regressed"] == line["found"] != []


@pytest.mark.parametrize(
    ("agents", "height", "message"),
    [
        (AGENTS[:2], 100, "two or more"),
        (AGENTS[:2] * 2, 100, "given twice"),
        ([*AGENTS, "--agent", "dave2"], 100, "NAME=AGENT"),
        ([*AGENTS, "--agent", "mine=gone.py:act"], 100, "no such file"),
        (AGENTS, 900, "None of the roads is valid"),
    ],
)
def test_bad_input_leaves_nothing_behind(rehearsals, agents, height, message):
    with pytest.raises(InputError, match=message):
        farm_here("compare", straight_roads(height), *agents, "--out", "out")

    assert not Path("out").exists()


def test_a_road_that_changed_plays_with_both_agents_in_the_pages_colours(rehearsals, opened):
    agents = [word.replace("<new>", "look-further-ahead") for word in AGENTS]
    (line,) = json_lines("compare", straight_roads(100), *agents, *SLOW, "--search", 12, "--out", "out")

    with opened(Path("out/report.html").resolve(), viewport={"width": 390, "height": 800}) as page:
        colours = page.locator("figure text", has_text=re.compile("^(old passes|look-further-ahead fails)"))
        passer, failer = (colours.nth(n).evaluate("text => getComputedStyle(text).fill") for n in (0, 1))
        page.locator("tr", has_text=line["found"][-1]).get_by_role("button", name="Play").click()
        expect(page.locator(".rival")).to_have_css("fill", passer)
        expect(page.locator(".car")).to_have_css("fill", failer)
        expect(page.locator(".rival")).not_to_have_attribute(
            "points", page.locator(".rival").get_attribute("points")
        )
        assert "fail: Car drove out" in page.locator(".player").inner_text()
        _, _, folder, *flags = shlex.split(page.locator("dialog pre").inner_text())

    farm_here("show", folder, "--index", flags[flags.index("--index") + 1], "--out", "drive.html")
    with opened(Path("drive.html").resolve()) as page:
        expect(page.locator(".car")).to_have_css("fill", failer)
        assert "old (pass)" in page.locator(".player").inner_text()


def test_scenarios_are_not_labelled_with_the_road_and_speed_of_the_setup(rehearsals):
    Path("tests.csv").write_text("ego_kmh,gap_m\n30,60")
    agents = ["--agent=old=careful-driver", "--agent=new=idm"]

    farm_here("compare", "tests.csv", "--scenario=obstacle", *agents, "--out=out")

    page = Path("out/report.html").read_text()
    assert "OOB tolerance" in page and "Map and lane" not in page
