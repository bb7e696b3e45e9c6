"""Launching, sharing a machine, recycling, and leaving nothing behind."""

import gc
import os
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from farm.core.errors import InputError, SimulatorFault
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.base import Slot
from farm.driving.simulators.beamng.ports import PortLease
from farm.driving.simulators.beamng.process import Process
from farm.driving.simulators.beamng.spec import BeamngSpec
from tests.driving.simulators.beamng.roads import SHORT, short
from tests.driving.simulators.beamng.stand_in.home import wait_until

SETUP = Setup()
OWNER = """
import os, sys, time
from farm.driving.simulators.base import Slot
from farm.driving.simulators.beamng.process import Process
from farm.driving.simulators.beamng.spec import BeamngSpec
process = Process(BeamngSpec.model_validate_json(sys.argv[1]), Slot())
if sys.argv[2] == "forked" and os.fork() == 0:
    sys.stdin.read()
    os._exit(0)
time.sleep(100)
"""


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", int(port))) == 0


def test_launch_is_headless_and_on_loopback_without_a_display(install, runner, monkeypatch):
    """BeamNGpy#282"""
    monkeypatch.delenv("DISPLAY", raising=False)
    home = install()
    runner(home.spec()).start()

    (launch,) = home.requests("launch")
    assert launch["env"]["DISPLAY"] is None
    assert {"-nosteam", "-tcom", "-headless"} <= set(launch["arguments"])
    assert "-gfx" not in launch["arguments"]
    assert home.flag("-tcom-listen-ip") == ["127.0.0.1"]


def test_early_exit_is_reported_with_its_code(install, runner):
    """BeamNGpy#282"""
    with pytest.raises(SimulatorFault, match=r"(?s)failed in launch: it exited with code 3.*device was lost"):
        runner(install({"at": "launch", "do": "crash"}).spec()).start()


def test_no_gpu_mode_and_the_users_own_flags_reach_the_command_line(install, runner):
    home = install()
    spec = home.spec(gpu=False, args=["-adapter", "{gpu}"], env={"PICKED_GPU": "card {gpu}"})
    runner(spec, Slot(gpu_ids=("3",))).start()

    assert (home.flag("-gfx"), home.flag("-adapter")) == (["null"], ["3"])
    assert home.requests("launch")[0]["env"]["PICKED_GPU"] == "card 3"


def test_home_goes_by_node_and_falls_back_to_the_environment(install, runner, monkeypatch):
    named, fallback = install(), install()
    monkeypatch.setenv("BNG_HOME", str(fallback.path))
    spec = named.spec(home={"GPU-1": str(named.path)})

    runner(spec, Slot(node="gpu-1.example.org")).start()
    assert (len(named.journals()), len(fallback.journals())) == (1, 0)
    runner(spec, Slot(node="gpu-2")).start()
    assert (len(named.journals()), len(fallback.journals())) == (1, 1)


def test_broken_installations_say_what_to_do(install, runner, monkeypatch):
    monkeypatch.delenv("BNG_HOME", raising=False)
    home = install()
    with pytest.raises(InputError, match="Set the simulator's home, or BNG_HOME"):
        runner(BeamngSpec()).start()
    with pytest.raises(InputError, match="holds no BinLinux"):
        runner(home.spec(home=str(home.path.parent))).start()
    with pytest.raises(InputError, match=r"holds no info\.json"):
        runner(home.spec(level_dir=str(home.path))).start()
    home.binary.write_bytes(b"\0 half a download")
    with pytest.raises(SimulatorFault, match=r"could not be run \(Exec format error\)"):
        runner(home.spec()).start()
    home.binary.chmod(0o644)
    with pytest.raises(InputError, match=r"chmod \+x"):
        runner(home.spec()).start()


def test_user_path_with_a_space_is_refused_before_launch(install, runner, tmp_path, monkeypatch):
    """BeamNGpy#95"""
    home = install()
    with pytest.raises(ValueError, match="'/data/my runs' has a space"):
        home.spec(user_dir="/data/my runs")
    monkeypatch.setenv("RUNS", str(tmp_path / "my runs"))
    with pytest.raises(InputError, match="my runs' has a space"):
        runner(home.spec(user_dir="$RUNS")).start()
    assert not home.journals()


def test_concurrent_instances_share_nothing(install, runner):
    """BeamNGpy#146. They all have slot 0, as the instances of separate farms would."""
    home = install()
    benches = {x: runner(home.spec()) for x in (20, 30, 40, 50)}

    with ThreadPoolExecutor(4) as threads:
        list(
            threads.map(lambda x: [benches[x].test(Road.from_points(short(x)), SETUP) for _ in "ab"], benches)
        )

    assert len(set(home.flag("-tport"))) == len(set(home.flag("-userpath"))) == 4
    seen = [
        [x for sent in journal for x in benches if f"[{x}.0, 20.0, 0.0, 8.0]" in sent.get("prefab", "")]
        for journal in home.journals()
    ]
    assert sorted(seen) == [[20, 20], [30, 30], [40, 40], [50, 50]]


