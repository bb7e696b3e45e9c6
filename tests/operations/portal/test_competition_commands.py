"""Competitions by the commands, on real actors."""

import json

import pytest

from farm.operations.service.jobs import ENDED
from tests.actors.test_job_launcher import GATED, standing
from tests.java.conftest import classes, jdk  # noqa: F401
from tests.java.samples import CLASS, SUM, junit, runtool, writing
from tests.support.farms import farm_here, wait_until

pytestmark = pytest.mark.usefixtures("ray_cluster")


@pytest.fixture
def hosted(open_port, program, tmp_path):
    """Runs `farm competition` as somebody, and then whatever jobs there are."""
    program("bwrap")
    port = open_port(sandbox=True)
    for name in ("ann", "bob"):
        port.add(name)

    def is_idle():
        launcher.tend(), port.farm.tend()
        return all(job["status"] in ENDED for job in port.farm.store.records())

    def command(who, *words, until=None):
        (tmp_path / "token").write_text(port.tokens[who])
        said = farm_here("competition", *words, "--address", port.url, "--token-file", tmp_path / "token")
        wait_until(lambda: is_idle() or (until and until()), timeout=400)
        return said.strip()

    with standing(port.farm.store) as (launcher, _):
        port.farm.controls = launcher
        command.port = port
        yield command
        launcher.stop_all()


@pytest.mark.timeout(900)
def test_java_tools_compete(hosted, classes, tmp_path):  # noqa: F811
    rules = {"track": "java", "subjects": {"s": {"classpath": str(classes / "subject"), "classes": CLASS}}}
    (tmp_path / "rules.yaml").write_text(json.dumps(rules))
    runtool(tmp_path / "idle", "echo READY")
    (tmp_path / "final.yaml").write_text(json.dumps(rules | {"tools": {"idle": {"runtool": "idle"}}}))
    hosted("farm", "open", "cup", tmp_path / "rules.yaml", "--final", tmp_path / "final.yaml")

    hosted("ann", "enter", "cup", runtool(tmp_path / "mine", writing("T", junit("T", sum=SUM))))
    broken = hosted("bob", "enter", "cup", runtool(tmp_path / "broken", "echo no licence >&2; exit 3"))
    hosted("farm", "close", "cup")
    hosted("farm", "fetch", "cup", "--out", tmp_path / "all")

    cup = json.loads(hosted("bob", "list"))
    assert [(row["owner"], row["score"] > 0) for row in cup["leaderboard"]] == [("ann", True)]
    assert [(row["rank"], row["owner"]) for row in cup["final"]["leaderboard"]] == [
        (1, "ann"),
        (2, "idle (baseline)"),
    ]
    log = (tmp_path / "all" / "entries" / "bob" / broken / "log.txt").read_text()
    assert "| no licence" in log and "failed. The tool failed on every class" in log


def test_scenario_generators_compete(hosted, write, tmp_path):
    folder = write(
        {
            "rules.yaml": "setups: {s: {agent: own/blind.py:drive, scenario: cut-in, budget: 4 tests, "
            "parameters: {ego_kmh: 60, other_kmh: [10, 50], gap_m: [1, 60], lateral_speed_mps: 1.8}}}",
            "own/blind.py": "def drive(state):\n    return 0, 0.3, 0\n",
            "ann/fair.py": "def search(run):\n    for gap in (40, 50):\n"
            "        run.execute({'other_kmh': 10, 'gap_m': gap})\n",
            "bob/hopeless.py": "def search(run):\n    run.execute({'other_kmh': 10, 'gap_m': 10})\n",
        }
    )
    hosted("farm", "open", "cup", folder / "rules.yaml")

    for author in ("bob", "ann"):
        hosted(author, "choose", hosted(author, "enter", "cup", folder / author))
    hosted("farm", "close", "cup")

    cup = json.loads(hosted("bob", "list"))
    assert [(row["rank"], row["owner"]) for row in cup["leaderboard"]] == [(1, "ann"), (2, "bob")]
    assert {row["owner"] for row in cup["final"]["leaderboard"]} == {"ann", "bob", "random (baseline)"}
    assert "cut-in" in cup["setups"][0]["about"]


def test_a_cancelled_final_carries_on_and_no_entrys_results_hold_it(hosted, write, tmp_path):
    baseline = {"generator": "gated.py:search", "params": {"gate": str(tmp_path / "gate")}}
    folder = write(
        {
            "own/rules.yaml": "setups: {s: {agent: blind.py:drive, budget: 2 tests}}",
            "own/final.yaml": json.dumps(
                {"tools": {"b": baseline}, "setups": {"unheard": {"budget": "2 tests"}}}
            ),
            "own/blind.py": "def drive(state):\n    return 0, 0.3, 0\n",
            "own/gated.py": GATED,
            "mine.py": "def search(run):\n    run.execute([(20, 20), (90, 90)])\n",
        }
    )
    port, store = hosted.port, hosted.port.farm.store
    hosted("farm", "open", "cup", folder / "own/rules.yaml", "--final", folder / "own/final.yaml")
    entry = store.find(hosted("ann", "enter", "cup", folder / "mine.py"))
    assert not [name for name, content in entry.results() if b"unheard" in content or "final" in name]

    hosted("farm", "close", "cup", until=lambda: list(store.path.glob("*/results/tests/b_*")))
    final = store.records()[-1]["id"]
    port.call("farm", f"/job/cancel?job={final}", b"")
    hosted("ann", "list")
    assert json.loads(hosted("ann", "list"))["final"]["status"] == "cancelled"
    (tmp_path / "gate").touch()
    hosted("farm", "close", "cup")

    assert [(job["id"], job["status"]) for job in store.records()] == [(entry.id, "done"), (final, "done")]
    status, report = port.call("bob", "/competitions/report?name=cup")
    assert (status, b"unheard" in report, str(store.path).encode() in report) == (200, True, False)
