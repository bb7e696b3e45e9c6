"""Whole campaigns through Ray, on stand-ins and pretend GPUs."""

import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import psutil
import pytest

import farm
from farm.driving.scenario.roads.road import Road
from tests.driving.simulators.beamng.environments import TESTED
from tests.driving.simulators.beamng.roads import bend, drive_directly
from tests.driving.simulators.beamng.stand_in.home import wait_until
from tests.driving.simulators.beamng.test_doctor import failed, findings, flag

# Goes on until the test has seen what it waits for, so that nothing depends on how fast actors start.
GENERATOR = """
from pathlib import Path

def search(run, roads, stop_file):
    while True:
        last_round = Path(stop_file).exists()
        run.execute_many(roads)
        if last_round:
            return
"""
ROADS = [bend(radius_m, x=20.0 + radius_m) for radius_m in (18, 30, 45, 53, 54, 60, 65, 70)]


def campaign_on(folder, simulator):
    (folder / "rounds.py").write_text(GENERATOR)
    params = {"roads": json.loads(json.dumps(ROADS)), "stop_file": str(folder / "stop")}
    return {
        "simulator": simulator,
        "tools": {"rounds": {"generator": f"{folder / 'rounds.py'}:search", "params": params}},
        "setups": {"long": {"budget": "1000h"}},
    }


def drivers(home):
    """The living stand-ins that have driven, as their launches."""
    alive = home.survivors()
    return [j[0] for j in home.journals() if j[0]["pids"][0] in alive and "Step" in {m["type"] for m in j}]


@pytest.mark.usefixtures("ray_cluster")
class TestOnPretendGpus:
    def test_four_instances_give_the_cars_own_verdicts_through_faults_and_a_killed_actor(
        self, install, tmp_path
    ):
        """ray#42861, ray#28920"""
        # Each strikes another road, so that none uses up its three attempts.
        faults = [("Step", "crash", 38), ("V.SensorRequest", "garbage", 65), ("V.SetAiSpeed", "hang", 80)]
        home = install(
            *({"at": at, "do": do, "road_x": x} for at, do, x in faults), helpers=True, step_delay_s=0.004
        )

        def interfere():
            try:
                wait_until(lambda: home.strikes() == 3 and len(drivers(home)) == 4, seconds=200)
                launches = drivers(home)
                victim = launches[0]["pids"]
                actor = psutil.Process(victim[0]).parent().parent().parent()
                assert "SimulatorActor" in " ".join(actor.cmdline())
                actor.kill()
                wait_until(lambda: not set(victim) & set(home.survivors()), seconds=10)
                wait_until(lambda: len(drivers(home)) == 4, seconds=200)
                return sorted(launch["env"]["CUDA_VISIBLE_DEVICES"] for launch in launches)
            finally:
                (tmp_path / "stop").touch()

        with ThreadPoolExecutor(1) as thread:
            gpus = thread.submit(interfere)
            farm.run(
                campaign_on(tmp_path, home.options(per_gpu=2, reply_timeout=4)), tmp_path / "out", quiet=True
            )
        assert gpus.result() == ["0", "0", "1", "1"]

        tests = pd.read_parquet(tmp_path / "out" / "tests").sort_values("index")
        rounds = len(tests) // len(ROADS)
        direct = [drive_directly(Road.from_points(points), farm.Setup()) for points in ROADS] * rounds
        assert list(tests["index"]) == list(range(1, len(direct) + 1))
        assert list(tests.outcome) == [verdict.outcome for verdict in direct]
        assert set(tests.outcome) == {"pass", "fail"}
        assert list(tests.max_oob) == pytest.approx([verdict.max_oob for verdict in direct], abs=1e-5)
        assert list(tests.charged_s) == pytest.approx([30 + verdict.duration_s for verdict in direct])
        assert (tests.attempts - 1).sum() >= 3
        assert tests.node.notna().all()
        assert tests.simulator_version.str.startswith("BeamNG.tech 0.39").all()
        kept = "".join(path.read_text() for path in (tmp_path / "out" / "logs").rglob("*.jsonl"))
        assert "E|stand-in| crash at Step" in kept
        wait_until(lambda: not home.survivors() and not list(home.users.iterdir()), seconds=10)

    def test_one_farm_holds_several_releases(self, install, tmp_path):
        homes = {name: install({"at": "Step", "do": "crash"}, release=name) for name in TESTED}
        setups = {
            f"on {name}": {"budget": "3 tests", "simulator": home.options(release=name, instances=1)}
            for name, home in homes.items()
        }
        (tmp_path / "stop").touch()

        tests = farm.run(
            campaign_on(tmp_path, "builtin") | {"setups": setups}, tmp_path / "out", quiet=True
        ).tests

        direct = [drive_directly(Road.from_points(points), farm.Setup()).outcome for points in ROADS[:3]]
        for name, home in homes.items():
            own = tests[tests.setup == f"on {name}"].sort_values("index")
            assert (list(own.outcome), own.attempts.sum()) == (direct, 4)
            assert own.simulator_version.str.startswith(f"BeamNG.tech {name}").all()
            wait_until(lambda home=home: not home.survivors(), seconds=10)

    def test_campaign_stops_and_says_why_if_no_instance_can_start(self, install, tmp_path):
        home = install({"at": "launch", "do": "crash", "times": 99})

        with pytest.raises(farm.FarmError, match=r"(?s)exited with code 3.*rendering device was lost"):
            farm.run(campaign_on(tmp_path, home.options(instances=1)), tmp_path / "out", quiet=True)

    def test_doctor_checks_the_nodes_and_their_room(self, install):
        found = findings("--address", "auto", *flag(install(), per_gpu=1, cpus=10_000))

        assert found["launch"]["status"] == "ok"
        assert failed(found) == {"capacity"}


@pytest.mark.starts_ray
def test_ctrl_c_leaves_no_process_and_readable_results(install, tmp_path):
    """ray#31451, and tool-competition-av#69 for the empty working folder"""
    home = install({"at": "LoadScenario", "do": "hang", "skip": len(ROADS) + 1}, helpers=True)
    (tmp_path / "campaign.yaml").write_text(json.dumps(campaign_on(tmp_path, home.options(instances=1))))
    (tmp_path / "empty").mkdir()
    command = [
        sys.executable,
        "-P",
        "-m",
        "farm",
        "run",
        tmp_path / "campaign.yaml",
        "--out",
        tmp_path / "out",
    ]

    with psutil.Popen(command, cwd=tmp_path / "empty", stderr=subprocess.PIPE, text=True) as run:
        try:
            wait_until(lambda: home.strikes() or run.poll() is not None, seconds=200)
        finally:
            run.send_signal(signal.SIGINT)
        errors = run.communicate(timeout=100)[1]

    assert home.strikes(), errors
    assert "Traceback" not in errors
    assert not home.survivors()
    assert not list(home.users.iterdir())
    assert len(pd.read_parquet(tmp_path / "out" / "tests")) >= len(ROADS)
