"""A standing farm's jobs on real actors: how they end, and what the page says while the farm stops."""

import json
import socket
import sys
from contextlib import contextmanager
from urllib.request import urlopen

import psutil
import pytest

from farm import Results
from farm.driving.campaign.loading import load_campaign
from farm.driving.simulators.builtin.spec import BuiltinSpec
from farm.operations.service.database import Database
from farm.operations.service.intake import FarmSettings, Intake
from farm.operations.service.jobs import JobStore
from farm.operations.service.people import Person
from farm.operations.service.submission import pack
from farm_actors.launch.job_launcher import JobLauncher
from farm_actors.launch.supervisor import Listening, Supervisor
from tests.support.farms import wait_until
from tests.support.sandbox import LOOKING

GATED = """
import os, time

def search(run, gate):
    run.execute([(20, 20), (90, 90)])
    while not os.path.exists(gate):
        time.sleep(0.1)
"""
AUTHORS = """
import time
from pathlib import Path
from looking import found

def search(run, **private):
    (run.dir / "found").write_text(str(found(**private)))
    run.execute([(20, 20), (90, 90)])
    time.sleep(600)

def agent(state, port):
    assert not found(Path(__file__).parents[3] / "log", port)
    return 1, 1, 0
"""
SETTINGS = FarmSettings([BuiltinSpec(instances=1)])


@contextmanager
def standing(store):
    with Supervisor(SETTINGS.simulators, Listening(port=0, expire_after_s=900)) as supervisor:

        def page():
            with urlopen(f"{supervisor.page_url}status.json") as answer:
                return {job["id"]: job for job in json.load(answer)["jobs"]}

        yield JobLauncher(store, SETTINGS, supervisor), page


def sandboxes_in(folder):
    commands = (" ".join(one.info["cmdline"] or ()) for one in psutil.process_iter(["cmdline"]))
    return [command for command in commands if "bwrap" in command and str(folder) in command]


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


@pytest.mark.usefixtures("ray_cluster")
def test_an_authors_jobs_are_sandboxed_even_if_queued_by_a_farm_without(tmp_path, write, program):
    program("bwrap")
    store, folder = JobStore(Database(tmp_path / "state")), write({"m.py": AUTHORS, "looking.py": LOOKING})
    lax = Intake(store, FarmSettings(SETTINGS.simulators, sandbox=False))
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = {"port": server.getsockname()[1]}
        tool = {
            "generator": f"{folder}/m.py:search",
            "params": port | {"secret": str(store.path.parent / "farm.sqlite")},
        }
        setup = {"agent": {"kind": f"{folder}/m.py:agent", "params": port}, "generation_budget": 2}
        fit, unfit = (
            lax.accept(
                pack(load_campaign({"tools": {"t": one}, "setups": {"s": setup}})), Person("ann", "author")
            )
            for one in (tool, tool | {"python": sys.executable})
        )
        with standing(store) as (launcher, _):
            wait_until(lambda: launcher.tend() or sandboxes_in(fit.path))
            wait_until(
                lambda: launcher.tend() or {job["status"] for job in store.records()} <= {"done", "failed"}
            )
            wait_until(lambda: not sandboxes_in(fit.path), timeout=20)
            launcher.stop_all()

    assert "not `python`" in unfit.record()["error"]
    assert fit.record()["error"].startswith("Every run crashed or timed out.")
    results = Results(fit.plan().location)
    assert (list(results.runs.status), list(results.tests.outcome)) == (["timeout"], ["fail"])
    assert [file.read_text() for file in (fit.path / "results").rglob("found")] == ["[]"]
