"""Prometheus's alerting rules. The farm judges its own health, so all but one only watch `farm_problem`."""

from typing import Any, NamedTuple

from farm.operations.monitoring.problems import KINDS

_JOB = "{{ with $labels.job_id }}{{ $labels.campaign }} ({{ . }}){{ end }}"
_NODE = "{{ $labels.node }}"


class Alert(NamedTuple):
    """`name` is also the heading of its entry in the runbook."""

    name: str
    severity: str
    held_for: str
    summary: str
    expression: str


ALERTS = (
    Alert(
        "FarmNotAnswering",
        "critical",
        "2m",
        "The farm at {{ $labels.instance }} does not answer.",
        'up{job="farm"} == 0 unless on (instance) last_over_time(farm_finished[7d]) == 1',
    ),
    *(
        Alert(
            name,
            kind.severity,
            kind.alert_after,
            kind.summary.replace("JOB", _JOB).replace("NODE", _NODE),
            f'farm_problem{{problem="{name}"}}',
        )
        for name, kind in KINDS.items()
        if kind.alert_after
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
