"""The `farm` command in a process of its own: signals, resuming and what it connects to."""

import os
import re
import shlex
import signal
import subprocess

import psutil
import pytest

from farm.core.errors import InputError
from farm.operations.monitoring.discovery import default_folder
from farm.operations.monitoring.runbook import first_step
from tests.support.farms import (
    FARM,
    background,
    count_stored,
    drives,
    farm_here,
    kill_family,
    living,
    stored_runs,
    stored_tests,
    wait_until,
    write_campaign,
)

pytestmark = [pytest.mark.starts_ray, pytest.mark.skipif(os.name != "posix", reason="signals")]


def advice_for_a_farm_that_is_gone(out):
    """Follows the first step of FarmNotAnswering, up to the command that it ends in."""
    step = first_step("FarmNotAnswering", [("DIR", str(out))])
    look, mend, _ = (shlex.split(command)[1:] for command in re.findall("`(.*?)`", step))
    with pytest.raises(InputError, match="No farm of yours is running"):
        farm_here(*look)
    return mend


def test_campaign_survives_each_way_of_being_stopped(tmp_path, undisturbed, farm_cli, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    campaign, out, log = (
        write_campaign(tmp_path, seconds=0.5, instances=1),
        tmp_path / "out",
        tmp_path / "log",
    )
    ways = {
        "Ctrl-C": (lambda pid: os.killpg(pid, signal.SIGINT), 130),
        "SIGTERM": (lambda pid: os.killpg(pid, signal.SIGTERM), 143),
        "the driver killed": (lambda pid: os.kill(pid, signal.SIGKILL), -signal.SIGKILL),
        "everything killed": (kill_family, -signal.SIGKILL),
    }
    command, stored = ["run", campaign, "--out", out], 0
    for way, (stop, status) in ways.items():
        with background(log, *command) as process:
            wait_until(lambda stored=stored: count_stored(out) > stored)
            family = psutil.Process(process.pid).children(recursive=True)
            stop(process.pid)
            assert process.wait(30) == status, way
            wait_until(lambda family=family: not living(family), timeout=10)
        if status > 0:
            assert set(stored_runs(out).status) == {"cancelled"}, way
        command, stored = advice_for_a_farm_that_is_gone(out), count_stored(out)
        # Prometheus raises FarmNotAnswering for a target that is left. A resume clears its forerunner's.
        assert len(list(default_folder().glob("*.json"))) == (status < 0), way
    assert stored < len(undisturbed)
    assert "Traceback" not in log.read_text()

    before, valid = len(drives(tmp_path)), sum(test["outcome"] != "invalid" for test in stored_tests(out))
    with background(log, "resume", out, "--instances", 2) as process:
        wait_until(lambda: len(drives(tmp_path)) > before)
        second = subprocess.run(
            [*FARM, "run", campaign, "--out", out], capture_output=True, text=True, check=False
        )
        assert process.wait(120) == 0

    assert (second.returncode, "farm resume" in second.stderr) == (2, True)
    assert stored_tests(out) == undisturbed
    assert len(drives(tmp_path)) - before == 36 - valid
    assert "0 of 2 runs are left" in farm_cli("resume", out).stderr


def test_local_run_binds_and_connects_to_loopback_only(tmp_path, program):
    calls = tmp_path / "calls"
    strace = [program("strace"), "-f", "--seccomp-bpf", "-qq", "-e", "trace=bind,connect,sendto", "-o", calls]
    command = [*strace, *FARM, "run", "--generator", "random", "--budget", "5 tests"]

    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=400, check=False)

    addresses = set(re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]*)"', calls.read_text()))
    assert done.returncode == 0, done.stderr
    assert addresses
    assert addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert len(list(tmp_path.glob("results/random-*/report.html"))) == 1
