"""A standing farm's jobs on real actors: how they end, and what the page says while the farm stops."""

import json
from contextlib import contextmanager
from urllib.request import urlopen

import pytest

from farm.driving.campaign.loading import load_campaign
from farm.driving.simulators.builtin.spec import BuiltinSpec
from farm.operations.service.database import Database
from farm.operations.service.intake import FarmSettings, Intake
from farm.operations.service.jobs import JobStore
from farm.operations.service.submission import pack
from farm_actors.launch.job_launcher import JobLauncher
from farm_actors.launch.supervisor import Listening, Supervisor
from tests.support.farms import wait_until

GATED = """
import os, time

def search(run, gate):
    run.execute([(20, 20), (90, 90)])
    while not os.path.exists(gate):
        time.sleep(0.1)
"""
SETTINGS = FarmSettings([BuiltinSpec(instances=1)])


@contextmanager
def standing(store):
    with Supervisor(SETTINGS.simulators, Listening(port=0, expire_after_s=900)) as supervisor:

        def page():
            with urlopen(f"{supervisor.page_url}status.json") as answer:
                return {job["id"]: job for job in json.load(answer)["jobs"]}

        yield JobLauncher(store, SETTINGS, supervisor), page


@pytest.mark.usefixtures("ray_cluster")
def test_jobs_fail_alone_and_a_stop_is_no_cancellation(tmp_path, write):
    store = JobStore(Database(tmp_path / "state"))
    tool = {
        "generator": f"{write({'gated.py': GATED})}/gated.py:search",
        "params": {"gate": str(tmp_path / "gate")},
    }
    gated, broken = (
        Intake(store, SETTINGS).accept(pack(load_campaign({"tools": {"t": tool}}))) for _ in "12"
    )
    store.database.query("UPDATE plans SET manifest = '{}' WHERE job = ?", broken.id)

    with standing(store) as (launcher, page):
        wait_until(lambda: launcher.tend() or sum(page().get(gated.id, {"tests": {}})["tests"].values()))
        launcher.stop_all()
        assert wait_until(lambda: page()[gated.id]["status"] == "interrupted")
    assert (gated.record()["status"], broken.record()["status"]) == ("running", "failed")
    assert "KeyError" in broken.log_path.read_text()

    (tmp_path / "gate").touch()
    with standing(store) as (launcher, page):
        assert [job["status"] for job in wait_until(page).values()] == ["resuming", "failed"]
        wait_until(lambda: launcher.tend() or gated.record()["status"] == "done")
        assert page()[gated.id]["elapsed_s"] >= gated.record()["last_seen"]["elapsed_s"] > 0
        launcher.stop_all()
    assert "The job ended as done." in gated.log_path.read_text()
