import json
from pathlib import Path
from textwrap import dedent

import pandas as pd
import psutil
import pytest

import farm
from farm.driving.campaign.loading import load_campaign
from farm.engine.planning.plan import plan_campaign
from farm_actors.driving import executor as tasks
from farm_actors.launch.one_off import Options, run_campaign
from tests.support.farms import CPUS, stored_runs, stored_tests, wait_until, write_campaign
from tests.support.scraping import Scraper

pytestmark = pytest.mark.usefixtures("ray_cluster")

TOOLS = """
import os, re, signal, sys, time
import farm
ROAD = [(10, 10), (60, 40), (150, 90)]
calls = []

def raises(run):
    run.execute(ROAD)
    raise ValueError("no such gene")

def exits(run):
    run.execute(ROAD)
    sys.exit(3)

def hangs(run):
    run.execute(ROAD)
    time.sleep(600)

def holds_the_interpreter(run):
    run.execute(ROAD)
    re.match("(a+)+$", "a" * 80 + "b")

def ignores(run):
    while True:
        try:
            run.execute(ROAD)
        except BaseException:
            pass

def kills_itself(run):
    run.execute(ROAD)
    print("last words")
    os.kill(os.getpid(), signal.SIGKILL)

def behaves(run):
    from generators import LENGTH
    calls.append(1)
    print("hello from", os.environ["HOME"])
    (run.dir / "notes.txt").write_text(f"{len(calls)} {LENGTH}")
    while True:
        run.execute(ROAD)
"""


