import json
import re
import tracemalloc
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from farm.engine.campaign.runs import RunKey
from farm.engine.results.runs import RunRecord
from farm.engine.scheduling.snapshot import Snapshot
from farm.java.campaign import JavaCampaign
from farm.operations.monitoring.jobs import OUTCOMES
from farm.operations.monitoring.problems import KINDS
from farm.operations.monitoring.runbook import first_step, runbook_html
from farm.operations.monitoring.series import Throughput
from farm.regression.evaluation.campaign import RegressionCampaign
from tests.operations.monitoring.pretend import KEY, PretendFarm

REPETITIONS = st.integers(1, 3)
STORED = st.dictionaries(st.sampled_from(OUTCOMES), st.integers(0, 9))


@given(st.lists(st.tuples(REPETITIONS, st.sampled_from(OUTCOMES) | STORED)))
def test_totals_equal_what_is_stored_through_any_restores(events):
    farm = PretendFarm().open(repetitions=3)
    stored = {repetition: Counter() for repetition in (1, 2, 3)}
    for repetition, event in events:
        key = RunKey("a", "s", repetition)
        if isinstance(event, dict):
            stored[repetition] = Counter(event)
            farm.monitor.run_restored("j", key, event, event.get("fail", 0), sum(event.values()) / 100)
        else:
            stored[repetition][event] += 1
            farm.test(event, key)

    total = sum(stored.values(), Counter())
    assert [farm.samples("farm_tests_total", outcome=o) for o in OUTCOMES] == [[total[o]] for o in OUTCOMES]
    assert farm.samples("farm_obes_total") == [total["fail"]]
    assert farm.samples("farm_budget_used_ratio") == [pytest.approx(total.total() / 300, abs=1e-6)]


@given(st.lists(st.floats(0, 400), max_size=30))
def test_throughput_keeps_every_test_of_the_last_hours_in_few_bins(gaps):
    now, throughput = 0.0, Throughput(0.0)
    for gap in gaps:
        now += gap
        throughput.add(now, obe=False)

    bins = throughput.describe(now)
    assert sum(bins["tests"]) == len(gaps)
    assert len(bins["tests"]) == (now - bins["start"]) // bins["step_s"] + 1 <= 240


@pytest.mark.parametrize(("budget", "expected"), [("10 tests", 0.2), ("8m", 0.2), ("8m wall", 0.7)])
def test_each_kind_of_budget_is_used_in_its_own_unit(pretend, budget, expected):
    pretend.open(budget=budget)
    pretend.test()
    pretend.test()
    pretend.tick(used=0.7)

    assert pretend.samples("farm_budget_used_ratio") == [expected]


def test_crashed_run_counts_as_progress_but_not_as_budget_used(pretend):
    pretend.open(repetitions=2)
    pretend.monitor.run_ended("j", KEY, RunRecord("crashed", "Traceback:\n  ...\nKeyError: 'x'\n"))

    assert pretend.job()["progress"] == 0.5
    assert pretend.samples("farm_budget_used_ratio") == [0]
    assert (
        pretend.samples("farm_runs", status="crashed")
        == pretend.samples("farm_runs", status="pending")
        == [1]
    )
    assert pretend.monitor.status()["errors"][0]["message"] == "Run ended as crashed. KeyError: 'x'"


def test_time_left_ignores_start_up_restored_tests_and_pauses(pretend):
    def work(tests):
        for _ in range(tests):
            pretend.test()
            pretend.tick(10)

    pretend.open(budget="1000 tests")
    pretend.monitor.run_restored("j", KEY, {"pass": 500}, 0, 0.5)
    pretend.tick(300)
    assert pretend.job()["time_left_s"] is None
    work(20)
    pretend.tick(5000, paused=["j"])
    assert (pretend.job()["status"], pretend.job()["time_left_s"]) == ("paused", None)
    work(20)

    assert pretend.job()["time_left_s"] == pytest.approx(4600, rel=0.01)


