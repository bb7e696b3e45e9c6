"""A user's agent in BeamNG.AI's place."""

import pytest

from farm.core.errors import FarmError, InputError, SimulatorFault
from farm.driving.generators.dry_run.rehearsal import rehearse
from farm.driving.oracle.trace import unpack
from tests.driving.simulators.agents import driven_by
from tests.driving.simulators.beamng.roads import SHORT, short


def test_camera_agent_drives_by_its_frames(install, runner, release):
    home = install(release=release)
    if release in ("0.26", "0.32"):
        with pytest.raises(InputError, match="no pictures on Linux"):
            home.spec().check_setup(driven_by("Watcher"))
        return
    found = runner(home.spec()).test(SHORT, driven_by("Watcher"))

    assert found.outcome == "pass"
    assert 5 <= unpack(found.trace).speed_mps.max() < 5.5
    (camera,) = home.requests("OpenCamera")
    assert not camera["renderAnnotations"]  # They crash the Vulkan renderer.
    assert (camera["pos"], camera["nearFarPlanes"]) == ([0, -1.7, 1], [0.05, 100])  # The competition's.
    assert len(home.requests("CloseCamera")) == 1
    assert not home.requests("V.SetAiMode")


def test_camera_agent_is_refused_without_a_gpu(install, runner):
    """cps-tool-competition#12"""
    spec = install().spec(gpu=False)
    with pytest.raises(InputError, match="asks for a camera, but with gpu: false"):
        spec.check_setup(driven_by("Watcher"))
    with pytest.raises(InputError, match="asks for a camera, but with gpu: false"):
        runner(spec).test(SHORT, driven_by("Watcher"))


def test_camera_that_stays_dark_is_a_fault_and_not_a_stuck_car(install, runner):
    with pytest.raises(SimulatorFault, match="camera gives no picture"):
        runner(install(blind=True).spec()).test(SHORT, driven_by("Watcher"))


@pytest.mark.parametrize("message", ["OpenCamera", "PollCamera", "V.Control", "CloseCamera"])
def test_crash_at_an_agents_message_is_retried(install, message):
    home = install({"at": message, "do": "crash"})

    (record,) = rehearse(lambda run: run.execute(short()), driven_by("Watcher"), 1, home.spec())

    assert (record.finding.outcome, record.attempts) == ("pass", 1 if message == "CloseCamera" else 2)
    assert home.strikes() == 1


def test_agent_that_always_raises_stops_its_setup_and_is_not_blamed_on_the_simulator(install):
    with pytest.raises(FarmError, match=r"its agent fails on every road.\nThe agent .* no weights"):
        rehearse(lambda run: run.execute(short()), driven_by("broken"), 1, install().spec())
