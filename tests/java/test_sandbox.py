"""An author's Java tool and its tests, beside a file, a variable and a server of the test's own."""

import pytest

from farm.engine.planning.loading import load_any_campaign
from farm.engine.track import open_results
from farm.java import runs
from farm.java.assessment.stages import STAGES, figures_of
from farm.operations.service.database import Database
from farm.operations.service.intake import Intake
from farm.operations.service.jobs import JobStore
from farm.operations.service.people import Person
from farm.operations.service.submission import pack
from tests.actors.test_job_launcher import SETTINGS, standing
from tests.java.samples import SUM, junit, runtool, writing
from tests.java.test_generation import campaign_of
from tests.support.farms import wait_until
from tests.support.sandbox import private_things


@pytest.fixture
def prying(classes, tmp_path, monkeypatch, program):
    """A campaign whose tool logs the secret, and whose tests break if they reach anything private."""
    program("bwrap")
    with private_things(tmp_path, monkeypatch) as things:
        tests = junit(
            "T",
            sum=SUM,
            file=f'assertFalse(new java.io.File("{things["secret"]}").exists());',
            variable='assertNull(System.getenv("TEST_SECRET"));',
            server=f'(expected = Exception.class) new java.net.Socket("127.0.0.1", {things["port"]});',
        )
        tool = runtool(tmp_path / "tool", f"cat {things['secret']} >&2; {writing('T', tests)}")
        yield load_any_campaign(campaign_of(classes, "60s", mine={"runtool": str(tool)}))


def through(stages, campaign, scratch, sandboxed):
    rows, pins = {}, runs.pin(campaign)
    for stage in stages:
        rows |= runs.run_stage(stage, campaign, pins, campaign.runs()[0], rows, scratch, sandboxed)
    return rows


def test_outside_a_sandbox_tool_and_tests_reach_everything(prying, tmp_path):
    rows = through(["generation", "compilation", "stability"], prying, tmp_path, sandboxed=False)

    assert (figures_of(rows)["log"], figures_of(rows)["broken"]) == ("private words", 3)


@pytest.mark.usefixtures("ray_cluster")
def test_in_an_authors_job_they_reach_nothing_and_are_scored(prying, tmp_path):
    store = JobStore(Database(tmp_path / "state"))
    job = Intake(store, SETTINGS).accept(pack(prying), Person("ann", "author"))

    with standing(store) as (launcher, _):
        wait_until(lambda: launcher.tend() or job.record()["status"] in ("done", "failed"), timeout=400)
        launcher.stop_all()

    results = open_results(job.plan().location)
    figures = figures_of({name: results.table(name).to_pylist() for name in STAGES})
    assert "No such file" in results.table("generation")["log"][0].as_py()
    assert (figures["tests"], figures["uncompilable"], figures["broken"]) == (4, 0, 0)
    assert figures["mutants_killed"] > 0


def test_a_tool_cannot_put_a_hidden_folder_on_its_tests_classpath(classes, tmp_path, program):
    program("bwrap")
    tool = runtool(tmp_path / "tool", prepare=f'printf "CLASSPATH\\n1\\n{classes / "helper"}\\n"')
    campaign = load_any_campaign(campaign_of(classes, "60s", mine={"runtool": str(tool)}))

    [row] = through(["generation"], campaign, tmp_path, sandboxed=True)["generation"]

    assert (row["status"], row["classpath"]) == ("protocol", [])
