"""Three authors go through two competitions in Chromium, on a real farm that is restarted in the finals."""

import json
import re
import socket
import zipfile

import pytest
from playwright.sync_api import expect

from tests.operations.portal.browsing import fits, press, sign_in, upload
from tests.regression.program import BEST, BY_ID, WORST
from tests.regression.program import program as prioritiser
from tests.regression.roads import random_cases, write_cases
from tests.release.standing_farm import serving, wait_until
from tests.support.farms import farm_here

GENERATOR = """
import math, os
def search(run):
    print("seed", run.seed, "sees", os.path.exists({state!r} + "/farm.sqlite"))
    for r in [18, 24, 32, 45, 60, 75][:{different}]:
        run.execute([(100 + r * math.cos(k / 3), 100 + r * math.sin(k / 3)) for k in range(9)])
"""
FILES = {
    "cup.yaml": "setups: {known: {budget: 6 tests, oob_tolerance: 0.01}}",
    "cup-final.yaml": "seed: 987654321\ntools: {held: held/held.py:search}\n"
    "setups: {unheard: {budget: 6 tests, oob_tolerance: 0.02, repetitions: 2}}",
    "held/held.py": "import os, time\ndef search(run):\n    run.execute([(20, 20), (90, 90)])\n"
    "    while os.path.exists(os.environ['HOLD_FILE']):\n        time.sleep(0.2)\n",
    "order.yaml": "track: regression\nsource: open.jsonl\nsetups: {known: {repetitions: 1}}",
    "order-final.yaml": "track: regression\nsource: unheard.jsonl\ntools: {random: random}\n"
    "setups: {unheard: {repetitions: 6, split: tests, train_share: 0.3}}",
}
SLOW = {"timeout": 180_000}


def card(page, name):
    return page.locator("#competitions .card", has_text=f"Competition {name}")


def enter(page, competition, name, source, ending="done"):
    upload(page, f"{name}.py", source, f"Competition {competition}")
    expect(page.locator("#job h2")).to_have_text(name)
    expect(page.locator("#log")).to_contain_text(f"The job ended as {ending}.", **SLOW)


def open_phase(page, url, tokens, state):
    sign_in(page, url, tokens["ann"], 390)
    enter(page, "cup", "wide", GENERATOR.format(state=state, different=6))
    expect(page.locator("#log")).to_contain_text("sees False")
    press(page, "Choose for the final")
    enter(page, "cup", "idle", GENERATOR.format(state=state, different=0))
    expect(card(page, "cup")).to_contain_text("used 2 of 2 entries. Your chosen entry counts: wide")
    upload(page, "third.py", "def search(run): ...", "Competition cup")
    expect(page.locator("#banner")).to_contain_text("no entry left")
    enter(page, "order", "best", prioritiser(BEST))
    assert fits(page)

    sign_in(page, url, tokens["bob"])
    enter(page, "cup", "narrow", GENERATOR.format(state=state, different=1))
    enter(page, "cup", "typo", "def search(run):\n    {}['x']", "failed")
    expect(page.locator("#job .bad")).to_contain_text("KeyError: 'x' (typo.py, line 2)")
    assert 'File "typo.py", line 2' in (log := page.locator("#log").inner_text()) and state not in log
    expect(card(page, "cup")).to_contain_text(
        "used 1 of 2 entries. Your latest finished entry counts: narrow"
    )
    enter(page, "order", "by_id", prioritiser(BY_ID))

    sign_in(page, url, tokens["cy"])
    enter(page, "cup", "idle", GENERATOR.format(state=state, different=0))
    enter(page, "order", "worst", prioritiser(WORST))
    expect(card(page, "order").locator("td.name")).to_have_text(["ann", "bob", "cy"])


def all_that_an_author_can_read(page, served, token):
    def read(target):
        return page.request.get(served.url + target, headers={"Authorization": f"Bearer {token}"}).text()

    jobs = [job["id"] for job in json.loads(read("/jobs"))["submitted"]]
    targets = [
        "/status.json",
        "/competitions",
        "/competitions/report?name=cup",
        "/competitions/results?name=cup",
    ]
    answers = [*map(read, targets), *(read(f"/job/log?job={job}") for job in jobs)]
    return "".join(
        [*answers, *(served.read(served.page_url + at).decode() for at in ("/status.json", "/metrics"))]
    )


