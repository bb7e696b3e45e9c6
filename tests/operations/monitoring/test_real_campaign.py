"""Real campaigns through Ray, watched by a real Prometheus and by Chromium."""

import json
import math
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from urllib.parse import urlencode
from urllib.request import urlopen

import pandas as pd
import psutil
import pytest
import yaml
from playwright.sync_api import expect

from farm.operations.monitoring.discovery import default_folder

pytestmark = pytest.mark.starts_ray

SCRIPT = "<script>alert(1)</script>"

# It crawls until the test has seen enough, so that a slow machine can't miss the campaign.
SIMULATOR = """
import os, pathlib, time
import farm

class Slow(farm.BuiltinSimulator):
    def drive(self, road, setup):
        folder = pathlib.Path({folder!r})
        (folder / f"{{os.getpid()}}.pid").touch()
        time.sleep(0 if (folder / "hurry").exists() else 1)
        return super().drive(road, setup)
"""
CAMPAIGN = {
    "name": "watched",
    "simulator": {"kind": "./slow.py:Slow", "instances": 2},
    "tools": {SCRIPT: "random", "frenetic": "frenetic"},
    "setups": {
        "fast": {"budget": "300 tests", "speed_limit_kmh": 120, "aggression": 1.5, "oob_tolerance": 0.1}
    },
}


def wait_for(condition, what, patience_s=120):
    deadline = time.monotonic() + patience_s
    while time.monotonic() < deadline:
        with suppress(OSError):
            if result := condition():
                return result
        time.sleep(0.25)
    return pytest.fail(f"Gave up waiting for {what() if callable(what) else what}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running(command, log, **options):
    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output, **options) as process,
    ):
        try:
            yield process
        finally:
            process.terminate()
            print(log.read_text()[-3000:])


class Prometheus:
    def __init__(self, address):
        self.address = address

    def api(self, path, **parameters):
        with urlopen(f"http://{self.address}/api/v1/{path}?{urlencode(parameters)}") as response:
            return json.load(response)["data"]

    def query(self, expression, *labels):
        results = self.api("query", query=expression)["result"]
        return {tuple(r["metric"][label] for label in labels): float(r["value"][1]) for r in results}


@pytest.fixture
def prometheus(program, farm_cli, tmp_path):
    """Runs on the files that `farm monitoring` writes, unchanged."""
    out, prometheus = tmp_path / "monitoring", Prometheus(f"127.0.0.1:{free_port()}")
    assert farm_cli("monitoring", "--out", out).returncode == 0
    flags = [f"--config.file={out}/prometheus.yml", f"--storage.tsdb.path={out}/data"]
    with running([program("prometheus"), *flags, f"--web.listen-address={prometheus.address}"], out / "log"):
        wait_for(lambda: prometheus.query("vector(1)"), "Prometheus to start")
        yield prometheus


def farm_run(folder, *arguments):
    command = [sys.executable, "-P", "-m", "farm", "run", *arguments, "--out", folder / "results"]
    return running(command, folder / "farm.log", cwd=folder)


def empty_panels(prometheus, folder):
    dashboard = json.loads((folder / "monitoring/grafana/dashboards/sdc-farm.json").read_text())
    variables = {f"${variable['name']}": variable["allValue"] for variable in dashboard["templating"]["list"]}
    empty = []
    for panel in dashboard["panels"]:
        for target in panel["targets"]:
            expression = target["expr"]
            for name, value in (variables | {"$__rate_interval": "40s"}).items():
                expression = expression.replace(name, value)
            values = prometheus.query(expression).values()
            if not values or any(map(math.isnan, values)):
                empty.append(panel["title"])
    for variable in dashboard["templating"]["list"]:
        selector, label = variable["query"].removeprefix("label_values(").removesuffix(")").rsplit(", ", 1)
        if not prometheus.query(selector.replace("$instance", ".*"), label):
            empty.append(variable["name"])
    return empty


