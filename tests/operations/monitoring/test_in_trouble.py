"""Real farms in trouble. The test does what the page advises, and the page must then be true again."""

import os
import re
import shlex
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright
from typer.testing import CliRunner

from farm.cli.main import app
from farm.operations.monitoring.terminal import ProgressDisplay
from tests.operations.conftest import QUIET_BROWSER
from tests.support.farms import FARM, farm_here, stored_runs, wait_until, write_campaign
from tests.support.hosts import Lab, bridged

SIMULATOR = """
import pathlib, time
import farm

class Moody(farm.BuiltinSimulator):
    def drive(self, road, setup):
        folder = pathlib.Path({folder!r})
        while (folder / "hang").exists():
            time.sleep(0.1)
        if (folder / "down").exists():
            raise OSError("the licence server is away")
        known = folder / str(hash(tuple(road.points[1])))
        if (folder / "picky").exists() and not known.exists():
            raise ValueError("not this road")
        known.touch()
        time.sleep(0 if (folder / "hurry").exists() else 0.5)
        return super().drive(road, setup)
"""
URL = "http://127.0.0.1:9464/"


@pytest.fixture
def lab(program, tmp_path):
    program("ip"), program("nft")
    if os.geteuid():
        pytest.skip("network namespaces need root")
    with bridged(["head", "one", "two"], hidden={}) as hosts, Lab(hosts, tmp_path, tls=False) as lab:
        lab.start_nodes()
        yield lab


@pytest.fixture
def page(lab, program, tmp_path):
    """A tab on the head's machine."""
    chromium = [*lab.hosts["head"].prefix, program("chromium", "chromium-browser")]
    (tmp_path / "chromium").write_text(f'#!/bin/sh\nexec {shlex.join(chromium)} "$@"\n')
    (tmp_path / "chromium").chmod(0o755)
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=tmp_path / "chromium", args=QUIET_BROWSER)
        yield browser.new_page()
        browser.close()


def on_head(lab, command):
    words = [*lab.hosts["head"].prefix, *FARM, *shlex.split(command)[1:]]
    return subprocess.run(words, env=lab.env, stdout=subprocess.PIPE, text=True, check=True).stdout


def start(lab, page, log, *command):
    farm = lab.start("head", log, *command, "--address", lab.address, "--linger", 0)
    wait_until(lambda: URL in lab.log(log))
    page.goto(URL)
    expect(page.locator("#finish")).to_contain_text("ends about")
    return farm


def is_held_up(page, words):
    expect(page.locator("#health .critical")).to_contain_text(re.compile(words))
    expect(page.locator("#finish .answer")).to_have_text("Held up")
    assert not re.search(r"\d \w+ left|no trouble", page.locator("main").inner_text())


def time_left_once_healthy(page):
    expect(page.locator("#health")).to_contain_text("Healthy")
    expect(page.locator("#finish")).to_contain_text("ends about")
    return page.evaluate("fetch('status.json').then(answer => answer.json())")["jobs"][0]["time_left_s"]


def through_an_outage_and_a_hang(lab, page, moods):
    on_head(lab, "farm drain two")
    expect(page.locator("#machines .answer")).to_have_text("2 nodes, 1 drained")
    before_s = time_left_once_healthy(page)

    (moods / "down").touch()
    is_held_up(page, r"No simulator works, with [1-9] roads? queued.*licence server is away")
    expect(page.locator("#machines .answer")).to_have_text("one")
    assert "drain" not in page.locator("#health").inner_text()
    assert "licence server is away" in on_head(lab, "farm status")
    (moods / "down").unlink()
    time_left_once_healthy(page)

    (moods / "hang").touch()
    is_held_up(page, "on one drive for")
    (moods / "hang").unlink()
    assert time_left_once_healthy(page) < 3 * before_s


def through_lesser_troubles(lab, page, moods, out):
    health = page.locator("#health")
    lab.hosts["two"].go_silent()
    expect(health).to_contain_text("two can't be reached")
    lab.hosts["two"].come_back()
    time_left_once_healthy(page)

    on_head(lab, "farm drain one")
    is_held_up(page, "Every simulator is drained")
    on_head(lab, health.locator("code").inner_text())
    time_left_once_healthy(page)

    (out / "tests").rename(out / "away")
    (out / "tests").touch()
    is_held_up(page, "results are not being written")
    (out / "tests").unlink()
    (out / "away").rename(out / "tests")
    time_left_once_healthy(page)

    (moods / "picky").touch()
    on_head(lab, health.locator("li", has_text="ended in error").locator("code").inner_text(timeout=60_000))
    expect(page.locator("#finish .answer")).to_have_text("Paused")
    (moods / "picky").unlink()


@pytest.mark.starts_ray
@pytest.mark.timeout(900)
def test_the_page_follows_a_farm_of_two_nodes_through_its_troubles(lab, page, tmp_path, tmp_path_factory):
    moods, out, banner = tmp_path_factory.mktemp("moods"), tmp_path / "the results", page.locator("#banner")
    (tmp_path / "moody.py").write_text(SIMULATOR.format(folder=str(moods)))
    simulator = {"kind": "moody.py:Moody", "wait_timeout": 5}
    campaign = write_campaign(tmp_path, budget="400 tests", repetitions=1, simulator=simulator)
    farm = start(lab, page, "run", "run", campaign, "--out", out)
    through_an_outage_and_a_hang(lab, page, moods)
    through_lesser_troubles(lab, page, moods, out)

    farm.terminate()
    expect(banner).to_contain_text("trial was stopped at")
    farm.wait(60)
    farm = start(lab, page, "resume", *shlex.split(banner.locator("code").inner_text())[1:])

    (moods / "down").touch()
    expect(banner).to_contain_text(re.compile("the job failed.*licence server is away"))
    expect(page.locator("#jobs summary .badge")).to_have_text("failed")
    assert farm.wait(60) == 1
    (moods / "down").rename(moods / "hurry")
    on_head(lab, f"{banner.locator('code').inner_text()} --address {lab.address} --linger 0")
    assert set(stored_runs(out).status) == {"done"}


def test_the_advice_for_a_job_whose_runs_all_crashed_runs_them_again(ray_cluster, tmp_path, monkeypatch):
    tools = dict.fromkeys(["a", "b c"], "adaptive.py:search")
    campaign = write_campaign(tmp_path, seconds=0, budget="4 tests", repetitions=1, tools=tools)
    mended, seen = (tmp_path / "adaptive.py").read_text(), []
    (tmp_path / "adaptive.py").write_text("def search(run):\n    raise KeyError('typo')\n")
    monkeypatch.setattr(ProgressDisplay, "update", lambda self, status: seen.append(status))
    CliRunner().invoke(app, ["run", str(campaign), "--out", str(tmp_path / "out")])
    [problem], [job] = seen[-1]["health"]["problems"], seen[-1]["jobs"]
    assert (problem["message"], job["progress"]) == ("trial: every run crashed. KeyError: 'typo'", 0)

    (tmp_path / "adaptive.py").write_text(mended)
    farm_here(*shlex.split(problem["advice"].split("`")[1])[1:])

    assert stored_runs(tmp_path / "out").status.tolist() == ["done", "done"]
