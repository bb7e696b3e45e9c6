"""On real Ray, no drive is wasted on an outage, a restart, a repeated road or a lost file."""

import sys
from textwrap import dedent

import psutil
import pytest

import farm
from tests.support.farms import drives, farm_here, living, stored_runs, stored_tests, write_campaign

pytestmark = pytest.mark.usefixtures("ray_cluster")

# After a few drives it fails for a while, in each of the ways that a simulator can.
SICKLY = """
import os
import numpy as np
import farm

class Slow(farm.BuiltinSimulator):
    def __init__(self, seconds, log):
        super().__init__()
        self.log = log

    def drive(self, road, setup):
        with open(self.log, "a") as log:
            print(os.getpid(), file=log)
        count = len(open(self.log).readlines())
        if count in (4, 5, 7):
            raise ConnectionError("The licence server is down.")
        trace = super().drive(road, setup)
        if count in (6, 8):
            parked = [np.full(99, values[0]) for values in (trace.x, trace.y, trace.heading_rad)]
            return farm.Trace(np.arange(99.0), *parked, np.zeros(99))
        return trace
"""


def test_outage_changes_no_test(tmp_path, undisturbed):
    campaign = write_campaign(tmp_path, instances=1)
    (tmp_path / "slow.py").write_text(SICKLY)

    farm.run(campaign, tmp_path / "out", quiet=True)

    assert stored_tests(tmp_path / "out") == undisturbed


def test_broken_agent_stops_its_setup_and_can_be_mended(tmp_path):
    (tmp_path / "agent.py").write_text("def act(state):\n    return 1 / 0\n")
    setups = {"broken": {"budget": "4 tests", "agent": "agent.py:act"}, "sound": {"budget": "4 tests"}}
    campaign, out = write_campaign(tmp_path, seconds=0, instances=1, setups=setups), tmp_path / "out"

    with pytest.raises(
        farm.FarmError, match=r"(?s)Setup 'broken' was stopped.*Traceback.*1 / 0.*farm resume"
    ):
        farm.run(campaign, out, quiet=True)
    assert [test["setup"] for test in stored_tests(out)] == ["sound"] * 4
    (tmp_path / "agent.py").write_text("def act(state):\n    return 0, 0.5, 0\n")
    farm_here("resume", out)

    assert stored_runs(out).status.tolist() == ["done", "done"]


def test_unseeded_generator_keeps_its_tests_and_picks_up_from_its_history(tmp_path):
    source = """
        import random, time, psutil
        def search(run):
            seen = [(test.outcome, len(test.road_points), len(test.trace) > 9) for test in run.history]
            (run.dir / "seen").write_text(str(seen))
            for count in range(99):
                run.execute([(10, 10), (60, 40 + random.SystemRandom().random()), (150, 90)])
                if count == 2 and not run.history:
                    me = psutil.Process()
                    next(one for one in [me, *me.parents()] if one.cmdline()[0].startswith("ray::")).kill()
                    time.sleep(60)
    """
    tools = {"here": "tool.py:search", "guest": {"generator": "tool.py:search", "python": sys.executable}}
    (tmp_path / "tool.py").write_text(dedent(source))
    campaign = write_campaign(tmp_path, seconds=0, budget="5 tests", repetitions=1, instances=1, tools=tools)

    results = farm.run(campaign, tmp_path / "out", quiet=True)

    assert (len(drives(tmp_path)), len(results.tests), results.runs.diverged.tolist()) == (
        10,
        10,
        [True, True],
    )
    assert [file.read_text() for file in tmp_path.glob("out/files/*/seen")] == [
        str([("pass", 3, True)] * 3)
    ] * 2
    assert "2 runs diverged" in (tmp_path / "out" / "report.html").read_text()


def test_repeated_roads_are_driven_once_also_across_a_resume(tmp_path):
    source = (
        "def search(run):\n    run.execute_many([[(10, 10), (60, 40 + n % 2), (150, 90)] for n in range(4)])"
    )
    (tmp_path / "tool.py").write_text(source)
    campaign = write_campaign(tmp_path, repetitions=1, tools={"t": "tool.py:search"}, reuse_drives=True)

    results = farm.run(campaign, tmp_path / "out", quiet=True)
    farm_here("resume", results.location, "--repetitions", 2)

    assert len(drives(tmp_path)) == 2
    assert results.tests.reused.tolist() == [False] * 2 + [True] * 6
    assert results.tests.charged_s.tolist() == results.tests.charged_s[:2].tolist() * 4