@pytest.mark.starts_ray
@pytest.mark.timeout(900)
def test_three_authors_reach_two_finals_reports_through_a_restart(page, program, write, tmp_path):
    program("bwrap")
    folder, state, hold = write(FILES), tmp_path / "state", tmp_path / "hold"
    write_cases(folder / "open.jsonl", random_cases(100))
    write_cases(folder / "unheard.jsonl", random_cases(60, seed=1))
    people = {"ann": "author", "bob": "author", "cy": "author", "ops": "operator"}
    tokens = {
        name: farm_here("token", "add", name, "--role", role, "--state", state).strip()
        for name, role in people.items()
    }
    (tmp_path / "ops").write_text(tokens["ops"])
    hold.touch()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = f"--port={free.getsockname()[1]}"

    with serving(state, hold, port) as served:
        there = ["--address", served.url, "--token-file", tmp_path / "ops"]
        for name in ("cup", "order"):
            limits = ["--final", folder / f"{name}-final.yaml", "--entries", 2, "--deadline", "2999-01-01"]
            farm_here("competition", "open", name, folder / f"{name}.yaml", *limits, *there)
        open_phase(page, served.url, tokens, str(state))
        sign_in(page, served.url, tokens["ops"])
        card(page, "cup").get_by_role("button", name="Close entries").click()
        press(page, "Yes")
        wait_until(lambda: list(state.glob("jobs/*/results/tests/held*")))
        assert not re.search(
            "unheard|987654321|baseline", all_that_an_author_can_read(page, served, tokens["ann"])
        )
        press(page, "Drain")
        expect(page.locator("#nodes")).to_contain_text("drained")
        press(page, "Close entries", "Yes")
        expect(card(page, "order")).to_contain_text("under way")
        live = page.context.browser.new_page()
        live.goto(served.page_url)
        expect(live.locator("#machines")).to_contain_text("drained")

    expect(live.locator("body")).to_contain_text("The farm was stopped")
    live.close()
    expect(page.locator("#banner")).to_contain_text("Still trying")
    hold.unlink()
    with serving(state, hold, port) as served:
        expect(page.locator("#nodes")).to_contain_text("drained")
        assert "was drained before the restart" in farm_here("status", *there)
        press(page, "Take back")
        for name in ("cup", "order"):
            expect(card(page, name).locator(".verdict").first).to_be_visible(**SLOW)
        with page.expect_download() as download:
            card(page, "cup").get_by_role("button", name="Download everything").click()
        page.screenshot(path=tmp_path / "operator.png", full_page=True)

        sign_in(page, served.url, tokens["cy"], 390)
        rows = card(page, "cup").locator(".final tbody tr")
        expect(rows.locator("td.name")).to_have_text(["ann", "bob", "held (baseline)", "cy"])
        expect(rows.locator("td:nth-child(5)")).to_have_text(
            ["6", "1", "1", "0"]
        )  # The counted entries' OBEs.
        ranked = card(page, "order").locator(".final table").first.locator("td.name").all_inner_texts()
        assert (ranked[0], ranked[3]) == ("ann", "cy")
        page.screenshot(path=tmp_path / "author.png", full_page=True)
        assert fits(page)
        card(page, "order").get_by_role("button", name="Open the final's report").click()
        expect(page.locator("body")).to_contain_text(
            re.compile("ann wins on AUC.*over every rival is significant")
        )

    everything = zipfile.ZipFile(download.value.path())
    names = "\n".join(everything.namelist())
    assert re.search(r"entries/bob/\w+/files/upload/typo.py", names) and "final/results/report.html" in names
    log = everything.read("final/log.txt").decode()
    assert "The job was stopped" in log and "sees False" in log and "sees True" not in log
    assert json.loads(everything.read("competition.json"))["final"]["seed"] == 987654321
