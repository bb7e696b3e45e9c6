"""Real faults in mid-campaign. Each campaign must end with exactly the tests of an undisturbed one."""

import os
import shlex
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from textwrap import dedent

import pandas as pd
import pytest

import farm
from farm.operations.service.client import Client
from farm_actors.cluster import heartbeat
from tests.support.farms import (
    count_stored,
    drives,
    farm_here,
    living,
    ray_processes,
    stored_runs,
    stored_tests,
    wait_until,
    write_campaign,
)

pytestmark = [
    pytest.mark.usefixtures("ray_cluster"),
    pytest.mark.skipif(os.name != "posix", reason="signals"),
]

DRIVES = 36
IN_FLIGHT = 2


def run_with(fault, campaign, out):
    """Run a campaign, and cause a fault once some of its tests are stored. Returns the drives by then."""

    def disturb():
        wait_until(lambda: count_stored(out))
        stored = sum(test["outcome"] != "invalid" for test in stored_tests(out))
        fault()
        return stored, len(drives(campaign.parent))

    with ThreadPoolExecutor() as pool:
        disturbance = pool.submit(disturb)
        farm.run(campaign, out, quiet=True)
        return disturbance.result()


@pytest.mark.parametrize(
    ("title", "signal_number"),
    [
        ("SimulatorActor", signal.SIGKILL),
        ("SimulatorActor", signal.SIGSTOP),
        ("_generate", signal.SIGKILL),
        ("SchedulerActor", signal.SIGKILL),
        ("MetricsActor", signal.SIGKILL),
    ],
)
def test_killed_or_frozen_process_changes_no_test(tmp_path, undisturbed, monkeypatch, title, signal_number):
    monkeypatch.setattr(heartbeat, "SILENCE_LIMIT_S", 8.0)
    victims = []

    def fault():
        victims.append(ray_processes(title)[-1])
        (tmp_path / "hold").touch()
        victims[0].send_signal(signal_number)
        try:
            wait_until(lambda: not living(victims))
            if title == "SimulatorActor":
                wait_until(lambda: len(set(drives(tmp_path))) == 3)  # The pool has regained its size.
        finally:
            (tmp_path / "hold").unlink()

    campaign = write_campaign(tmp_path, seconds=0.25)
    stored, begun = run_with(fault, campaign, tmp_path / "out")

    assert begun < DRIVES, "the fault came too late to matter"
    assert stored_tests(tmp_path / "out") == undisturbed
    assert set(stored_runs(tmp_path / "out").status) == {"done"}
    # The other simulator's long drive is not taken for a freeze.
    assert len(set(drives(tmp_path))) == (3 if title == "SimulatorActor" else 2)
    assert len(drives(tmp_path)) - DRIVES <= begun - stored + IN_FLIGHT


def test_drive_past_its_deadline_is_retried_and_then_an_error(tmp_path):
    source = """
        import time, farm
        class Sim(farm.BuiltinSimulator):
            def drive(self, road, setup):
                time.sleep(600 * (road.points[0][0] == 13))
                return super().drive(road, setup)
        def search(run):
            run.execute_many([[(13, 10), (60, 40), (150, 90)], [(10, 10), (60, 40), (150, 90)]])
    """
    (tmp_path / "both.py").write_text(dedent(source))
    simulator = {"kind": f"{tmp_path}/both.py:Sim", "instances": 2, "test_timeout": 1}

    tests = farm.run(
        {"simulator": simulator, "tools": {"t": f"{tmp_path}/both.py:search"}}, tmp_path / "o"
    ).tests

    assert tests.outcome.tolist() == ["error", "pass"]
    assert (tests.attempts[0], tests.charged_s[0]) == (3, 30)
    assert "deadline" in tests.reason[0]


def test_generator_that_does_not_repeat_itself_starts_afresh_if_asked_to(tmp_path):
    source = """
        import os, pathlib
        def search(run):
            marker = pathlib.Path("lost-once")
            for count in range(3):
                run.execute([(10, 10), (60, 40 + marker.exists()), (150, 90)])
                if count == 1 and not marker.exists():
                    marker.touch()
                    os._exit(1)
    """
    (tmp_path / "tool.py").write_text(dedent(source))

    results = farm.run(
        {"tools": {"t": f"{tmp_path}/tool.py:search"}, "on_divergence": "restart"},
        tmp_path / "out",
        quiet=True,
    )

    assert (results.runs.superseded[0], results.runs.diverged[0]) == (1, False)
    (old,) = tmp_path.glob("out/superseded/*/tests")
    assert [road[1][1] for road in results.tests.road_points] == [41, 41, 41]
    assert [road[1][1] for road in pd.read_parquet(old).road_points] == [40, 40]


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk], check=False).returncode:
        pytest.skip("mounting a small disk needs root")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_full_disk_holds_the_campaign_until_there_is_room(tmp_path, small_disk, undisturbed):
    out = small_disk / "out"

    def status():
        return Client.find(str(out)).get("/status.json")

    def warnings():
        return [one for one in status()["health"]["problems"] if one["name"] == "FarmDiskNearlyFull"]

    def buy_time_as_advised():
        [warning] = wait_until(warnings)
        command = shlex.split(warning["advice"].split("`")[1])[1:]
        farm_here(*command)
        try:
            wait_until(lambda: status()["jobs"][0]["status"] == "paused")
            wait_until(lambda: all(one["state"] != "busy" for one in status()["simulators"]))
            before = len(drives(tmp_path))
            time.sleep(1)
            assert len(drives(tmp_path)) == before < DRIVES
            subprocess.run(["mount", "-o", "remount,size=2g", small_disk], check=True)
            wait_until(lambda: not warnings())
            subprocess.run(["mount", "-o", "remount,size=4m", small_disk], check=True)
        finally:
            farm_here("continue", *command[1:])

    def fault():
        buy_time_as_advised()
        with pytest.raises(OSError, match="No space"):
            (small_disk / "ballast").write_bytes(bytes(5 * 2**20))
        wait_until(lambda: any("No space" in error["message"] for error in status()["errors"]))
        assert count_stored(out) > 0
        (small_disk / "ballast").unlink()

    run_with(fault, write_campaign(tmp_path, seconds=0.25), out)

    assert stored_tests(out) == undisturbed
    assert len(drives(tmp_path)) == DRIVES


def test_pause_and_drain_stop_the_driving_until_they_are_undone(tmp_path, undisturbed, farm_cli):
    out = tmp_path / "out"

    def hold(stop, go, shown):
        assert farm_cli(*stop, "--address", out).returncode == 0
        try:
            time.sleep(1)
            before = len(drives(tmp_path))
            time.sleep(2)
            assert len(drives(tmp_path)) == before < DRIVES
            assert shown in farm_cli("status").stdout
        finally:
            assert farm_cli(*go).returncode == 0
        wait_until(lambda: len(drives(tmp_path)) > before)

    def hold_both_ways():
        node = pd.read_parquet(out / "tests").node[0]
        hold(["pause"], ["continue"], "paused")
        hold(["drain", node], ["drain", node, "--undo"], "drained")

    run_with(hold_both_ways, write_campaign(tmp_path, seconds=0.3, instances=1), out)

    assert stored_tests(out) == undisturbed
    assert len(drives(tmp_path)) == DRIVES
