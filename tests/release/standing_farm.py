"""A `farm serve` and a client that speaks plain HTTP to it. This runs under the release too."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

from tests.release import surface

TOKEN = "a-token-for-the-tests"


def wait_until(condition, timeout=120):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "the awaited condition never held"
        time.sleep(0.2)
    return result


class StandingFarm:
    """`seen` gathers statements about every answer, in the manner of `surface`."""

    def __init__(self, url, page_url):
        self.url, self.page_url, self.seen = url, page_url.rstrip("/"), set()

    def read(self, url, body=None):
        request = Request(url, body, {"Authorization": f"Bearer {TOKEN}"})
        try:
            with build_opener(ProxyHandler({})).open(request, timeout=60) as answer:
                return answer.read()
        except HTTPError as error:
            error.add_note(f"{url}: {error.read().decode()}")
            raise

    def call(self, target, body=None):
        answer = json.loads(self.read(self.url + target, body))
        request = f"{'GET' if body is None else 'POST'} {target.partition('?')[0]}"
        self.seen |= set(surface.answer_keys(request, answer))
        return answer

    def status_of(self, job):
        return self.call(f"/job?job={job}")["status"]

    def look_around(self, job):
        """Use every route that reads, and return all that has been seen."""
        for target in ("/status.json", "/jobs", f"/job?job={job}", f"/job/log?job={job}&offset=0"):
            self.call(target)
        for page in ("/", "/runbook.html"):
            assert b"<html" in self.read(self.page_url + page)
        status = json.loads(self.read(f"{self.page_url}/status.json"))
        self.seen |= set(surface.answer_keys("GET page/status.json", status))
        self.seen |= set(surface.metrics(self.read(f"{self.page_url}/metrics").decode()))
        return self.seen

    def operate(self, job):
        """Pause a job and drain a node, and undo both."""
        node = wait_until(self._idle_nodes)[0]
        for target in (f"/pause?job={job}", f"/drain?node={node}"):
            self.call(target, b"")
            self.call(f"{target}&undo=True", b"")

    def _idle_nodes(self):
        return [one["node"] for one in self.call("/status.json")["simulators"] if one["state"] == "idle"]


@contextmanager
def serving(state, hold_file, *flags):
    """The farm is stopped as an operator would stop it."""
    log = state.with_name("serve.log")
    command = [sys.executable, "-P", "-m", "farm", "serve", "--state", state, "--port=0", "--instances=1"]
    env = os.environ | {"RAY_AUTH_TOKEN": TOKEN, "HOLD_FILE": str(hold_file)}
    with (
        log.open("w") as output,
        subprocess.Popen([*command, *flags], env=env, stdout=output, stderr=output) as process,
    ):
        try:
            wait_until(lambda: "Live page" in log.read_text() or process.poll() is not None)
            patterns = (r"Taking jobs at (\S+)", r"Live page: (\S+)")
            yield StandingFarm(*(re.search(pattern, log.read_text())[1] for pattern in patterns))
        finally:
            process.terminate()
            print(log.read_text())