def test_resume_drives_only_the_tests_of_a_lost_file(tmp_path):
    out = tmp_path / "out"
    farm.run(
        write_campaign(tmp_path, seconds=0, budget="220 tests", repetitions=1, instances=1), out, quiet=True
    )
    whole, before = stored_tests(out), len(drives(tmp_path))
    next(out.glob("tests/*-00000101.parquet")).write_bytes(b"PAR1")

    farm_here("resume", out)

    assert stored_tests(out) == whole
    assert len(drives(tmp_path)) - before == sum(test["outcome"] != "invalid" for test in whole[100:200])
    assert not list(out.glob("salvaged/**/*.parquet"))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux hands orphans to a forebear")
def test_stopped_old_style_tool_keeps_its_files_and_leaves_no_process(tmp_path):
    source = """
        import os, subprocess, time
        class Old:
            def __init__(self, executor=None, map_size=None): ...
            def start(self):
                subprocess.run("setsid sleep 600 </dev/null >/dev/null 2>&1 & echo $! > pid", shell=True)
                time.sleep(600)
    """
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "tool.py").write_text(dedent(source))
    tools, setups = {"t": f"{tmp_path}/old/tool.py:Old"}, {"s": {"generation_budget": 2}}

    results = farm.run(
        {"tools": tools, "setups": setups, "simulator": {"instances": 1}}, tmp_path / "out", quiet=True
    )

    (pid,) = [int(file.read_text()) for file in tmp_path.glob("out/files/*/pid")]
    left = living([psutil.Process(pid)] if psutil.pid_exists(pid) else [])
    for process in left:
        process.kill()
    assert (results.runs.status[0], left) == ("timeout", [])


def test_finished_drives_behind_one_in_flight_survive_a_kill(tmp_path):
    source = """
        import os, pathlib, threading, time, farm
        HERE = pathlib.Path(__file__).parent
        class Sim(farm.BuiltinSimulator):
            def drive(self, road, setup):
                with open(HERE / "drives", "a") as log:
                    print(int(road.points[0][0]), file=log)
                time.sleep(0.05)
                while road.points[0][0] == 10 and not (HERE / "killed").exists():
                    time.sleep(0.05)
                return super().drive(road, setup)
        def die_when_the_rest_is_kept():
            while len(list(HERE.glob("out/salvaged/*/tests/[!.]*"))) < 4:
                time.sleep(0.05)
            os._exit(1)
        def search(run):
            if (HERE / "begun").exists():
                (HERE / "killed").touch()
            else:
                (HERE / "begun").touch()
                threading.Thread(target=die_when_the_rest_is_kept).start()
            run.execute_many([[(x, 10), (60, 40), (150, 90)] for x in range(10, 15)])
    """
    (tmp_path / "both.py").write_text(dedent(source))
    campaign = {
        "simulator": {"kind": f"{tmp_path}/both.py:Sim", "instances": 2, "test_timeout": 30},
        "tools": {"t": f"{tmp_path}/both.py:search"},
    }

    results = farm.run(campaign, tmp_path / "out", quiet=True)

    assert sorted(drives(tmp_path)) == [10, 10, 11, 12, 13, 14]
    assert [road[0][0] for road in results.tests.road_points] == [10, 11, 12, 13, 14]
    assert (results.runs.diverged[0], (tmp_path / "out" / "salvaged").exists()) == (False, False)


@pytest.mark.skipif(sys.platform == "win32", reason="signals")
def test_tools_own_alarm_during_a_test_reaches_the_tool(tmp_path):
    source = """
        import signal
        def ring(*_):
            raise TimeoutError("too slow for me")
        def search(run):
            signal.signal(signal.SIGALRM, ring)
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            try:
                run.execute([(10, 10), (60, 40), (150, 90)])
            except TimeoutError:
                assert run.execute([(5, 5)]).outcome == "invalid"
                assert run.execute([(11, 10), (60, 40), (150, 90)]).outcome == "pass"
    """
    (tmp_path / "tool.py").write_text(dedent(source))
    campaign = write_campaign(
        tmp_path, seconds=0.6, repetitions=1, instances=1, tools={"t": "tool.py:search"}
    )

    results = farm.run(campaign, tmp_path / "out", quiet=True)

    assert results.tests.outcome.tolist() == ["pass", "invalid", "pass"]
    assert (results.runs.status[0], results.runs.attempts[0]) == ("done", 1)