def assert_totals_equal_parquet(prometheus, results, instance=".*"):
    def final(metric):
        return f'last_over_time({metric}{{instance=~"{instance}"}}[10m])'

    keys = ["tool", "setup", "outcome"]
    tests = prometheus.query(f"sum by ({', '.join(keys)}) ({final('farm_tests_total')}) > 0", *keys)
    assert tests == pd.read_parquet(results / "tests").groupby(keys).size().to_dict()
    obes = prometheus.query(f"sum({final('farm_obes_total')})")
    assert obes == {(): len(pd.read_parquet(results / "obes"))}


def watch_page_and_kill_a_simulator(page, url, folder):
    page.goto(url)
    expect(page.locator("#jobs .tool").filter(has_text=SCRIPT)).to_have_text(SCRIPT, timeout=120_000)
    expect(page.locator("#pool .simulator .busy")).to_have_count(2, timeout=120_000)
    expect(page.locator("#obes .trajectory").first).to_be_visible(timeout=120_000)
    totals = page.locator("#jobs .totals")
    tests_so_far = totals.inner_text().split(" · ")[1]
    expect(totals).not_to_contain_text(f" {tests_so_far}")
    expect(page.locator("#health")).to_contain_text("Healthy")
    node = page.locator(".node h3").inner_text()

    psutil.Process(int(next(folder.glob("*.pid")).stem)).kill()

    # Until its replacement has a node, that stands in a group of its own.
    own = page.locator(".node", has=page.get_by_role("heading", name=node, exact=True))
    expect(own.locator(".note")).to_have_text("1 restart")
    expect(page.locator("#errors li")).to_contain_text(node)
    expect(page.locator("#health")).to_contain_text("Healthy")


def move_metrics_actor(prometheus, page, farm, port):
    """Kill the actor and take its port, so that its replacement has to serve elsewhere."""

    def listens(process):
        with suppress(psutil.Error):
            return any(
                c.status == psutil.CONN_LISTEN and c.laddr.port == port for c in process.net_connections()
            )

    next(filter(listens, psutil.Process(farm.pid).children(recursive=True))).kill()
    with wait_for(lambda: socket.create_server(("127.0.0.1", port)), "the port to be free"):
        elsewhere = f'farm_progress_ratio{{instance!="127.0.0.1:{port}"}} > 0'
        ((instance,),) = wait_for(lambda: prometheus.query(elsewhere, "instance"), "Prometheus to follow")
        expect(page.locator("#banner")).to_contain_text("Lost contact")
    return instance


def test_prometheus_and_the_page_follow_a_campaign(prometheus, page, program, tmp_path):
    (tmp_path / "slow.py").write_text(SIMULATOR.format(folder=str(tmp_path)))
    (tmp_path / "campaign.yaml").write_text(yaml.safe_dump(CAMPAIGN))
    url = f"http://127.0.0.1:{(port := free_port())}/"
    with farm_run(tmp_path, "campaign.yaml", "--metrics-port", str(port)) as farm:
        wait_for(lambda: url in (tmp_path / "farm.log").read_text(), "the page's address")
        watch_page_and_kill_a_simulator(page, url, tmp_path)
        wait_for(lambda: not empty_panels(prometheus, tmp_path), lambda: empty_panels(prometheus, tmp_path))
        with urlopen(url + "metrics") as metrics:
            subprocess.run([program("promtool"), "check", "metrics"], input=metrics.read(), check=True)
        wait_for(lambda: prometheus.query("farm_simulator_restarts_total == 1"), "the restart to be scraped")
        instance = move_metrics_actor(prometheus, page, farm, port)
        (tmp_path / "hurry").touch()
        assert farm.wait(180) == 0

    assert_totals_equal_parquet(prometheus, tmp_path / "results", instance)
    # Nothing is left that could raise FarmNotAnswering.
    assert list(default_folder().iterdir()) == []
    assert prometheus.query("last_over_time(farm_finished[10m])", "instance")[(instance,)] == 1
    (group,) = prometheus.api("rules")["groups"]
    assert {rule["health"] for rule in group["rules"]} == {"ok"}


def test_campaign_shorter_than_prometheus_takes_to_notice_it_is_still_scraped(prometheus, tmp_path):
    with farm_run(tmp_path, "--generator", "random", "--budget", "5 tests", "--instances", "1") as farm:
        assert farm.wait(180) == 0

    assert_totals_equal_parquet(prometheus, tmp_path / "results")
