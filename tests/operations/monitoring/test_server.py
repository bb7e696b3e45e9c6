import json
import subprocess
import time
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest
from prometheus_client.parser import text_string_to_metric_families

from farm.engine.campaign.runs import RunKey
from farm.operations.monitoring.server import MonitorServer


def get(server, path, data=None):
    with urlopen(f"http://127.0.0.1:{server.port}{path}", data) as response:
        return response.read().decode()


def test_promtool_passes_metrics_with_awkward_names(pretend, server, program):
    tool = 'say "ö"\\\n{x}'
    pretend.open(name="a,b=c", tools=["a", tool]).test("fail", RunKey(tool, "s", 1))
    pretend.tick()
    text = get(server, "/metrics")

    check = subprocess.run(
        [program("promtool"), "check", "metrics"], input=text.encode(), capture_output=True
    )
    assert (check.returncode, check.stdout + check.stderr) == (0, b"")
    obes = next(family for family in text_string_to_metric_families(text) if family.name == "farm_obes")
    assert {sample.labels["tool"]: sample.value for sample in obes.samples} == {"a": 0, tool: 1}


def test_only_metrics_count_as_a_scrape(pretend, server):
    pretend.open()
    assert json.loads(get(server, "/status.json?x=1"))["jobs"][0]["status"] == "running"
    assert "FarmPoolIdle" in get(server, "/runbook.html")
    assert server.last_scrape_at is None
    before = time.monotonic()
    get(server, "/metrics")
    while server.last_scrape_at is None and time.monotonic() < before + 10:
        time.sleep(0.01)

    assert before <= server.last_scrape_at <= time.monotonic()


@pytest.mark.parametrize(
    ("path", "data", "code"), [("/../server.py", None, 404), ("/status.json", b"{}", 405)]
)
def test_nothing_else_is_served_or_accepted(server, path, data, code):
    with pytest.raises(HTTPError) as refusal:
        get(server, path, data)

    assert refusal.value.code == code


def test_port_is_exclusive_until_closed(pretend, server):
    with pytest.raises(OSError):
        MonitorServer(pretend.monitor, "127.0.0.1", server.port)
    get(server, "/")
    server.close()

    MonitorServer(pretend.monitor, "127.0.0.1", server.port).close()
