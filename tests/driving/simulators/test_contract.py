"""What the farm relies on in every simulator. A new one joins with a line in `SIMULATORS`."""

import pickle
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from farm.core.errors import InputError
from farm.driving.oracle.judge import judge_and_cut
from farm.driving.oracle.trace import unpack
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.base import Slot
from farm.driving.simulators.registry import parse_simulator
from tests.driving.simulators.agents import driven_by
from tests.driving.simulators.beamng.roads import GENTLE, SHARP, SHORT

# Each makes a campaign's `simulator:` entry, and may ask for fixtures by name.
SIMULATORS = {
    "builtin": lambda fixture: "builtin",
    "beamng-stand-in": lambda fixture: fixture("install")().options(),
    "metadrive": lambda fixture: fixture("metadrive"),
    "users-class": lambda fixture: fixture("manuals_class"),
    "users-package": lambda fixture: {"kind": fixture("manuals_package"), "wheelbase_m": 3},
}

AT_30_KMH = Setup(speed_limit_kmh=30)
with_each_driver = pytest.mark.parametrize(
    "setup", [AT_30_KMH, driven_by("LaneKeeper")], ids=["own-driver", "agent"]
)


@pytest.fixture(params=SIMULATORS)
def spec(request):
    return parse_simulator(SIMULATORS[request.param](request.getfixturevalue))


@with_each_driver
def test_car_drives_from_rest_at_the_start_pose_to_the_goal_in_si_units(spec, runner, setup):
    found = runner(spec, Slot(node="gpu-7")).test(GENTLE, setup)
    trace = unpack(found.trace)
    steps = np.diff(trace.x + 1j * trace.y)

    assert (found.outcome, found.node) == ("pass", "gpu-7")
    assert found.simulator_version
    assert (trace.x[0], trace.y[0], trace.heading_rad[0]) == pytest.approx(GENTLE.start_pose, abs=0.01)
    assert (trace.t[0], trace.speed_mps[0]) == (0, 0)
    assert abs(steps) / np.diff(trace.t) == pytest.approx(trace.speed_mps[1:], abs=0.6)
    assert np.angle(steps[20:]) == pytest.approx(trace.heading_rad[21:], abs=0.15)
    assert 25 < trace.speed_mps.max() * 3.6 < 35


@with_each_driver
def test_drive_is_the_same_whatever_came_before(spec, runner, setup):
    used = runner(spec)
    used.test(SHARP, driven_by("swerver"))

    after, fresh = used.test(GENTLE, setup), runner(spec).test(GENTLE, setup)

    assert after.outcome == fresh.outcome == "pass"
    if "repeatable" in spec.abilities():
        assert after.trace == fresh.trace


def test_agent_that_steers_below_zero_leaves_on_the_left_and_the_drive_ends_there(spec, runner):
    setup = driven_by("swerver")
    with closing(runner(spec)) as bench:
        trace = bench.start().drive(SHARP, setup)
        found = bench.test(SHARP, setup)

    assert (found.failure, found.obe.side) == ("lane_departure", "left")
    assert len(trace) == len(judge_and_cut(SHARP, setup, trace)[1])
    assert trace.steering is None or trace.steering[-1] > 0


def test_agent_that_never_moves_is_stuck(spec, runner):
    found = runner(spec).test(SHORT, driven_by("parked"))

    assert (found.outcome, found.failure, found.obe) == ("fail", "stuck", None)


def test_agents_exception_is_the_users_error_and_the_next_test_runs(spec, runner):
    bench = runner(spec)

    with pytest.raises(InputError, match=r"The agent .* no weights"):
        bench.test(SHORT, driven_by("broken"))
    assert bench.test(SHORT, Setup()).outcome == "pass"


def test_camera_agent_gets_frames_or_is_refused_as_the_simulator_says(spec, runner):
    if "camera" in spec.abilities():
        assert runner(spec).test(SHORT, driven_by("FrameChecker")).outcome == "pass"
    else:
        with pytest.raises(InputError, match="a camera"):
            runner(spec).test(SHORT, driven_by("FrameChecker"))


def test_friction_is_honoured_or_refused_as_the_simulator_says(spec, runner):
    icy = driven_by("LaneKeeper", friction=0.1)
    if "friction" in spec.abilities():
        bench = runner(spec)
        assert [bench.test(SHARP, setup).outcome for setup in (icy, driven_by("LaneKeeper"))] == [
            "fail",
            "pass",
        ]
    else:
        with pytest.raises(InputError, match=r"can't honour friction: 0\.1"):
            spec.check_setup(icy)


def test_nothing_is_needed_from_or_left_in_the_working_folder(spec, runner, tmp_path, monkeypatch):
    """tool-competition-av#69"""
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")

    assert runner(spec).test(SHORT, Setup()).outcome == "pass"
    assert not list(Path.cwd().iterdir())


def test_options_survive_the_manifest_and_the_trip_to_a_node(spec):
    assert parse_simulator(spec.model_dump(mode="json")).model_dump() == spec.model_dump()
    assert pickle.loads(pickle.dumps(spec)) == spec


def test_only_options_that_exist_are_declared_and_the_pool_decides_nothing(spec):
    assert spec.shipped_paths | spec.installed_paths | spec.operational <= type(spec).model_fields.keys()
    assert spec.replacing(instances=7, test_timeout=1.0).deciding_options() == spec.deciding_options()
