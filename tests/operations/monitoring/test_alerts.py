"""Each case plays half an hour through the real monitor, and hands its metrics to promtool."""

import json
import subprocess
from collections import defaultdict

import pytest
import yaml

from farm.engine.scheduling.snapshot import Outage, Snapshot
from farm.operations.monitoring.alerts import ALERTS
from farm.operations.monitoring.provisioning import Site, write_files
from farm.operations.monitoring.runbook import runbook_html
from tests.operations.monitoring.pretend import PretendFarm

MINUTES = 30
TARGET = {"job": "farm", "instance": "head:9464"}
JOB = {"campaign": "demo", "job_id": "j"}
GIB = 2**30


def minute(tests=("pass",), disk=None, **report):
    def play(farm, number):
        for outcome in tests:
            farm.test(outcome)
        farm.tick(60, **{name: value(number) if callable(value) else value for name, value in report.items()})
        if disk:
            farm.monitor.flushed("j", None, *disk)

    return play


def after_five_minutes(play):
    return lambda farm, number: (minute() if number < 5 else play)(farm, number)


def vanish(farm, number):
    return "down"


def finish_and_vanish(farm, number):
    if number > 5:
        return "down"
    return farm.monitor.job_closed("j", "done")


def without_scheduler(farm, number):
    farm.now += 60
    farm.test()
    farm.monitor.flushed("j", None, None, None)


def ended(farm, number):
    if number == 5:
        farm.monitor.job_closed("j", "cancelled")
    farm.now += 60


def starved(farm, number):
    minute(["pass"] * (number < 18), states={"n1": ["idle"]}, queued=4)(farm, number)


def errors_on_ever_new_nodes(farm, number):
    farm.test("error", node=f"n{number}")
    minute(["pass", "fail", "pass", "invalid"])(farm, number)


def without_simulators(farm, number):
    farm.now += 60
    farm.monitor.snapshot(Snapshot(outages=[Outage("No licence.", {"j": 4})]))
    farm.monitor.flushed("j", None, None, None)


# Alert: (what makes it fire, its labels, its summary, what resembles that and must stay quiet).
CASES = {
    "FarmNotAnswering": (vanish, {}, "The farm at head:9464 does not answer.", [finish_and_vanish]),
    "FarmSchedulerSilent": (
        without_scheduler,
        {},
        "The scheduler is silent.",
        [ended],
    ),
    "FarmSimulatorsDown": (
        without_simulators,
        {},
        "No simulator works, and roads are queued.",
        [minute(states={"n1": ["starting"]}, queued=4)],
    ),
    "FarmDrivesHang": (
        minute(tests=[], age_s=60),
        {},
        "Every busy simulator hangs in its drive.",
        [minute(age_s=20)],
    ),
    "FarmNodeUnreachable": (
        minute(states={"n1": ["busy"], "n2": ["unreachable"]}),
        {"node": "n2"},
        "n2 can't be reached.",
        [minute(states=lambda number: {"n1": ["busy"], "n2": ["unreachable"] * (number == 9)})],
    ),
    "FarmCampaignStalled": (
        minute(tests=[]),
        JOB,
        "demo (j) finishes no tests.",
        [minute(tests=[], paused=["j"])],
    ),
    "FarmPoolIdle": (
        starved,
        {},
        "Roads are queued, and no simulator is driving.",
        [
            minute(states={"n1": ["idle"]}, queued=4),
            minute(states={"n1": ["busy"]}, queued=4),
            minute(tests=[], states={"n1": ["idle"]}, queued=4, paused=["j"]),
        ],
    ),
    "FarmResultsNotWritten": (
        minute(written=False),
        JOB,
        "The results of demo (j) are not being written.",
        [ended],
    ),
    "FarmDiskNearlyFull": (
        minute(disk=(4 * GIB, 100 * GIB)),
        JOB,
        "The results disk of demo (j) is nearly full.",
        [
            minute(disk=(6 * GIB, 100 * GIB)),
            minute(disk=(900 * GIB, 100_000 * GIB)),
            minute(disk=(None, None)),
        ],
    ),
    "FarmSimulatorCrashLooping": (
        minute(restarts=lambda number: {"n1": number}),
        {"node": "n1"},
        "Simulators on n1 keep restarting.",
        [minute(restarts=lambda number: {"n1": number // 8})],
    ),
    "FarmSimulatorLost": (
        minute(states={"n1": ["busy"], "n2": ["lost", "quarantined", "busy"]}),
        {"node": "n2"},
        "Simulators on n2 are lost, failing or quarantined.",
        [minute(states={"n1": ["busy"], "n2": ["drained", "starting"]})],
    ),
    "FarmHighErrorRate": (
        errors_on_ever_new_nodes,
        JOB,
        "Many drives of demo (j) end in error.",
        [minute(["error"] + ["fail"] * 19)],
    ),
}


def play_out(play):
    """The farm at the end, and its series as Prometheus would have scraped them."""
    farm = PretendFarm().open(budget="9999 tests")
    series = defaultdict(lambda: ["_"] * (MINUTES + 1))
    for number in range(MINUTES + 1):
        up = after_five_minutes(play)(farm, number) != "down"
        samples = [sample[:3] for family in farm.monitor.collect() for sample in family.samples] if up else []
        for name, labels, value in [*samples, ("up", {}, up)]:
            selector = ",".join(
                f"{key}={json.dumps(text)}" for key, text in (labels | TARGET).items() if text
            )
            series[f"{name}{{{selector}}}"][number] = str(float(value))
    return farm, [{"series": name, "values": " ".join(values)} for name, values in series.items()]


@pytest.fixture
def promtool_passes(program, tmp_path):
    write_files(tmp_path, Site(runbook_url="https://wiki.example/runbook"))

    def check(series, expected):
        checks = [
            {"eval_time": f"{MINUTES}m", "alertname": n, "exp_alerts": expected.get(n, [])} for n in CASES
        ]
        test = {"interval": "1m", "input_series": series, "alert_rule_test": checks}
        (tmp_path / "case.yml").write_text(yaml.safe_dump({"rule_files": ["alerts.yml"], "tests": [test]}))
        command = [program("promtool"), "test", "rules", tmp_path / "case.yml"]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        assert result.returncode == 0, result.stdout + result.stderr

    return check


@pytest.mark.parametrize("alert", ALERTS, ids=lambda alert: alert.name)
def test_alert_fires_alone_and_the_page_agrees(alert, promtool_passes):
    play, labels, summary, _ = CASES[alert.name]
    farm, series = play_out(play)
    labels = (
        {name: value for name, value in (TARGET | labels).items() if value}
        | {"severity": alert.severity}
        | ({} if play is vanish else {"problem": alert.name})
    )
    annotations = {"summary": summary, "runbook_url": f"https://wiki.example/runbook#{alert.name.lower()}"}

    promtool_passes(series, {alert.name: [{"exp_labels": labels, "exp_annotations": annotations}]})
    assert f'<h2 id="{alert.name.lower()}">' in runbook_html()
    if play is not vanish:
        problems = farm.monitor.status()["health"]["problems"]
        assert {(problem["name"], problem["severity"]) for problem in problems} == {alert[:2]}


@pytest.mark.parametrize("alert", ALERTS, ids=lambda alert: alert.name)
def test_alert_stays_quiet_on_what_only_resembles_it(alert, promtool_passes):
    for play in CASES[alert.name][3]:
        farm, series = play_out(play)

        promtool_passes(series, {})
        assert alert.name not in dict(farm.problems())
