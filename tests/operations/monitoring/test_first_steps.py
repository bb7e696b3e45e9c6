"""The runbook's first steps for faults that take minutes to show. Only the waits are cut short."""

import re
import shlex
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import ray

import farm
from farm.operations.service import directory
from farm.operations.service.client import Client
from farm_actors.driving import scheduler_keeper
from tests.support.farms import living, ray_processes, stored_runs, wait_until

PARTS = """
import pathlib, time
import farm

FOLDER = pathlib.Path({folder!r})

class Brittle(farm.BuiltinSimulator):
    def drive(self, road, setup):
        time.sleep(0.05)
        # Each road fails once, so that the simulator works in between.
        if (FOLDER / "crash").exists() and not (tried := FOLDER / str(road.points[1][1])).exists():
            tried.touch()
            raise OSError("out of video memory")
        return super().drive(road, setup)

def search(run):
    while not (FOLDER / "end").exists():
        run.execute([(20, 20), (60, 30 + 30 * run.rng.random()), (150, 90)])
        if (FOLDER / "stall").exists():
            print("waiting for a licence")
        while (FOLDER / "stall").exists():
            time.sleep(0.05)
"""


class Watched:
    """A running farm, as its page shows it."""

    def __init__(self, out):
        wait_until(lambda: out.is_dir() and str(out) in {one.location for one in directory.running()})
        self.client = Client.find(str(out))
        self.drives_on()

    def status(self):
        return self.client.get("/status.json")

    def problem(self, name):
        return next((one for one in self.status()["health"]["problems"] if one["name"] == name), None)

    def tests(self):
        return sum(sum(job["tests"].values()) for job in self.status()["jobs"])

    def drives_on(self):
        before = self.tests()
        wait_until(lambda: self.tests() > before + 1)

    def skip(self, seconds):
        def put_clock_forward(actor):
            clock = actor._monitor._clock
            actor._monitor._clock = lambda: clock() + seconds

        [name] = [name for name in ray.util.list_named_actors() if "-metrics-" in name]
        ray.get(ray.get_actor(name).__ray_call__.remote(put_clock_forward))

    def look(self, name, skipping_s):
        if skipping_s:
            self.skip(skipping_s)
            time.sleep(1.2)  # A healthy farm reports again by then.
        return self.problem(name)

    def shows(self, name, skipping_s=0):
        """A late report of the time before the fault would undo one skip, so each look has its own."""
        return wait_until(lambda: self.look(name, skipping_s), timeout=60)


def through_a_crash_loop(watched, folder):
    (folder / "crash").touch()
    before = watched.tests()
    problem = watched.shows("FarmSimulatorCrashLooping")
    assert "under Recent errors" in problem["advice"]
    errors = [error for error in watched.status()["errors"] if error["node"] == problem["node"]]
    assert any("out of video memory" in error["message"] for error in errors)
    assert watched.tests() > before

    (folder / "crash").unlink()
    watched.drives_on()
    wait_until(lambda: not watched.look("FarmSimulatorCrashLooping", skipping_s=700), timeout=30)
    assert watched.status()["jobs"][0]["tests"]["error"] == 0


def through_a_stall(watched, folder):
    (folder / "stall").touch()
    advice = watched.shows("FarmCampaignStalled", skipping_s=901)["advice"]
    logs = Path(*shlex.split(re.search("`(.*?)`", advice)[1]))
    wait_until(lambda: any("waiting for a licence" in log.read_text() for log in logs.rglob("*.jsonl")), 30)

    (folder / "stall").unlink()
    watched.drives_on()
    assert not watched.problem("FarmCampaignStalled")


class Impatient(scheduler_keeper.Heartbeat):
    def __init__(self, actor):
        super().__init__(actor)
        self._liveness._silence_limit_s = 4.5


def through_a_silence(watched):
    scheduler = ray_processes("SchedulerActor")[-1]
    # A process that gets no CPU is as silent as a stopped one.
    scheduler.send_signal(signal.SIGSTOP)
    assert "Free memory and CPU" in watched.shows("FarmSchedulerSilent", skipping_s=61)["advice"]
    scheduler.send_signal(signal.SIGCONT)
    wait_until(lambda: not watched.problem("FarmSchedulerSilent"))
    watched.drives_on()

    scheduler.send_signal(signal.SIGSTOP)
    assert "replaced without help" in watched.shows("FarmSchedulerSilent", skipping_s=61)["advice"]
    wait_until(lambda: not living([scheduler]))
    wait_until(lambda: not watched.problem("FarmSchedulerSilent"))
    watched.drives_on()


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="signals")
def test_the_first_steps_mend_a_crash_loop_a_stall_and_a_silent_scheduler(ray_cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(scheduler_keeper, "Heartbeat", Impatient)
    parts, out = tmp_path / "parts.py", tmp_path / "the results"
    (moods := tmp_path / "moods").mkdir()
    parts.write_text(PARTS.format(folder=str(moods)))
    campaign = {
        "simulator": {"kind": f"{parts}:Brittle", "instances": 1},
        "tools": {"mine": f"{parts}:search"},
        "setups": {"plain": {"budget": "5000 tests"}},
    }

    def disturb():
        try:
            watched = Watched(out)
            through_a_crash_loop(watched, moods)
            through_a_stall(watched, moods)
            through_a_silence(watched)
        finally:
            (moods / "end").touch()
            for mood in ("crash", "stall"):
                (moods / mood).unlink(missing_ok=True)

    with ThreadPoolExecutor() as pool:
        disturbance = pool.submit(disturb)
        farm.run(campaign, out, quiet=True)
        disturbance.result()

    assert stored_runs(out).status.tolist() == ["done"]
