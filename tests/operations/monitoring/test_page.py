"""The live page in Chromium, on states that a small real campaign can't reach."""

import re

from playwright.sync_api import expect

from farm.engine.campaign.runs import RunKey
from farm.operations.monitoring.server import MonitorServer

MARKUP = "<img src=x onerror=alert(1)>"


def visit(page, server):
    page.goto(f"http://127.0.0.1:{server.port}/")


def test_one_bad_machine_among_a_thousand_simulators_is_on_the_first_screen(page, pretend, server):
    states = {f"gpu-{i}": ["busy"] * 8 for i in range(125)}
    pretend.open().tick(states=states)
    visit(page, server)
    expect(page.locator("#health")).to_contain_text("Healthy")
    expect(page.locator(".node .square")).to_have_count(1000)
    pretend.tick(states=states | {"gpu-99": ["lost"] * 8})

    expect(page.locator("#machines .answer")).to_have_text("gpu-99")
    expect(page.locator(".node .lost").first).to_be_in_viewport()
    expect(page).to_have_title("Needs attention · SDC Farm")
    with page.expect_popup() as opened:
        page.get_by_role("link", name="gpu-99: of 8 simulators, 8 lost").click()
    expect(opened.value.locator("h2:target")).to_have_text("FarmSimulatorLost")
    expect(page.locator("#machines .answer")).to_have_text("gpu-99")


def test_drained_pool_promises_no_finishing_time(page, pretend, server):
    pretend.open()
    for _ in range(30):
        pretend.test()
        pretend.tick()
    visit(page, server)
    expect(page.locator("#finish .answer")).to_have_text("70 s")
    expect(page.locator("#throughput .heading")).to_contain_text("per minute60 tests")
    pretend.tick(states={"n1": ["drained"]}, queued=3)

    expect(page.locator("#finish .answer")).to_have_text("Held up")
    expect(page.locator("#jobs summary")).to_contain_text(re.compile("held up.*running for"))
    expect(page.locator("#machines .answer")).to_have_text("1 node, 1 drained")
    expect(page.locator("#health code")).to_have_text("farm drain n1 --undo")


def test_every_name_stays_text_and_a_phone_needs_no_sideways_scrolling(page, pretend, server):
    pretend.open(name=MARKUP, tools=["a", MARKUP, "w" * 200]).test("fail", RunKey(MARKUP, "s", 1))
    pretend.tick(states={MARKUP: ["lost"], "n" * 100: ["busy"]})
    pretend.monitor.error(MARKUP + "e" * 300)
    page.set_viewport_size({"width": 380, "height": 700})
    visit(page, server)

    for panel in ("health", "finish", "machines", "jobs", "pool", "errors", "obes"):
        expect(page.locator(f"#{panel}")).to_contain_text(MARKUP)
    expect(page.locator("main img")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_page_tells_lost_contact_from_a_finished_campaign(page, pretend, server):
    visit(page, server)
    expect(page.locator("#finish")).to_contain_text("No jobs")
    pretend.open().tick()
    expect(page.locator("#jobs .badge")).to_have_text("running")
    server.close()
    expect(page.locator("#banner")).to_contain_text(re.compile("Lost contact.*farm resume results"))
    expect(page.locator("#jobs .badge")).to_have_text("out of contact")

    again = MonitorServer(pretend.monitor, "127.0.0.1", server.port)
    try:
        pretend.monitor.job_closed("j", "done")
        expect(page.locator("#finish")).to_contain_text("Finished")
        expect(page.locator("#banner")).to_be_empty()
    finally:
        again.close()
    expect(page.locator("#banner")).to_contain_text("The campaign has ended")