def test_occupied_port_is_never_attached_to(install, runner):
    """BeamNGpy#146"""
    lease = PortLease()
    with socket.create_server(("127.0.0.1", lease.port)) as squatter:
        lease.release()
        home = install()
        runner(home.spec()).start()

        assert home.flag("-tport") != [str(lease.port)]
        squatter.setblocking(False)
        with pytest.raises(BlockingIOError):
            squatter.accept()


def test_instance_with_another_user_folder_is_neither_driven_nor_quit(install, runner):
    home = install(user_path="/somewhere/else/0.39")

    with pytest.raises(SimulatorFault, match="Another program took the port"):
        runner(home.spec()).test(SHORT, SETUP)
    assert not home.requests("CreateScenario") + home.requests("Quit")


def test_close_asks_it_to_quit_and_leaves_nothing(install, runner):
    home = install(helpers=True)
    bench = runner(home.spec())
    bench.start()
    assert len(home.survivors()) >= 3

    bench.close()

    assert len(home.requests("Quit")) == 1
    assert not home.survivors()
    assert not list(home.users.iterdir())


def test_instance_that_died_while_idle_is_replaced_without_a_fault(install, runner):
    home = install()
    bench = runner(home.spec())
    bench.start()
    (stand_in,) = map(psutil.Process, home.survivors())
    outer_keeper = stand_in.parent().parent()
    stand_in.kill()
    wait_until(lambda: outer_keeper.status() == psutil.STATUS_ZOMBIE)

    assert bench.test(SHORT, SETUP).outcome == "pass"


@pytest.mark.parametrize("manner", ["alone", "with its group", "with its children", "forked"])
def test_nothing_outlives_a_killed_owner(install, manner):
    """ray#42861. Ray kills a worker's group or its direct children; an agent may have forked the worker."""
    home = install(helpers=True)
    command = [sys.executable, "-c", OWNER, home.spec().model_dump_json(), manner]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as owner:
        try:
            wait_until(lambda: home.journals() and is_listening(home.flag("-tport")[0]))
            if manner == "with its children":
                psutil.Process(owner.pid).children()[0].kill()
            if manner == "with its group":
                os.killpg(owner.pid, signal.SIGKILL)
        finally:
            owner.kill()

        wait_until(lambda: not home.survivors() and not list(home.users.iterdir()), seconds=10)
        assert not is_listening(home.flag("-tport")[0])


def test_nothing_outlives_the_keeper_that_started_it(install):
    home = install(helpers=True)
    with closing(Process(home.spec(), Slot())) as process:
        wait_until(home.journals)
        psutil.Process(home.survivors()[0]).parent().kill()

        assert process.tree.wait(10)
        assert not home.survivors()


def test_instance_is_recycled_when_it_outgrows_its_memory(install, runner):
    for limit, launches in (("1MB", 2), ("100GB", 1)):
        home = install()
        bench = runner(home.spec(recycle_memory=limit))
        bench.test(SHORT, SETUP)
        bench.test(SHORT, SETUP)

        assert len(home.journals()) == launches


def test_a_thousand_tests_leave_memory_and_descriptors_flat(install, runner):
    """BeamNGpy#159"""
    import matplotlib.pyplot

    home, me = install(), psutil.Process()
    bench = runner(home.spec(sample_interval_s=1, recycle_after=100))
    figures = matplotlib.pyplot.get_fignums()

    def usage_after(tests):
        assert all(bench.test(SHORT, SETUP).outcome == "pass" for _ in range(tests))
        gc.collect()
        handles = (me.num_fds(), threading.active_count(), len(me.children(recursive=True)))
        return me.memory_info().rss, sys.getallocatedblocks(), handles

    rss_before, blocks_before, handles_before = usage_after(200)
    rss, blocks, handles = usage_after(800)

    print(f"Growth over 800 tests: {(rss - rss_before) / 1024:.0f} kB, {blocks - blocks_before} objects")
    assert handles == handles_before
    assert rss - rss_before < 4 * 2**20
    assert blocks - blocks_before < 800
    assert matplotlib.pyplot.get_fignums() == figures
    assert [sum(sent["type"] == "LoadScenario" for sent in journal) for journal in home.journals()] == [
        100
    ] * 10
    assert len(list(home.users.iterdir())) == 1


def test_each_of_a_fixed_number_of_instances_gets_a_gpu_of_its_own(install, runner, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,5")
    # They take turns by their ports, so no other test's instance may come between.
    monkeypatch.setattr("farm.driving.simulators.beamng.ports.PORTS", range(26400, 26410))
    home = install()
    for number in (0, 1):
        runner(home.spec(instances=2, env={"PICKED_GPU": "{gpu}"}), Slot(number)).start()

    assert sorted(launch["env"]["PICKED_GPU"] for launch in home.requests("launch")) == ["4", "5"]
