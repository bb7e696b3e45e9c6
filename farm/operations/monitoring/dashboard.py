"""The Grafana dashboard. Its top row answers: is it healthy, when will it end, which machine is to blame."""

from typing import Any

Json = dict[str, Any]

DATA_SOURCE = {"type": "prometheus", "uid": "sdc-farm-prometheus"}

_GRID_WIDTH = 24
_FARM = 'instance=~"$instance"'
_JOB = f'{_FARM}, campaign=~"$campaign"'
_COLOURS = {
    "green": ("pass", "busy", "done"),
    "blue": ("idle", "running"),
    "purple": ("fail", "drained"),
    "gray": ("invalid", "pending", "cancelled"),
    "yellow": ("starting", "timeout"),
    "orange": ("quarantined",),
    "red": ("error", "lost", "failing", "unreachable", "crashed"),
}


def dashboard() -> Json:
    return {
        "uid": "sdc-farm",
        "title": "SDC Farm",
        "tags": ["sdc-farm"],
        "schemaVersion": 39,
        "refresh": "10s",
        "time": {"from": "now-1h", "to": "now"},
        "graphTooltip": 1,
        "annotations": {"list": []},
        "templating": {
            "list": [
                _variable("instance", "Farm", "label_values(farm_info, instance)"),
                _variable("campaign", "Campaign", f"label_values(farm_progress_ratio{{{_FARM}}}, campaign)"),
            ]
        },
        "panels": _lay_out([_headline(), _standings(), _flow(), _pool(), _storage(), _machines()]),
    }


def _headline() -> list[Json]:
    alerts = f'count(ALERTS{{alertname=~"Farm.*", alertstate="firing", {_FARM}}}) or vector(0)'
    down = f'sum by (node) (farm_simulators{{{_FARM}, state=~"lost|failing|unreachable|quarantined"}})'
    restarts = f"sum by (node) (round(increase(farm_simulator_restarts_total{{{_FARM}}}[10m])))"
    faults = f"{down} + {restarts}"
    # Without a fault there is no node to name, and the panel says so.
    worst = f'topk(1, {faults} > 0) or on () label_replace(vector(0), "node", "none", "", "")'
    return [
        _stat("Farms answering", f'sum(up{{job="farm", {_FARM}}}) or vector(0)', steps=("red", "green")),
        _stat("Alerts firing", alerts, steps=("green", "red")),
        _stat("Worst node: faults", worst, steps=("green", "red"), legend="{{node}}"),
        _stat("Progress", f"avg(farm_progress_ratio{{{_JOB}}})", "percentunit"),
        _stat("Time left", f"max(farm_time_left_seconds{{{_JOB}}}) or 0 * {_all_ended()}", "s"),
        _stat("OBEs", f"sum(farm_obes_total{{{_JOB}}})"),
    ]


def _all_ended() -> str:
    return f"(max(farm_progress_ratio{{{_JOB}}}) unless on () farm_job_paused{{{_JOB}}})"


def _standings() -> list[Json]:
    by = "by (campaign, tool, setup)"
    return [
        _bars("OBEs by tool", f"sort_desc(sum {by} (farm_obes_total{{{_JOB}}}))", "short", "purple"),
        _bars("Budget used", f"avg {by} (farm_budget_used_ratio{{{_JOB}}})", "percentunit", "blue"),
        _graph("Runs", "short", {"{{status}}": f"sum by (status) (farm_runs{{{_JOB}}})"}, stacked=True),
    ]


def _flow() -> list[Json]:
    tests = f"60 * sum by (outcome) ({_rate('farm_tests_total', _JOB)})"
    depth = f"sum by (campaign) (farm_queue_depth{{{_JOB}}})"
    waits = {
        name: f"histogram_quantile({share}, sum by (le) ({_rate('farm_queue_wait_seconds_bucket', _JOB)}))"
        for name, share in (("median", 0.5), ("95th percentile", 0.95))
    }
    return [
        _graph("Tests a minute", "short", {"{{outcome}}": tests}, stacked=True),
        _graph("Roads queued", "short", {"{{campaign}}": depth}),
        _graph("Wait for a simulator", "s", waits),
    ]


def _pool() -> list[Json]:
    states = f"sum by (state) (farm_simulators{{{_FARM}}})"
    restarts = f"sum by (node) (round(increase(farm_simulator_restarts_total{{{_FARM}}}[10m])))"
    total, count = (
        f"sum by (node) ({_rate(f'farm_simulation_seconds_{n}', _FARM)})" for n in ("sum", "count")
    )
    return [
        _graph("Simulators", "short", {"{{state}}": states}, stacked=True),
        _graph("Simulator restarts in 10 minutes", "short", {"{{node}}": restarts}),
        _graph("Mean time of a drive", "s", {"{{node}}": f"{total} / {count}"}),
    ]


