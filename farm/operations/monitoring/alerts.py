"""Prometheus's alerting rules. The live page judges by the same limits, in `health.py`."""

from typing import Any, NamedTuple

from farm.operations.monitoring import health
from farm.operations.monitoring.jobs import RECENT_S

_WINDOW = f"{RECENT_S / 60:.0f}m"
_JOB = "{{ $labels.campaign }} ({{ $labels.job_id }})"
_FOR_HOW_LONG = "{{ $value | humanizeDuration }}"


class Alert(NamedTuple):
    """`name` is also the heading of its entry in the runbook."""

    name: str
    severity: str
    held_for: str
    summary: str
    expression: str


def _tests(outcomes: str) -> str:
    return f"sum without (tool, setup, outcome) (increase(farm_tests_total{{outcome{outcomes}}}[{_WINDOW}]))"


_ERRORS, _DRIVES = _tests('="error"'), _tests('!="invalid"')

ALERTS = (
    Alert(
        "FarmNotAnswering",
        "critical",
        "2m",
        "The farm at {{ $labels.instance }} does not answer.",
        'up{job="farm"} == 0 unless on (instance) last_over_time(farm_finished[7d]) == 1',
    ),
    Alert(
        "FarmSchedulerSilent",
        "critical",
        "1m",
        f"The scheduler of {{{{ $labels.instance }}}} has been silent for {_FOR_HOW_LONG}.",
        f"farm_scheduler_report_age_seconds > {health.SILENT_AFTER_S} and on (instance) farm_job_paused",
    ),
    Alert(
        "FarmCampaignStalled",
        "critical",
        "1m",
        f"{_JOB} has finished no test for {_FOR_HOW_LONG}.",
        f"farm_last_test_age_seconds > {health.STALLED_AFTER_S} and farm_job_paused == 0",
    ),
    Alert(
        "FarmPoolIdle",
        "critical",
        f"{health.STARVED_AFTER_S // 60}m",
        "{{ $value }} roads are queued on {{ $labels.instance }}, and no simulator is driving.",
        "sum by (instance) (farm_queue_depth and farm_job_paused == 0) > 0"
        ' unless on (instance) farm_simulators{state="busy"} > 0'
        # Drives of a few milliseconds can fall between two scrapes.
        " unless on (instance) increase(farm_simulation_seconds_count[2m]) > 0",
    ),
    Alert(
        "FarmResultsNotWritten",
        "critical",
        "1m",
        f"The results of {_JOB} have not been written for {_FOR_HOW_LONG}.",
        f"farm_last_flush_age_seconds > {health.UNWRITTEN_AFTER_S}",
    ),
    Alert(
        "FarmDiskNearlyFull",
        "warning",
        "2m",
        f"The results disk of {_JOB} has {{{{ $value | humanize1024 }}}}B left.",
        f"farm_results_disk_free_bytes < clamp({health.MIN_DISK_RATIO} * farm_results_disk_size_bytes,"
        f" {health.MIN_DISK_BYTES}, {health.AMPLE_DISK_BYTES})",
    ),
    Alert(
        "FarmSimulatorCrashLooping",
        "warning",
        "1m",
        'Simulators on {{ $labels.node }} restarted {{ $value | printf "%.0f" }} times in '
        f"{_WINDOW}.",
        f"increase(farm_simulator_restarts_total[{_WINDOW}]) >= {health.CRASH_LOOP_RESTARTS}",
    ),
    Alert(
        "FarmSimulatorLost",
        "warning",
        "2m",
        "Simulators lost or quarantined on {{ $labels.node }}: {{ $value }}.",
        'sum without (state) (farm_simulators{state=~"lost|quarantined"}) > 0',
    ),
    Alert(
        "FarmHighErrorRate",
        "warning",
        "2m",
        f"{{{{ $value | humanizePercentage }}}} of the drives of {_JOB} end in error.",
        f"{_ERRORS} / {_DRIVES} > {health.MAX_ERROR_RATIO} and {_ERRORS} >= {health.MIN_ERRORS}",
    ),
)


def alerting_rules(runbook_url: str) -> dict[str, Any]:
    """The rule file, in which each alert links to its entry in the runbook."""
    rules = [
        {
            "alert": alert.name,
            "expr": alert.expression,
            "for": alert.held_for,
            "labels": {"severity": alert.severity},
            "annotations": {"summary": alert.summary, "runbook_url": f"{runbook_url}#{alert.name.lower()}"},
        }
        for alert in ALERTS
    ]
    return {"groups": [{"name": "sdc-farm", "rules": rules}]}
