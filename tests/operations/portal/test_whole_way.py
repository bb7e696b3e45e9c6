"""An author's and an operator's whole way through the portal, in Chromium, on a real standing farm."""

import json
import zipfile

import pytest
from playwright.sync_api import expect

from tests.operations.portal.browsing import fits, press, sign_in, upload
from tests.release.standing_farm import serving
from tests.support.farms import farm_here

GENERATOR = """
def search(run):
    while True:
        run.execute([(20, 20), (60, 30 + 60 * run.rng.random()), (100, 40), (150, 90)])
"""
WAITING = "import time\ndef search(run):\n    run.execute([(20, 20), (90, 90)])\n    time.sleep(600)\n"
RULES = "setups: {tight: {budget: 4 tests, oob_tolerance: 0.01}}"
SLOW_MS = 180_000


@pytest.fixture(scope="module")
def standing(tmp_path_factory, _own_state_folder):
    folder = tmp_path_factory.mktemp("portal")
    people = {"ann": "author", "ops": "operator"}
    tokens = {
        name: farm_here("token", "add", name, "--role", role, "--state", folder / "state").strip()
        for name, role in people.items()
    }
    (folder / "rules.yaml").write_text(RULES)
    (folder / "ops").write_text(tokens["ops"])
    with serving(folder / "state", folder / "hold") as served:
        farm_here(
            "competition",
            "open",
            "cup",
            folder / "rules.yaml",
            "--address",
            served.url,
            "--token-file",
            folder / "ops",
        )
        yield served, tokens


@pytest.mark.starts_ray
def test_an_author_and_an_operator_each_go_their_whole_way(standing, page, tmp_path):
    (served, tokens), author, width = standing, "ann", 390
    job = page.locator("#job")
    sign_in(page, served.url, "not-the-right-token", width)
    expect(page.locator("#banner")).to_contain_text("missing or wrong")
    sign_in(page, served.url, tokens[author], width)
    expect(page.locator("#jobs")).to_contain_text("None yet.")
    expect(page.locator("#nodes")).to_be_hidden()

    upload(page, "broken.py", "def search(run:", "Trial demo")
    expect(page.locator("#banner")).to_contain_text("line 1")
    upload(page, "mine.py", GENERATOR, "Competition cup")
    expect(job.locator("#log")).to_contain_text("The job ended as done.", timeout=SLOW_MS)
    expect(page.locator("#competitions td.name").filter(has_text=author)).to_be_visible()
    with page.expect_download() as download:
        press(page, "Download results")
    assert "report.html" in zipfile.ZipFile(download.value.path()).namelist()
    assert fits(page)
    page.screenshot(path=tmp_path / "author.png", full_page=True)
    press(page, "Open the report")
    expect(page.get_by_role("heading", name="Leaderboard", exact=True)).to_be_visible()
    page.go_back()
    upload(page, "<b>slow.py", WAITING, "Competition cup")
    expect(job).to_contain_text("1 test", timeout=SLOW_MS)

    public = json.loads(served.read(f"{served.page_url}/status.json"))
    assert public["obes"] == [] and sum(shown["obes"] for shown in public["jobs"]) > 0

    sign_in(page, served.url, tokens["ops"], width)
    expect(page.locator("#owners li").filter(has_text=author)).to_contain_text("2 jobs")
    page.locator("#jobs button").first.click()
    press(page, "Pause")
    expect(job.locator(".heading .badge")).to_have_text("paused")
    press(page, "Continue")
    press(page, "Drain")
    expect(page.locator("#nodes")).to_contain_text("drained")
    press(page, "Take back")
    expect(page.locator("#nodes")).to_contain_text("idle")
    page.locator("#openCompetition").get_by_label("Name").fill(f"cup of {width}")
    page.locator("#rules").select_option("demo")
    page.get_by_label("Deadline").fill("2999-03-01T12:00")
    press(page, "Open")
    expect(page.locator("#competitions")).to_contain_text("open until 1 Mar 2999, 12:00")
    expect(page.locator("#competitions")).to_contain_text(f"Competition cup of {width}")
    assert fits(page)
    page.screenshot(path=tmp_path / "operator.png", full_page=True)

    sign_in(page, served.url, tokens[author], width)
    page.locator("#jobs button").first.click()
    press(page, "Cancel job", "Yes")
    expect(job.locator(".heading .badge")).to_have_text("cancelled", timeout=SLOW_MS)
