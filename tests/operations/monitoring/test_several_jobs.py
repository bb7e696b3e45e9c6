"""The live page of a standing farm: several jobs, a queue, a stop and a restart."""

import json

from playwright.sync_api import expect

from farm.engine.results.runs import RunRecord
from farm.engine.scheduling.snapshot import SimulatorView, Snapshot
from farm.operations.monitoring.submitted import SubmittedJob
from tests.operations.monitoring.pretend import KEY, PretendFarm
from tests.operations.monitoring.test_page import visit


def listed(job, status="running", private=False, size=100, last_seen=None):
    return SubmittedJob(job, "demo", "driving", status, private, size, 0.0, last_seen or {})


def statuses(pretend):
    return {job["id"]: job["status"] for job in pretend.monitor.status()["jobs"]}


def test_a_stopping_farms_jobs_are_not_cancelled_and_go_on_from_where_they_were(pretend):
    pretend.open().test("fail")
    pretend.tick(seconds=90)
    pretend.monitor.jobs_listed([listed("j", "interrupted")])
    pretend.monitor.job_closed("j", "cancelled")
    assert (statuses(pretend), pretend.monitor.status()["stopping"]) == ({"j": "interrupted"}, True)

    again, seen = PretendFarm(), pretend.job()
    again.monitor.jobs_listed(
        [
            listed("j", last_seen=seen),
            listed("k", "queued"),
            listed("old", "done", last_seen=seen | {"id": "old"}),
        ]
    )
    assert statuses(again) == {"j": "resuming", "k": "queued", "old": "done"}
    again.open().tick(seconds=5)
    assert (again.job()["status"], again.job()["elapsed_s"]) == ("running", 95)


def test_an_authors_roads_and_words_stay_off_the_public_page(pretend):
    pretend.monitor.jobs_listed([listed("j", private=True)])
    pretend.open().test("fail")
    pretend.test("error")
    pretend.monitor.error("my secret", "j", KEY)
    pretend.monitor.run_ended("j", KEY, RunRecord("crashed", "ValueError: my secret"))
    pretend.monitor.jobs_listed([listed("old", "failed", private=True)._replace(error="my secret")])

    status = pretend.monitor.status(drawings=True)
    assert (status["obes"], pretend.job()["obes"]) == ([], 1)
    assert status["errors"] and "secret" not in json.dumps(status) and "why" not in json.dumps(status)


def test_worthless_jobs_are_trouble_and_namesakes_are_told_apart(pretend):
    pretend.open("j").open("k").test("error", job="k")
    pretend.monitor.run_ended("j", KEY, RunRecord("crashed", "Traceback\nKeyError: 1"))
    pretend.monitor.run_ended("k", KEY, RunRecord("done"))
    for job in "jk":
        pretend.monitor.job_closed(job, "done")

    messages = [problem["message"] for problem in pretend.monitor.status()["health"]["problems"]]
    assert messages == ["demo (j): every run crashed. KeyError: 1", "demo (k): every drive was an error. why"]
    restarted = PretendFarm(expire_after_s=900)
    restarted.monitor.jobs_listed([listed("j", "done", last_seen=pretend.job())])
    assert (restarted.job()["progress"], restarted.job()["cause"]) == (0, "KeyError: 1")


def test_events_lose_their_tracebacks_and_a_hanging_pool_is_not_healthy(pretend):
    pretend.open().test()
    pretend.monitor.error(
        "Simulator sim-1 died.\n\x1b[36mray::drive()\x1b[39m (pid=1)\n  File x\nOSError: gone"
    )

    def with_drives_aged(*ages):
        pretend.monitor.snapshot(Snapshot([SimulatorView("s", "n1", "busy", age, 0) for age in ages]))
        return pretend.monitor.status()["health"]["level"]

    assert pretend.monitor.status()["errors"][0]["message"] == "Simulator sim-1 died. OSError: gone"
    assert (with_drives_aged(40, 2), with_drives_aged(40, 35)) == ("ok", "critical")


def test_the_page_weighs_names_and_folds_jobs_by_what_they_are(page, pretend, server):
    pretend.monitor.jobs_listed([listed("j"), listed("k"), listed("q", "queued", size=200)])
    pretend.open("j", budget="10 tests").open("k", budget="190 tests")
    for _ in range(10):
        pretend.test("fail")
    pretend.tick(seconds=89)
    visit(page, server)

    expect(page.locator("#finish")).to_contain_text("2% of 3 jobs")
    expect(page.locator("[data-job=q] .badge")).to_have_text("queued")
    expect(page.locator("[data-job=k]")).to_contain_text("running for 89 s")
    expect(page.locator("#obes figcaption").first).to_contain_text("demo (j)")
    page.locator("[data-job=k] summary").click()
    pretend.monitor.jobs_listed([listed("j", "done"), listed("k"), listed("q", "queued")])
    pretend.monitor.job_closed("j", "done")
    expect(page.locator("#jobs details").first).to_have_attribute("data-job", "k")
    expect(page.locator("[data-job=k] table")).to_be_hidden()
    expect(page.locator("[data-job=q] .nothing")).to_be_visible()


def test_nothing_is_clipped_and_the_runbook_outlives_the_farm(page, pretend, server):
    long = "genetic_algorithm[population=200,selection=tournament]"
    pretend.open(tools=["a", long]).open("k").test("fail", KEY._replace(tool=long))
    pretend.tick(states={"gpu-node-17.cluster.example": ["busy", "lost"], "n2": ["idle"]})
    visit(page, server)
    expect(page.locator("#obes figure")).to_have_count(1)
    too_wide = (
        "all => all.filter(e => e.clientWidth && e.scrollWidth > e.clientWidth + 1).map(e => e.outerHTML)"
    )
    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 800})
        expect(page.locator("#throughput")).to_be_visible()
        assert page.eval_on_selector_all("main :not(svg, svg *)", too_wide) == []

    server.close()
    expect(page.locator("#banner")).to_contain_text("Lost contact")
    with page.expect_popup() as opened:
        page.get_by_role("link", name="Runbook").click()
    expect(opened.value.locator("#farmpoolidle")).to_be_visible()