@pytest.fixture(scope="module")
def unruly(ray_cluster, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unruly")
    (folder / "tools.py").write_text(TOOLS)
    (folder / "generators").mkdir()
    (folder / "generators" / "__init__.py").write_text("LENGTH = 7")
    names = ["raises", "exits", "hangs", "holds_the_interpreter", "ignores", "kills_itself", "behaves"]
    campaign = {
        "simulator": {"instances": 1},
        "tools": {name: f"{folder}/tools.py:{name}" for name in names},
        "setups": {"s": {"budget": "4 tests", "generation_budget": "3s"}},
    }
    return farm.run(campaign, folder / "out", quiet=True)


@pytest.mark.parametrize(
    ("tool", "status", "tests", "error"),
    [
        ("raises", "crashed", 1, 'raise ValueError("no such gene")'),
        ("exits", "crashed", 1, "SystemExit: 3"),
        ("hangs", "timeout", 1, "time.sleep(600)"),
        ("holds_the_interpreter", "timeout", 1, "generation budget of 3 s"),
        ("ignores", "done", 4, "went on after BudgetExhausted"),
        ("kills_itself", "crashed", 1, "last words"),
    ],
)
def test_unruly_generator_ends_only_its_own_run_and_keeps_its_tests(unruly, tool, status, tests, error):
    runs = stored_runs(unruly.location)

    assert (runs.status[tool], runs.status["behaves"]) == (status, "done")
    assert error in runs.error[tool]
    assert unruly.tests.groupby("tool").size()[[tool, "behaves"]].tolist() == [tests, 4]


def test_run_keeps_its_files_and_a_log_that_names_it(unruly):
    (notes,) = Path(unruly.location).glob("files/behaves-*/notes.txt")
    (log,) = Path(unruly.location).glob("logs/behaves-*.jsonl")
    first = json.loads(log.read_text().splitlines()[0])

    assert notes.read_text() == "1 7"
    assert first["message"] == f"hello from {Path.home()}"
    assert (first["campaign"], first["tool"], first["repetition"]) == ("campaign", "behaves", 1)
    assert first["node"] == unruly.tests.node[0]


def test_one_seed_gives_the_same_tests_on_one_simulator_and_on_four(tmp_path, undisturbed):
    results = farm.run(write_campaign(tmp_path, instances=4), tmp_path / "out", quiet=True)

    assert stored_tests(results.location) == undisturbed
    assert len(undisturbed) == 48
    assert (Path(results.location) / "report.html").exists()


def test_recorded_roads_replay_and_the_metrics_agree_with_parquet(tmp_path, shared_data):
    tool = {"generator": "replay", "params": {"path": str(shared_data / "recorded" / "roads.jsonl")}}
    campaign = {"tools": {"real": tool}, "setups": {"s": {"budget": "500 tests"}}, "keep_traces": "failures"}
    plan = plan_campaign(load_campaign(campaign), tmp_path / "out")
    scraper = Scraper(plan, live=False)

    run_campaign(plan, Options(linger_s=0), scraper)

    tests, obes, traces = (pd.read_parquet(tmp_path / "out" / name) for name in ("tests", "obes", "traces"))
    samples = scraper.samples
    counted = {s.labels["outcome"]: s.value for s in samples if s.name == "farm_tests_total" and s.value}
    assert tests["index"].tolist() == list(range(1, 501))
    assert counted == tests.outcome.value_counts().to_dict()
    assert sum(s.value for s in samples if s.name == "farm_obes_total") == len(obes) > 0
    assert traces["index"].tolist() == tests["index"][tests.outcome == "fail"].tolist()


def test_tools_get_their_resources_and_never_share_a_process(tmp_path):
    source = """
        import os, time
        def search(run, size):
            start = time.time()
            run.execute([(10, 10), (60, 40), (150, size)])
            gpu = os.environ.get("CUDA_VISIBLE_DEVICES")
            (run.dir / "seen").write_text(f"{os.getpid()} {gpu} {start} {time.time()}")
    """
    (tmp_path / "tool.py").write_text(dedent(source))
    grid = {
        "generator": "tool.py:search",
        "grid": {"size": [80, 90]},
        "gpus": 2,
        "cpus": 1,
        "memory": "100MB",
    }
    campaign = write_campaign(tmp_path, seconds=1, repetitions=1, tools={"t": grid})

    results = farm.run(campaign, tmp_path / "out", quiet=True)

    seen = sorted(
        (file.read_text().split() for file in tmp_path.glob("out/files/*/seen")), key=lambda row: row[2]
    )
    assert sorted(results.runs.tool) == ["t[size=80]", "t[size=90]"]
    assert seen[0][0] != seen[1][0]
    assert [row[1] for row in seen] == ["0,1", "0,1"]
    assert float(seen[0][3]) < float(seen[1][2]), "the GPUs were used by both at once"


def test_workers_of_finished_runs_end_even_if_the_tool_keeps_its_run(tmp_path):
    source = """
        import os, pathlib, time
        kept = []
        def search(run):
            kept.append(run)
            pathlib.Path(f"worker-{os.getpid()}").touch()
            while len(list(pathlib.Path().glob("worker-*"))) < 4:
                time.sleep(0.1)
            run.execute([(10, 10), (60, 40), (150, 90)])
    """
    (tmp_path / "tool.py").write_text(dedent(source))
    campaign = write_campaign(tmp_path, instances=1, repetitions=4, tools={"t": "tool.py:search"})

    farm.run(campaign, tmp_path / "out", quiet=True)

    workers = [int(marker.name.split("-")[1]) for marker in tmp_path.glob("worker-*")]
    assert len(workers) == 4
    # Ray keeps an idle worker for each CPU.
    wait_until(lambda: sum(map(psutil.pid_exists, workers)) <= CPUS, timeout=20)


def test_runs_go_one_at_a_time_while_memory_is_short(tmp_path, undisturbed, monkeypatch, caplog):
    monkeypatch.setattr(tasks, "FREE_MEMORY_SHARE", 1.0)

    results = farm.run(write_campaign(tmp_path, instances=1), tmp_path / "out", quiet=True)

    first, second = results.runs.sort_values("started_at").itertuples()
    assert first.ended_at <= second.started_at
    assert (first.attempts, second.attempts) == (1, 1)
    assert stored_tests(results.location) == undisturbed
    assert caplog.text.count("Memory is short") == 1


def test_tool_that_needs_what_the_simulators_hold_is_refused(tmp_path):
    tools, simulator = {"big": {"generator": "random", "gpus": 2}}, {"kind": "slow.py:Slow", "gpus": 2}

    with pytest.raises(farm.InputError, match=r"tools\.big: it asks for GPU 2"):
        farm.run(write_campaign(tmp_path, tools=tools, simulator=simulator), tmp_path / "out", quiet=True)


def test_campaign_stops_and_says_why_when_no_simulator_can_start(tmp_path):
    source = (
        "class Sim:\n    def start(self): raise OSError('no licence')\n    def drive(self, road, setup): ..."
    )
    (tmp_path / "sim.py").write_text(source)
    campaign = {"simulator": {"kind": f"{tmp_path}/sim.py:Sim", "instances": 1}, "tools": {"r": "random"}}

    with pytest.raises(farm.FarmError, match=r"No simulator is left.*no licence"):
        farm.run(campaign, tmp_path / "out", quiet=True)


def test_campaign_stops_when_no_node_has_room_for_a_simulator(tmp_path):
    simulator = {"kind": "slow.py:Slow", "instances": 1, "gpus": 5, "wait_timeout": 2}

    with pytest.raises(farm.FarmError, match=r"No simulator is left.*GPU 5"):
        farm.run(write_campaign(tmp_path, simulator=simulator), tmp_path / "out", quiet=True)
