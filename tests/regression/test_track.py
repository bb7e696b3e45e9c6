"""`farm evaluate` as a track of the engine, through Ray."""

import json
import os
import re
import signal

import pandas as pd
import pytest
from playwright.sync_api import expect

from farm.core.errors import InputError
from tests.driving.analysis.measures.scripted import failing, passing, write_folder
from tests.regression.roads import random_cases, write_cases
from tests.regression.servers import raw_server
from tests.regression.test_commands import farm, lines
from tests.support.farms import ray_processes

pytestmark = pytest.mark.usefixtures("ray_cluster")

QUICK_TOOLS = ["--tool", "random", "--tool", "sharpest"]


@pytest.fixture
def labelled(tmp_path):
    return write_cases(tmp_path / "labelled.jsonl", random_cases(40))


def answers(folder):
    calls = pd.read_parquet(folder / "calls.parquet")
    return [(call.tool, call.repetition, call.track, list(call.ids)) for call in calls.itertuples()]


def kill_the_caller():
    for process in ray_processes("run_stages"):
        os.kill(process.pid, signal.SIGKILL)


def test_evaluate_compares_built_in_tools_on_ray_with_servers(tmp_path, labelled):
    out, offered = tmp_path / "out", []
    with (
        raw_server(lambda ids: offered.append(ids) or ids, ["Prioritize"], name="<b>&") as honest,
        raw_server(lambda ids: ids * 2, name="stutter") as faulty,
    ):
        tools = [word for tool in ("farm", "detour", "random", honest, faulty) for word in ("--tool", tool)]
        result = farm("evaluate", labelled, *tools, "--repetitions", 4, "--out", out, "--json")

    assert result.exit_code == 0, result.stderr
    means = {(line["tool"], line["track"]): line for line in lines(result)}
    assert means["farm", "prioritize"]["apfdc_textbook"] > means["random", "prioritize"]["apfdc_textbook"]
    assert (means["stutter", "prioritize"]["failed"], means["stutter", "prioritize"]["apfd"]) == (4, 0)
    assert "stutter failed 4 of 4 prioritisation calls (repeated_ids)" in result.stderr
    assert json.loads(farm("report", out, "--json").stdout)["tools"] == lines(result)

    calls, splits = pd.read_parquet(out / "calls.parquet"), pd.read_parquet(out / "splits.parquet")
    suites = splits[splits.part == "suite"].groupby("repetition").id.agg(list)
    assert len(calls) == 5 * 4 * 2
    assert suites.tolist() == offered
    for call in calls.query("track == 'prioritize' and status == 'ok'").itertuples():
        assert sorted(call.ids) == sorted(suites[call.repetition])

    page = (out / "report.html").read_text(encoding="utf-8")
    assert "<b>&" not in page
    for text in (
        "&lt;b&gt;&amp;",
        "Fault detection by time",
        "APFDc (competition)",
        "Mann-Whitney",
        "more than once",
    ):
        assert text in page


def test_evaluate_reads_the_competitions_json_and_says_when_durations_lack(tmp_path):
    tests = [
        {"_id": {"$oid": case.id}, "road_points": [{"x": x, "y": y} for x, y in case.points.tolist()]}
        | {"meta_data": {"test_info": {"test_outcome": "FAIL" if case.failed else "PASS"}}}
        for case in random_cases(40)
    ]
    (source := tmp_path / "tests.json").write_text(json.dumps(tests))
    with raw_server(list) as address:
        result = farm("evaluate", source, "--tool", address, "--repetitions", 1, "--out", tmp_path / "out")

    assert "AUC" in result.stdout
    assert "APFDc" not in result.stdout
    assert "The source has no durations" in result.stderr
    assert "The source has no durations" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


def test_shards_merge_and_resume_into_the_whole_evaluation(tmp_path, labelled):
    whole, shard, merged = (tmp_path / name for name in ("whole", "shard", "merged"))
    farm("evaluate", labelled, *QUICK_TOOLS, "--repetitions", 3, "--out", whole)
    farm("evaluate", labelled, *QUICK_TOOLS, "--repetitions", 2, "--out", shard, "--shard", "1/2")

    assert "1 run of random (unfinished)" in farm("merge", shard, "--out", merged).stderr
    stored = {file: file.stat().st_mtime_ns for file in merged.glob("calls/*-01.parquet")}
    assert "4 of 6 runs are left" in farm("resume", merged, "--repetitions", 3).stderr

    assert answers(merged) == answers(whole)
    assert len(stored) == 2
    assert all(file.stat().st_mtime_ns == at for file, at in stored.items())
    write_cases(labelled, random_cases(40, seed=5))
    with pytest.raises(InputError, match="has changed"):
        farm("resume", merged, "--repetitions", 4)


def test_a_lost_worker_is_retried_and_a_crashed_run_is_no_zero(tmp_path, labelled):
    suites = []

    def answer(ids):
        """Loses the first run's worker once, and the second's every time."""
        suites.append(ids)
        if len(suites) != 2:
            kill_the_caller()
        return ids

    with raw_server(answer, ["Prioritize"], name="it") as address:
        result = farm(
            "evaluate", labelled, "--tool", address, "--repetitions", 2, "--out", tmp_path / "out", "--json"
        )

    runs = pd.read_parquet(tmp_path / "out" / "runs").sort_values("repetition")
    assert list(zip(runs.status, runs.attempts, strict=True)) == [("done", 2), ("crashed", 3)]
    assert [(line["calls"], line["failed"]) for line in lines(result)] == [(1, 0)]
    assert "1 run of it (crashed): left out of the means" in result.stderr


def test_a_failing_test_of_the_report_plays(tmp_path, opened):
    tests = [*map(failing, range(6)), *[passing()] * 6]
    source = write_folder(tmp_path / "driven", {"a": [tests]}, budget="12 tests")
    assert (
        farm(
            "evaluate",
            source,
            *QUICK_TOOLS,
            "--train-share",
            0,
            "--repetitions",
            1,
            "--out",
            tmp_path / "out",
        ).exit_code
        == 0
    )
    assert farm("report", tmp_path / "out", "--out", tmp_path / "page.html").exit_code == 0

    with opened(tmp_path / "page.html", viewport={"width": 390, "height": 800}) as page:
        assert page.get_by_text("Prioritisation: ").bounding_box()["y"] < 200
        page.locator("tr", has_text="a/main/1/2").get_by_role("button", name="Play").click()
        expect(page.locator("dialog h4")).to_have_text("a, setup main, run 1, test 2")
        expect(page.locator(".clock")).to_have_text(re.compile(r"^[1-9]\.\d s"))