def test_time_left_follows_a_pool_that_has_grown(pretend):
    pretend.open(budget="5000 tests")
    for tests in [1] * 200 + [4] * 800:
        for _ in range(tests):
            pretend.test()
        pretend.tick()

    assert pretend.job()["time_left_s"] == pytest.approx(400, rel=0.05)


def test_standing_farm_forgets_ended_jobs_and_departed_nodes():
    farm = PretendFarm(expire_after_s=600).open("j").open("twin")
    farm.test(node="old")
    farm.monitor.job_closed("j", "done")
    farm.tick(599)
    assert farm.samples("farm_tests_total", campaign="demo", outcome="pass") == [1, 0]
    farm.tick(2)
    farm.test(node="old")

    assert [job["id"] for job in farm.monitor.status()["jobs"]] == ["twin"]
    assert farm.samples("farm_tests_total", job_id="j") == farm.samples("farm_simulators", node="old") == []


@pytest.mark.parametrize(("expire_after_s", "finished"), [(None, 1), (600, 0)])
def test_only_a_one_off_farm_finishes(expire_after_s, finished):
    farm = PretendFarm(expire_after_s=expire_after_s).open()
    assert farm.samples("farm_finished") == [0]
    farm.monitor.job_closed("j", "done")

    assert farm.samples("farm_finished") == [finished]


def test_restarts_keep_counting_across_schedulers_and_old_ones_raise_no_alarm(pretend):
    pretend.open().tick(restarts={"n1": 5})
    assert pretend.problems() == []
    pretend.tick(restarts={"n1": 1})
    assert (pretend.samples("farm_simulator_restarts_total"), pretend.problems()) == ([6], [])

    pretend.tick(restarts={"n1": 3})
    assert pretend.problems() == [("FarmSimulatorCrashLooping", "n1")]
    pretend.monitor.job_closed("j", "done")
    assert pretend.problems() == []


@pytest.mark.parametrize(
    ("seconds", "report", "problems"),
    [
        (
            300,
            {"states": {"n1": ["failing"]}, "queued": 9, "restarts": {"n1": 40}},
            ["FarmSimulatorsDown", "FarmSimulatorLost"],
        ),
        (100, {"states": {"n1": ["drained"]}, "queued": 9}, ["FarmPoolIdle"]),
        (38, {"age_s": 38}, ["FarmDrivesHang"]),
        (20, {"age_s": 20}, []),
    ],
)
def test_a_standstill_is_left_out_of_the_pace_and_forgotten_once_it_is_over(
    pretend, seconds, report, problems
):
    def work(tests):
        for _ in range(tests):
            pretend.test()
            pretend.tick(restarts=report.get("restarts"))

    pretend.open(budget="400 tests")
    work(5)
    pretend.tick(4)
    for _ in range(seconds):
        pretend.tick(**report)
    assert [name for name, _ in pretend.problems()] == problems
    assert (pretend.job()["held_up"], pretend.job()["time_left_s"] is None) == (bool(problems),) * 2
    assert len(pretend.samples("farm_problem")) == len(problems)
    assert len(pretend.samples("farm_time_left_seconds")) == (not problems)
    work(5)

    assert (pretend.job()["time_left_s"], pretend.problems()) == (pytest.approx(390), [])


def test_a_paused_jobs_clock_stands_still(pretend):
    pretend.open().tick(10)
    pretend.tick(500, paused=["j"])
    pretend.now += 0.9
    assert pretend.job()["elapsed_s"] == 10
    pretend.tick(4.1)
    assert pretend.job()["elapsed_s"] == pytest.approx(15)


