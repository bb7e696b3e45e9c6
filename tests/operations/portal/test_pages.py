"""The portal in Chromium when things go wrong, in front of a pretend pool."""

import os

import pytest
from playwright.sync_api import expect

from farm.driving.campaign.loading import load_campaign
from farm.operations.portal import result_routes
from tests.operations.portal.browsing import fits, pick, press, sign_in
from tests.operations.portal.conftest import job_of
from tests.operations.portal.test_routes import with_results

GENERATOR = "def search(run): ...\n"


@pytest.fixture
def banner(page):
    return page.locator("#banner")


def test_the_form_never_picks_a_competition(port, page, banner):
    for name in ("old", "cup"):
        port.farm.competitions.open(name, load_campaign("demo"))
    sign_in(page, port.url, port.tokens["ann"])
    setups = page.locator("#setups")
    expect(setups).to_contain_text("Competition cup")
    expect(setups).to_have_value("")
    setups.select_option("Competition cup")
    pick(page, "mine.py", GENERATOR)

    port.farm.close("cup")

    expect(banner).to_contain_text("Competition cup has closed")
    expect(setups).to_have_value("")
    press(page, "Submit")
    setups.select_option("Trial demo")
    page.get_by_label("Repetitions").fill("0")
    setups.select_option("Competition old")
    press(page, "Enter old")
    expect(page.locator("#job h2")).to_have_text("mine")
    assert [job["competition"] for job in port.farm.store.records()] == ["old"]


def test_each_failure_is_told_as_what_it_is(port, page, banner, tmp_path):
    sign_in(page, port.url, "né", 390)
    expect(banner).to_contain_text("a character that no token has")
    sign_in(page, port.url, f"\u201c{port.tokens['ann']}\u201d\u200b", 390)
    page.locator("#setups").select_option("Trial demo")
    (file := tmp_path / "mine.py").write_text("")
    page.locator("[type=file]").set_input_files(file)
    page.locator("[type=file]").evaluate("input => input.files[0].lastModified")  # As a real dialog notes it.
    file.write_text(GENERATOR)
    os.utime(file, (0, 2e9))
    press(page, "Run the trial")
    expect(banner).to_contain_text("mine.py has changed since you picked it")

    pick(page, "mine.py", GENERATOR)
    page.route("**/jobs/upload*", lambda route: route.abort(), times=1)
    press(page, "Run the trial")
    expect(banner).to_contain_text("doesn't answer. Try again")
    page.get_by_label("Function or class").fill("x" * 3000)
    press(page, "Run the trial")
    expect(banner).to_contain_text("xxx")
    expect(banner).to_be_in_viewport(ratio=1)
    assert fits(page)

    job = port.farm.store.find(port.submit("ann", job_of(name="early")))
    job.update(status="cancelled", error="y" * 3000)
    press(page, "early", "Download results")
    expect(banner).to_contain_text("it ended before it began")
    assert fits(page)


def test_a_reload_keeps_the_job_and_the_next_person_finds_nothing(port, page, monkeypatch):
    job = port.farm.store.find(with_results(port, port.submit("ann", job_of(name="mine"))))
    sign_in(page, port.url, port.tokens["ann"])
    press(page, "mine", "Cancel job", "No")
    page.reload()
    expect(page.locator("#job")).to_contain_text(job.id)
    assert port.farm.controls.calls == []

    job.update(status="done")
    monkeypatch.setattr(result_routes, "_LINK_LASTS_S", -1)
    press(page, "Open the report")
    page.get_by_role("link", name="Back to the portal").click()
    pick(page, "secret.py", GENERATOR)
    port.farm.people.revoke("ann")
    expect(page.locator("#banner")).to_contain_text("revoked")
    sign_in(page, port.url, port.tokens["ops"])

    expect(page.locator("#me")).to_contain_text("ops")
    expect(page.locator("[type=file]")).to_have_value("")
    expect(page.locator("#job")).to_be_empty()


def test_an_operator_finds_old_jobs_and_heavy_users(port, page):
    first = port.farm.store.find(port.submit("ann", job_of(name="needle")))
    first.update(status="cancelled")
    for number in range(55):
        (port.farm.store.path / str(number)).mkdir()
        bob = port.farm.people.holder_of(port.tokens["bob"])
        port.farm.store.add(str(number), first.plan(), bob, 2e9 + number, status="done")
    sign_in(page, port.url, port.tokens["ops"])
    rows = page.locator("#jobs li")

    press(page, "6 older")
    expect(rows).to_have_count(6)
    page.get_by_label("Search the jobs").fill("ann cancelled")
    expect(rows).to_have_count(1)
    press(page, "Sort by use")
    expect(page.locator("#owners li").first).to_contain_text("bob")
