"""Instances that someone else started."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from farm.core.errors import SimulatorFault
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.base import Slot
from farm.driving.simulators.beamng.spec import BeamngSpec
from tests.driving.simulators.beamng.roads import SHORT
from tests.driving.simulators.beamng.stand_in.home import free_port

SETUP = Setup()


@pytest.fixture
def launch(install):
    processes = []

    def start(home, port):
        processes.append(home.launch(port))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


def attached(*ports, **options):
    return BeamngSpec(attach=[f"127.0.0.1:{port}" for port in ports], **options)


def test_slot_picks_the_instance_which_is_never_quit_or_recycled(install, launch, runner):
    home, port = install(), free_port()
    process = launch(home, port)
    bench = runner(attached(free_port(), port, recycle_after=1), Slot(number=1))

    assert [bench.test(SHORT, SETUP).outcome for _ in range(2)] == ["pass", "pass"]
    bench.close()

    assert process.poll() is None
    assert (len(home.requests("Hello")), home.requests("Quit")) == (1, [])
    assert not list(home.users.rglob("*.json"))


@pytest.mark.parametrize("message", ["LoadScenario", "V.Hello", "V.SensorRequest"])
def test_silence_ends_at_the_deadline_and_leaves_the_instance_running(install, launch, runner, message):
    home, port = install({"at": message, "do": "mute"}), free_port()
    launch(home, port)

    with pytest.raises(SimulatorFault, match=rf"at 127.0.0.1:{port} failed in .* within \w+ \(1 s\)"):
        runner(attached(port, load_timeout=1, reply_timeout=1)).test(SHORT, SETUP)

    assert runner(attached(port)).test(SHORT, SETUP).outcome == "pass"
    assert len(home.journals()) == 1


def test_it_reconnects_when_the_instance_comes_back(install, launch, runner):
    home, port = install({"at": "Step", "do": "crash"}), free_port()
    first = launch(home, port)
    bench = runner(attached(port))
    with pytest.raises(SimulatorFault, match="failed in drive"):
        bench.test(SHORT, SETUP)
    first.wait()

    with ThreadPoolExecutor(1) as thread:
        retry = thread.submit(bench.test, SHORT, SETUP)
        with pytest.raises(TimeoutError):
            retry.result(0.3)
        launch(home, port)

        assert retry.result().outcome == "pass"


@pytest.mark.parametrize("listening", [False, True])
def test_address_that_never_answers_says_how_to_start_it(runner, listening):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listening:
            silent.listen()

        with pytest.raises(SimulatorFault, match=r"launch_timeout \(0.3 s\). Start it with -tcom"):
            runner(attached(silent.getsockname()[1], launch_timeout=0.3)).start()
