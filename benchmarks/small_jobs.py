"""What a standing farm spends on thirty jobs of five tests, beside `farm run` of one such job."""

import os
import secrets
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, Popen

import psutil

from farm.driving.campaign.loading import load_campaign
from farm.operations.service import directory
from farm.operations.service.client import Client
from farm.operations.service.submission import pack

JOBS = 30
FARM = [sys.executable, "-m", "farm"]
GENERATOR = """
def search(run):
    while True:
        run.execute([(20, 20), (60, 20 + 30 * run.rng.random()), (150, 90)])
"""


class Meter:
    """Follows a process and all that it starts. A process counts up to its last sample."""

    def __init__(self, pid: int) -> None:
        self._root = psutil.Process(pid)
        self._cpu_s: dict[psutil.Process, float] = {}
        self.peak_bytes = 0

    @property
    def cpu_s(self) -> float:
        return sum(self._cpu_s.values())

    def sample(self) -> None:
        memory = 0
        for process in [self._root, *self._root.children(recursive=True)]:
            with suppress(psutil.Error):
                self._cpu_s[process] = sum(process.cpu_times()[:2])
                memory += process.memory_full_info().pss
        self.peak_bytes = max(self.peak_bytes, memory)
        time.sleep(0.3)


def run_alone(folder: Path, generator: str) -> float:
    flags = ["-g", generator, "--budget", "5 tests", "--repetitions", "1", "--out", str(folder / "alone")]
    with Popen([*FARM, "run", *flags], stdout=DEVNULL, stderr=DEVNULL) as process:
        meter = Meter(process.pid)
        while process.poll() is None:
            meter.sample()
    if process.returncode:
        raise SystemExit("`farm run` failed.")
    return meter.cpu_s


def run_submitted(server: Popen[bytes], generator: str) -> tuple[float, int, float, float]:
    """CPU seconds, peak bytes, and the seconds until the first job and the last ended."""
    meter = Meter(server.pid)
    while not (farms := [farm for farm in directory.running() if farm.pid == server.pid]):
        if server.poll() is not None:
            raise SystemExit("`farm serve` failed.")
        meter.sample()
    client = Client(farms[0].url, farms[0].token)
    campaign = {"tools": {"mine": generator}, "setups": {"s": {"budget": "5 tests", "repetitions": 1}}}
    began, first_s = time.monotonic(), 0.0
    for _ in range(JOBS):
        client.post("/jobs", pack(load_campaign(campaign)))
    while (statuses := [job["status"] for job in client.get("/jobs")["submitted"]]).count("done") < JOBS:
        if "failed" in statuses:
            raise SystemExit("A job failed.")
        if "done" in statuses:
            first_s = first_s or time.monotonic() - began
        meter.sample()
    return meter.cpu_s, meter.peak_bytes, first_s, time.monotonic() - began


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "tool").mkdir()
        (folder / "tool" / "mine.py").write_text(GENERATOR, encoding="utf-8")
        generator = f"{folder / 'tool' / 'mine.py'}:search"
        alone_s = run_alone(folder, generator)
        serve = [*FARM, "serve", "--port", "0", "--metrics-port", "0", "--state", str(folder / "state")]
        environment = {**os.environ, "RAY_AUTH_TOKEN": secrets.token_hex(16)}
        with Popen(serve, env=environment, stderr=DEVNULL) as server:
            try:
                cpu_s, peak_bytes, first_s, last_s = run_submitted(server, generator)
            finally:
                server.terminate()
    print(f"{JOBS} jobs: {cpu_s:.0f} CPU s, the farm's start included, and at most {peak_bytes / 1e9:.2f} GB")
    print(f"a job: {cpu_s / JOBS / alone_s:.2f} of the {alone_s:.1f} CPU s that `farm run` takes for it")
    print(f"the first ended after {first_s:.0f} s, the last after {last_s:.0f} s")


if __name__ == "__main__":
    main()
