"""A competition's decisions, from its entries to the job of its final, without running anything."""

import json
import shutil
import time
from datetime import UTC, datetime

import pytest

from farm.core.errors import InputError
from farm.driving.campaign.loading import load_campaign
from farm.engine.campaign.runs import RunKey
from farm.engine.planning.loading import load_any_campaign
from farm.engine.results.runs import RunRecord
from farm.operations.monitoring.submitted import SubmittedJob
from farm.operations.service.finals import final_in
from tests.operations.monitoring.pretend import KEY, PretendFarm
from tests.operations.portal.conftest import job_of
from tests.regression.roads import random_cases, write_cases
from tests.support.farms import farm_here


def enter(port, who, coverage=None, tool="random", **ending):
    job = port.farm.store.find(port.submit(who, job_of(tools={"t": tool}), "?competition=cup"))
    if coverage is not None or ending:
        job.update(**ending or {"status": "done", "scores": {"s": {"coverage": coverage}}})
    return job


def cup(port, who="ann"):
    return port.call(who, "/competitions")[1]["competitions"][0]


def final_of(port):
    port.farm.tend()
    record = final_in(port.farm.store.of_competition("cup"))
    return record and port.farm.store.find(record["id"])


def test_the_chosen_entry_counts_and_only_useless_ones_are_given_back(port):
    port.call("ops", "/competitions?name=cup&entries=3", job_of())
    enter(port, "ann", status="failed"), enter(port, "ann", status="cancelled")
    first, _ = enter(port, "ann", 9.0, "frenetic"), enter(port, "ann", 2.0)
    probing = enter(port, "ann", status="failed", last_seen={"tests": {"pass": 1}})

    assert "no entry left" in port.call("ann", "/jobs?competition=cup", job_of())[1]["error"]
    assert port.call("ann", f"/job/choose?job={probing.id}", b"")[0] == 400
    for undo, coverage in (("", 9), ("&undo=1", 2), ("", 9)):
        port.call("ann", f"/job/choose?job={first.id}{undo}", b"")
        assert [row["coverage"] for row in cup(port)["leaderboard"]] == [coverage]
    port.farm.close("cup")
    assert "closed" in port.call("ann", f"/job/choose?job={first.id}&undo=1", b"")[1]["error"]
    tools = final_of(port).plan().campaign.tools
    assert {name: tool.generator for name, tool in tools.items()} == {
        "ann": "frenetic",
        "r (baseline)": "random",
    }


def test_the_deadline_closes_and_the_final_waits_for_entries_that_came_in_time(port, monkeypatch):
    assert (
        "passed"
        in port.call("ops", "/competitions?name=cup&deadline=2020-01-01T00:00Z", job_of())[1]["error"]
    )
    deadline = datetime.fromtimestamp(later := time.time() + 600, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    port.call("ops", "/competitions?name=cup&deadline=2999-01-01T00:00Z", job_of())
    port.call("ops", f"/competitions/deadline?name=cup&deadline={deadline}", b"")
    slow, paused, deleted = enter(port, "ann"), enter(port, "bob"), enter(port, "ops", 1.0)
    port.call("bob", f"/pause?job={paused.id}", b"")
    shutil.rmtree(deleted.path)
    assert cup(port)["final"]["status"] == "hidden" and not final_of(port)

    monkeypatch.setattr("time.time", lambda: later + 1)
    assert "closed" in port.call("ann", "/jobs?competition=cup", job_of())[1]["error"]
    assert cup(port)["final"]["status"] == "waiting" and not final_of(port)
    slow.update(status="done")

    final = final_of(port)
    assert final.record()["finalists"] == {"ann": slow.id} and "ops is left out" in final.log_path.read_text()
    assert final.plan().campaign.seed not in (1, slow.plan().campaign.seed)
    assert port.call("ann", f"/job/log?job={final.id}")[0] == 404
    assert port.call("ann", "/competitions/report?name=cup")[0] == 400


def test_a_final_that_was_cut_short_carries_on_when_closed_again(port, tmp_path):
    (baseline := tmp_path / "base.py").write_text("def search(run): ...")
    port.farm.competitions.open(
        "cup", load_campaign("demo"), load_campaign({"tools": {"b": f"{baseline}:search"}})
    )
    baseline.rename(tmp_path / "away")
    port.farm.close("cup")
    assert not final_of(port) and "base.py" in cup(port, "ops")["final"]["error"]
    assert cup(port)["final"] == {"status": "failed", "progress": 0}

    (tmp_path / "away").rename(baseline)
    port.farm.close("cup")
    final = final_of(port)
    final.update(status="cancelled", cancelled=True)
    port.farm.close("cup")
    assert (final_of(port).id, final.record()["status"], final.record()["cancelled"]) == (
        final.id,
        "queued",
        False,
    )


def test_a_final_on_tests_whose_outcomes_entries_can_learn_is_refused(port, tmp_path):
    def campaign(name, cases):
        return load_any_campaign({"track": "regression", "source": str(write_cases(tmp_path / name, cases))})

    known = random_cases(20)
    with pytest.raises(InputError, match="2 roads of the open phase"):
        port.farm.competitions.open(
            "cup", campaign("a", known), campaign("b", random_cases(20, 1) + known[:2])
        )


def test_the_pages_without_a_token_show_only_how_far_a_final_is():
    farm, key = PretendFarm(expire_after_s=900), RunKey("a", "secret", 1)
    farm.monitor.jobs_listed([SubmittedJob("j", "Final", "driving", "running", False, 1, 0, {}, hidden=True)])
    farm.open(budget="4 tests")
    farm.test("fail"), farm.test("error", key=KEY)
    farm.monitor.error("secret", "j", key), farm.monitor.error("secret", "j")
    farm.monitor.run_ended("j", KEY, RunRecord("crashed", "secret"))
    farm.tick(states={"n1": ["failing"]}, queued=1, cause="secret")
    farm.monitor.flushed("j", "tests/a-secret.parquet: no space left", None, None)

    status = farm.monitor.status()
    assert "secret" not in json.dumps(status) and "a/s/1" not in json.dumps(status)
    assert (farm.job()["progress"], farm.job()["obes"], farm.job()["tools"], status["obes"]) == (
        0.5,
        0,
        [],
        [],
    )
    assert farm.samples("farm_obes_total") == farm.samples("farm_runs") == []
    farm.monitor.jobs_listed([])  # Once it has ended, newer jobs can push it off the list.
    assert farm.monitor.status()["jobs"] == []


def test_a_final_on_a_preset_does_not_keep_its_public_seed(port):
    port.call("ops", "/competitions?name=cup&setup=demo&final=sbst21", b"")

    assert port.farm.competitions.find("cup").final.seed != load_campaign("sbst21").seed


@pytest.mark.parametrize("when", ["2999-03-01-12:00", "2999-03-01T23:59:59-12:00", "2999-03-02 11:59:59Z"])
def test_a_day_in_a_zone_lasts_to_its_end_there(port, monkeypatch, when):
    monkeypatch.setenv("RAY_AUTH_TOKEN", port.tokens["ops"])
    farm_here("competition", "open", "cup", "demo", "--deadline", when, "--address", port.url)

    assert cup(port)["deadline"] == datetime(2999, 3, 2, 11, 59, 59, tzinfo=UTC).timestamp()
