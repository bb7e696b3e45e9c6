"""A campaign through Ray, with the real javac, JUnit, JaCoCo and PIT."""

import json
import shutil

import pandas as pd
import psutil
import pytest

from tests.java.samples import CLASS, SUBJECT, SUM, junit, runtool, writing
from tests.support.farms import background, farm_here, kill_family, living, wait_until


def campaign_file(folder, classes, tools, **setups):
    values = {
        "track": "java",
        "parallel_runs": 2,
        "tools": {name: {"runtool": str(path)} for name, path in tools.items()},
        "subjects": {
            "ours": {
                "classpath": [str(classes / "subject")],
                "classes": [CLASS],
                "sources": str(folder / "src"),
            }
        },
        "setups": {name: {"budget": budget, "memory": "200MB"} for name, budget in setups.items()},
    }
    (folder / "src/org/example").mkdir(parents=True)
    (folder / "src/org/example/Counter.java").write_text(SUBJECT)
    (folder / "campaign.yaml").write_text(json.dumps(values))
    return folder / "campaign.yaml"


def scores(folder):
    return pd.read_parquet(folder / "scores.parquet").set_index("tool")


@pytest.mark.starts_ray
def test_a_campaign_with_a_hanging_tool_and_exiting_tests_is_killed_and_resumed(classes, tmp_path, farm_cli):
    out, starts, held, gate = (tmp_path / name for name in ("out", "starts", "held", "gate"))
    exiting = junit("T", sum=SUM, exits="System.exit(0);")
    tools = {
        "exits": runtool(tmp_path / "exits", prepare=f"echo >> {starts}; {writing('T', exiting)}"),
        # Until the gate opens it keeps the campaign from ending; after that it hangs past its budget.
        "hangs": runtool(
            tmp_path / "hangs",
            "sleep 600",
            f"{writing('T', junit('T', sum=SUM))}; [ -e {gate} ] || {{ echo $$ > {held}; sleep 600; }}",
        ),
    }
    with background(
        tmp_path / "log", "run", campaign_file(tmp_path, classes, tools, short="4s"), "--out", out
    ) as farm:
        wait_until(
            lambda: list(out.glob("stages/exits-*-02.parquet")) and held.exists() and held.read_text(), 400
        )
        tool = psutil.Process(int(held.read_text()))
        kill_family(farm.pid)
    wait_until(lambda: not living([tool]))
    gate.touch()

    resumed = farm_cli("resume", out, timeout=500)

    assert resumed.returncode == 0, resumed.stderr
    assert starts.read_text() == "\n", "a stored generation was repeated"
    table = scores(out)
    columns = ["generation", "tests", "broken", "lines_covered", "mutants_killed"]
    assert table[columns].to_numpy().tolist() == [["ok", 2, 1, 4, 5], ["timeout", 1, 0, 4, 5]]
    assert 0 < table.score["hangs"] <= (table.score["exits"] + 0.5) / 2
    assert "hangs ran out of time in 1 run" in (out / "report.html").read_text()


def test_shards_are_merged_and_rescored_without_their_tool(ray_cluster, classes, tmp_path, opened):
    test = junit("T", "import org.help.Three;", sum="assertEquals(6, Counter.sum(Three.value()));")
    tool = runtool(tmp_path / "tool", writing("T", test), 'printf "CLASSPATH\\n1\\n$PWD/own.jar\\n"')
    shutil.move(shutil.make_archive(tmp_path / "own", "zip", tool), tool / "own.jar")
    campaign = campaign_file(tmp_path, classes, {"mine": tool}, short="60s", long="120s")
    for shard in (1, 2):
        farm_here("run", campaign, "--shard", f"{shard}/2", "--out", tmp_path / f"shard{shard}")
    farm_here("merge", tmp_path / "shard1", tmp_path / "shard2", "--out", tmp_path / "first")
    farm_here("report", tmp_path / "first")
    assert "lacks package org.help" in (tmp_path / "first" / "report.html").read_text()
    shutil.rmtree(tool)

    farm_here("rescore", tmp_path / "first", "--out", tmp_path / "second", "--classpath", classes / "helper")

    first, second = scores(tmp_path / "first"), scores(tmp_path / "second")
    assert (first.mutants_killed.tolist(), second.mutants_killed.tolist()) == ([0, 0], [5, 5])
    assert first.generation_s.tolist() == second.generation_s.tolist()
    assert second[["class", "budget_s"]].to_numpy().tolist() == [[CLASS, 60], [CLASS, 120]]

    shutil.rmtree(tmp_path / "src")
    farm_here("report", tmp_path / "second")
    with opened(tmp_path / "second" / "report.html", viewport={"width": 390, "height": 800}) as page:
        for title in ("Leaderboard", "Means by class"):
            score = page.locator(".card", has=page.locator("h4", has_text=title)).locator("td.bar").first
            assert score.bounding_box()["x"] + score.bounding_box()["width"] < 390
        mutants = page.locator(".card", has_text="Surviving mutants")
        mutants.get_by_role("searchbox").fill("line 22, multiplication")
        mutants.get_by_role("button", name="Show").first.click()
        line = page.locator(".gaps .missed", has_text="return n * 2;")
        assert "multiplication with division" in line.locator("+ .mutant").inner_text()