def _storage() -> list[Json]:
    generation = f"sum by (tool) ({_rate('farm_generation_seconds_total', _JOB)})"
    flush, free = (
        f"max by (campaign) ({name}{{{_JOB}}})"
        for name in ("farm_last_flush_age_seconds", "farm_results_disk_free_bytes")
    )
    return [
        _graph("Generators at work", "short", {"{{tool}}": generation}, stacked=True),
        _graph("Time since results were written", "s", {"{{campaign}}": flush}),
        _graph("Free space for results", "bytes", {"{{campaign}}": free}),
    ]


def _machines() -> list[Json]:
    memory = "max by (ip) (ray_node_mem_used) / max by (ip) (ray_node_mem_total)"
    return [
        _graph("Processor use (Ray)", "percent", {"{{ip}}": "max by (ip) (ray_node_cpu_utilization)"}),
        _graph("Memory use (Ray)", "percentunit", {"{{ip}}": memory}),
    ]


def _rate(metric: str, selector: str) -> str:
    return f"rate({metric}{{{selector}}}[$__rate_interval])"


def _variable(name: str, label: str, query: str) -> Json:
    return {
        "type": "query",
        "name": name,
        "label": label,
        "datasource": DATA_SOURCE,
        "query": query,
        "refresh": 2,  # whenever the time range changes
        "multi": True,
        "includeAll": True,
        "allValue": ".*",
        "current": {"text": "All", "value": "$__all"},
    }


def _panel(kind: str, title: str, queries: dict[str, str], field: Json, options: Json) -> Json:
    instant = kind != "timeseries"
    return {
        "type": kind,
        "title": title,
        "datasource": DATA_SOURCE,
        "targets": [
            {
                "refId": chr(65 + i),
                "expr": query,
                "legendFormat": legend,
                "instant": instant,
                "range": not instant,
            }
            for i, (legend, query) in enumerate(queries.items())
        ],
        "fieldConfig": {"defaults": field, "overrides": []},
        "options": options,
    }


def _stat(title: str, query: str, unit: str = "short", steps: tuple[str, ...] = (), legend: str = "") -> Json:
    """`steps` are the colours for 0 and for 1 or more."""
    thresholds = [{"color": colour, "value": i or None} for i, colour in enumerate(steps or ("text",))]
    options = {
        "reduceOptions": {"calcs": ["lastNotNull"]},
        "colorMode": "background" if steps else "none",
        "graphMode": "none",
        "orientation": "auto",
        "textMode": "value_and_name" if legend else "value",
    }
    field = {"unit": unit, "thresholds": {"mode": "absolute", "steps": thresholds}}
    return _panel("stat", title, {legend: query}, field, options)


def _bars(title: str, query: str, unit: str, colour: str) -> Json:
    field: Json = {"unit": unit, "min": 0, "color": {"mode": "fixed", "fixedColor": colour}}
    if unit == "percentunit":
        field["max"] = 1
    options = {
        "reduceOptions": {"calcs": ["lastNotNull"]},
        "orientation": "horizontal",
        "displayMode": "basic",
    }
    return _panel("bargauge", title, {"{{campaign}}: {{tool}} / {{setup}}": query}, field, options)


def _graph(title: str, unit: str, queries: dict[str, str], stacked: bool = False) -> Json:
    style = {"fillOpacity": 40 if stacked else 0, "stacking": {"mode": "normal" if stacked else "none"}}
    options = {
        "legend": {"showLegend": True, "displayMode": "list", "placement": "bottom", "calcs": []},
        "tooltip": {"mode": "multi", "sort": "desc"},
    }
    panel = _panel("timeseries", title, queries, {"unit": unit, "min": 0, "custom": style}, options)
    if queries.keys() & {"{{outcome}}", "{{state}}", "{{status}}"}:
        panel["fieldConfig"]["overrides"] = [
            {
                "matcher": {"id": "byRegexp", "options": f"/^({'|'.join(names)})$/"},
                "properties": [{"id": "color", "value": {"mode": "fixed", "fixedColor": colour}}],
            }
            for colour, names in _COLOURS.items()
        ]
    return panel


def _lay_out(rows: list[list[Json]]) -> list[Json]:
    panels: list[Json] = []
    top = 0
    for row in rows:
        width, height = _GRID_WIDTH // len(row), 4 if row[0]["type"] == "stat" else 8
        for column, panel in enumerate(row):
            place = {"x": column * width, "y": top, "w": width, "h": height}
            panels.append({"id": len(panels) + 1, "gridPos": place, **panel})
        top += height
    return panels