def test_every_problem_has_its_entry_in_the_runbook_and_its_row_in_the_manual():
    manual = (Path(__file__).parents[3] / "docs" / "monitoring.md").read_text(encoding="utf-8")

    assert set(re.findall(r"<h2 id=\S+>(\w+)", runbook_html())) == {*KINDS, "FarmNotAnswering"}
    for name, kind in KINDS.items():
        wait = kind.alert_after.replace("m", " min") if kind.alert_after else "never"
        assert re.search(rf"\| {kind.severity} \| {wait} \|.*`{name}`", manual)
        assert "farm drain NODE`" not in first_step(name, []), "it may be the only machine"


def test_worst_node_comes_first(pretend):
    pretend.open().tick()
    pretend.tick(states={"a": ["busy"], "b": ["lost", "busy"], "c": ["lost", "lost"]}, restarts={"a": 3})

    assert [node for _, node in pretend.problems()] == ["c", "b", "a"]


def test_pool_without_a_simulator_in_service_is_critical_at_once(pretend):
    pretend.open().tick(states={"n1": ["drained"]}, queued=1)

    assert pretend.monitor.status()["health"]["level"] == "critical"


def test_repeated_error_is_counted_and_does_not_push_out_others(pretend):
    pretend.monitor.error("rare")
    for _ in range(500):
        pretend.monitor.error("noisy", node="n1")

    assert [(e["message"], e["count"]) for e in pretend.monitor.status()["errors"]] == [
        ("noisy", 500),
        ("rare", 1),
    ]


def test_obes_are_drawn_only_on_request(pretend):
    pretend.open().test("fail")

    assert "road" not in pretend.monitor.status()["obes"][0]
    drawn = json.loads(json.dumps(pretend.monitor.status(drawings=True), allow_nan=False))["obes"][0]
    assert (drawn["road"][0], drawn["trajectory"][-1]) == ([10, 10], [60, 60])
    assert drawn["road"][-1] == pytest.approx([150, 90], abs=3)


def test_memory_is_flat_in_the_number_of_tests(pretend):
    def memory_after_more_tests():
        for i in range(3000):
            pretend.test(OUTCOMES[i % 4])
            pretend.now += 10
        # Earlier tests' threads, such as Ray's, allocate too.
        own = tracemalloc.take_snapshot().filter_traces(
            [tracemalloc.Filter(True, "*/pretend.py", all_frames=True)]
        )
        return sum(trace.size for trace in own.traces)

    pretend.open()
    tracemalloc.start(12)
    try:
        before, after = memory_after_more_tests(), memory_after_more_tests()
    finally:
        tracemalloc.stop()

    assert after - before < 8 * 3000


@pytest.mark.parametrize(
    ("campaign", "allowed_s"),
    [
        (JavaCampaign(tools={"t": "random"}, subjects={"s": {"classpath": ".", "classes": "A"}}), 1800),
        (RegressionCampaign(tools={"t": "random"}, source="x", setups={"s": {"timeout": 1000}}), 3000),
    ],
)
def test_a_stage_within_its_own_deadline_is_no_stall(pretend, campaign, allowed_s):
    pretend.monitor.job_opened("j", campaign, campaign.runs(), "results")

    def problems_after(seconds):
        pretend.now += seconds
        pretend.monitor.snapshot(Snapshot([], [], {}, frozenset(), [], frozenset()))
        pretend.monitor.flushed("j", None, 2**39, 2**40)
        return [name for name, _ in pretend.problems()]

    assert problems_after(allowed_s) == []
    assert problems_after(901) == ["FarmCampaignStalled"]


@pytest.mark.parametrize("end", ["done", "failed"])
def test_a_standing_farm_never_advises_to_run_a_job_outside_its_sandbox(end):
    pretend = PretendFarm(expire_after_s=900).open()
    pretend.monitor.run_ended("j", KEY, RunRecord("crashed", "KeyError: 'x'"))
    pretend.monitor.job_closed("j", end)

    (problem,) = pretend.monitor.status()["health"]["problems"]

    assert "farm resume" not in problem["advice"] and "submit" in problem["advice"]
