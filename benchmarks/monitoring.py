"""What monitoring costs: for each test, for each request, and in the browser with 1,000 simulators."""

import json
import random
import shutil
import time
from collections.abc import Callable

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest

from farm.driving.campaign.campaign import Campaign
from farm.engine.scheduling.snapshot import SimulatorView, Snapshot
from farm.operations.monitoring.monitor import Monitor
from farm.operations.monitoring.news import TestNews
from farm.operations.monitoring.server import MonitorServer

CAMPAIGN = Campaign.model_validate(
    {"tools": {f"tool-{i}": "random" for i in range(10)}, "setups": {"s": {"budget": "1000000 tests"}}}
)
KEY = CAMPAIGN.runs()[0]
RECORD = TestNews("pass", "", "gpu-0", 48.0, 0.0, 50.0)
UPDATES = 10


def cpu_seconds(action: Callable[[], object], times: int) -> float:
    began = time.process_time()
    for _ in range(times):
        action()
    return (time.process_time() - began) / times


def pool_of(count: int) -> Snapshot:
    """Eight simulators a node, each in another state and at another age every time."""
    return Snapshot(
        [
            SimulatorView(
                f"sim-{i}", f"gpu-{i // 8}", random.choice(["busy", "idle"]), random.uniform(0, 50), 9
            )
            for i in range(count)
        ]
    )


def monitor_of(count: int) -> Monitor:
    monitor = Monitor("builtin")
    monitor.job_opened("job", CAMPAIGN, CAMPAIGN.runs(), "results")
    monitor.snapshot(pool_of(count))
    return monitor


def measure_tests() -> None:
    monitor = monitor_of(8)
    tests = Counter("tests", "", ["campaign", "tool", "setup", "outcome"], registry=None)
    seconds = Histogram("seconds", "", ["label"], registry=None)

    def baseline() -> None:
        tests.labels(CAMPAIGN.name, KEY.tool, KEY.setup, "pass").inc()
        seconds.labels("gpu-0").observe(50.0)
        seconds.labels("job").observe(0.0)

    ours = cpu_seconds(lambda: monitor.test_recorded("job", KEY, RECORD), 100_000)
    ratio = ours / cpu_seconds(baseline, 100_000)
    print(f"a test: {ours * 1e6:.1f} µs, {ratio:.2f} times a prometheus-client counter and two histograms")


def measure_requests(count: int) -> None:
    monitor, registry = monitor_of(count), CollectorRegistry()
    registry.register(monitor)
    status = cpu_seconds(lambda: json.dumps(monitor.status(drawings=True)), 30)
    metrics = cpu_seconds(lambda: generate_latest(registry), 30)
    print(f"{count} simulators: /status.json {status * 1e3:.1f} ms, /metrics {metrics * 1e3:.1f} ms")


def measure_page(chromium: str, count: int) -> float:
    """Processor time of the page's main thread for one update."""
    from playwright.sync_api import sync_playwright

    monitor = monitor_of(count)
    server = MonitorServer(monitor, "127.0.0.1", 0)
    flags = ["background-networking", "component-update", "sync", "quic"]
    with sync_playwright() as playwright:
        arguments = ["--no-first-run", *(f"--disable-{flag}" for flag in flags)]
        page = playwright.chromium.launch(executable_path=chromium, args=arguments).new_page()
        page.goto(f"http://127.0.0.1:{server.port}/")
        page.wait_for_selector(".node")
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})
        for _ in range(UPDATES):
            monitor.snapshot(pool_of(count))
            page.wait_for_event("response")
        page.wait_for_timeout(500)
        metrics = {
            metric["name"]: metric["value"] for metric in session.send("Performance.getMetrics")["metrics"]
        }
    server.close()
    return metrics["TaskDuration"] / UPDATES


def main() -> None:
    random.seed(1)
    measure_tests()
    for count in (8, 1000):
        measure_requests(count)
    if not (chromium := shutil.which("chromium")):
        print("the page: not measured, since chromium is not installed")
        return
    few, many = (measure_page(chromium, count) for count in (8, 1000))
    print(
        f"an update of the page with 1000 simulators: {many * 1e3:.0f} ms, {many / few:.1f} times that with 8"
    )


if __name__ == "__main__":
    main()
