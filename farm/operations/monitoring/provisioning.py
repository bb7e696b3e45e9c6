"""The folder of files from which Prometheus and Grafana watch a farm."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from farm.core.errors import InputError
from farm.operations.monitoring.alerts import alerting_rules
from farm.operations.monitoring.dashboard import DATA_SOURCE, dashboard
from farm.operations.monitoring.discovery import default_folder, expect_prometheus
from farm.operations.monitoring.runbook import runbook_html

# Short, because a campaign on the built-in simulator may last less than a minute.
_SCRAPE_INTERVAL = "2s"
_RAY_SCRAPE_INTERVAL = "10s"


@dataclass(frozen=True)
class Site:
    """Where things are. Without addresses, Prometheus follows the target files of this user's farms."""

    metrics_addresses: Sequence[str] = ()
    ray_addresses: Sequence[str] = ()
    prometheus_url: str = "http://127.0.0.1:9090"
    runbook_url: str | None = None
    ray_token_file: Path | None = None


def write_files(out: Path, site: Site, force: bool = False) -> list[Path]:
    """Write the files, or none if one would change and `force` is not given."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file; --out needs a folder.")
    contents = {out / name: text.encode() for name, text in _render(out.resolve(), site).items()}
    changed = [path for path, data in contents.items() if path.exists() and path.read_bytes() != data]
    if changed and not force:
        raise InputError(f"{changed[0]} exists and differs; use --force to replace it, or another --out.")
    for path, data in contents.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    if not (site.metrics_addresses and site.ray_addresses):
        expect_prometheus()
    return list(contents)


def _render(out: Path, site: Site) -> dict[str, str]:
    runbook = _url(site.runbook_url, "--runbook-url") if site.runbook_url else (out / "runbook.html").as_uri()
    source = DATA_SOURCE | {
        "name": "SDC Farm",
        "access": "proxy",
        "url": _for_grafana(_url(site.prometheus_url, "--prometheus-url")),
        "jsonData": {"timeInterval": _RAY_SCRAPE_INTERVAL},
    }
    folder = _for_grafana(str(out / "grafana" / "dashboards"))
    provider = {"name": "sdc-farm", "type": "file", "options": {"path": folder}}
    return {
        "prometheus.yml": _yaml(_prometheus(site)),
        "alerts.yml": _yaml(alerting_rules(runbook)),
        "runbook.html": runbook_html(),
        "grafana/provisioning/datasources/sdc-farm.yml": _yaml({"apiVersion": 1, "datasources": [source]}),
        "grafana/provisioning/dashboards/sdc-farm.yml": _yaml({"apiVersion": 1, "providers": [provider]}),
        "grafana/dashboards/sdc-farm.json": json.dumps(dashboard(), indent=2) + "\n",
    }


def _yaml(document: dict[str, Any]) -> str:
    return yaml.safe_dump(document, sort_keys=False, width=1000)


def _prometheus(site: Site) -> dict[str, Any]:
    farms = [_address(given, "--metrics-address") for given in site.metrics_addresses]
    nodes = [_address(given, "--ray-metrics-address") for given in site.ray_addresses]
    ray = _scrape("ray", _RAY_SCRAPE_INTERVAL, nodes)
    if site.ray_token_file:
        ray["authorization"] = {"credentials_file": str(site.ray_token_file.expanduser().absolute())}
    return {
        "global": {"evaluation_interval": "15s"},
        "rule_files": ["alerts.yml"],
        "scrape_configs": [_scrape("farm", _SCRAPE_INTERVAL, farms), ray],
    }


def _scrape(job: str, interval: str, addresses: list[str]) -> dict[str, Any]:
    config = {"job_name": job, "scrape_interval": interval}
    if addresses:
        return config | {"static_configs": [{"targets": addresses}]}
    return config | {
        "file_sd_configs": [{"files": [str(default_folder() / "*.json")], "refresh_interval": "30s"}],
        "relabel_configs": [{"source_labels": ["job"], "regex": job, "action": "keep"}],
    }


def _for_grafana(text: str) -> str:
    """Grafana expands `$NAME` in its provisioning files."""
    return text.replace("$", "$$")


def _address(given: str, flag: str) -> str:
    """`HOST:PORT`, also from the address of the live page as `farm run` prints it."""
    found = re.fullmatch(
        r"(?:http://)?([\w.-]+|\[[\da-f:]+\]):(\d{1,5})(?:/(?:metrics)?)?", given.strip(), re.I
    )
    if not found or not 0 < int(found[2]) < 65536:
        raise InputError(f"{flag}: '{given}' is not an address; write HOST:PORT, such as 127.0.0.1:9464.")
    return f"{found[1]}:{found[2]}"


def _url(given: str, flag: str) -> str:
    # Braces would open a template in an alert's annotation.
    if not re.fullmatch(r"(?:https?://[^/\s{}#]|file://)[^\s{}#]*", given.strip(), re.I):
        raise InputError(f"{flag}: '{given}' is not a URL; write it like http://HOST:PORT/PATH, without a #.")
    return given.strip()
