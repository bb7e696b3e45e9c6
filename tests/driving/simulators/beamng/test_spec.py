import pytest
from hypothesis import given
from hypothesis import strategies as st

from farm.core.errors import InputError
from farm.driving.campaign.identity import identity_of
from farm.driving.campaign.loading import simulator_from_flag
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.beamng.releases import release_in
from farm.driving.simulators.beamng.spec import BeamngSpec
from farm.driving.simulators.registry import parse_simulator


@pytest.mark.parametrize(
    ("options", "instances", "reserved"),
    [
        ({}, None, {"GPU": 1}),
        ({"per_gpu": 2}, None, {"GPU": 0.5}),
        ({"instances": 4}, 4, {}),
        ({"instances": 4, "per_gpu": 2, "cpus": 3}, 4, {"GPU": 0.5, "CPU": 3}),
        ({"gpu": False}, None, {"CPU": 2}),
    ],
)
def test_pool_size_and_reservations(options, instances, reserved):
    spec = BeamngSpec(**options)

    assert (spec.fixed_instances(), spec.resources()) == (instances, {"beamng": 0.01} | reserved)


@pytest.mark.parametrize("written", ["0.26", "'0.26'", "0.26.2", "v0.26.2.0"])
def test_release_may_be_written_as_people_do(written):
    spec = simulator_from_flag(f"{{kind: beamng, release: {written}}}")

    assert (spec.release, spec.level_name) == ("0.26", "tig")
    assert "every network interface" in spec.cautions()[0]


def test_release_and_vehicle_decide_results_and_the_python_does_not():
    def decided(**options):
        return identity_of(BeamngSpec(**options), Setup(), None)

    assert decided(release="0.26") == decided(home="/opt/BeamNG.tech.v0.26.2.0", python="old") != decided()
    assert decided(release="0.38") != decided() != decided(vehicle="pickup")
    # As format 1 stored it.
    assert decided(level="tech_ground") == decided()


def test_attached_instances_are_counted_and_reserve_nothing():
    spec = BeamngSpec(attach="pc-1:25252, pc-2:25252")

    assert (spec.fixed_instances(), spec.resources(), spec.label) == (2, {}, "beamng")


def test_flags_on_one_line_keep_their_commas():
    assert BeamngSpec(args="-lua f(1,2)").args == ("-lua", "f(1,2)")


@given(st.integers(1, 32))
def test_exactly_per_gpu_instances_fit_on_a_gpu(per_gpu):
    assert 10_000 // round(BeamngSpec(per_gpu=per_gpu).resources()["GPU"] * 10_000) == per_gpu


def test_test_timeout_covers_a_relaunch_and_every_phase_unless_it_is_given():
    spec = BeamngSpec(launch_timeout="10m", drive_timeout="1h")

    assert spec.start_timeout > 600
    assert spec.test_timeout > spec.start_timeout + spec.load_timeout + 3600
    assert BeamngSpec(test_timeout=50).test_timeout == 50


def test_spec_survives_the_manifest():
    spec = BeamngSpec(home={"a": "/opt/b"}, speed_factor=1, recycle_memory="8GB", args=["-x"], level="TIG")

    assert parse_simulator(spec.model_dump(mode="json")).model_dump() == spec.model_dump()


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("speed_factor: 2", "one step lasts 0.100 s, longer than sample_interval_s"),  # BeamNGpy#141
        ("steps_per_second: 5", "Change steps_per_second"),
        ("speed_factor: 0", "speed_factor"),
        ("per_gpu: 2, gpu: false", "per_gpu has no meaning"),
        ("attach: [pc]", "Write HOST:PORT"),
        ("attach: ['pc:70000']", "Write HOST:PORT"),
        ("attach: ['pc:1', 'PC:1']", "listed twice"),
        ("attach: ['pc:1'], instances: 2", "attach lists 1"),
        ("level: ../other", "level"),
        ("release: 0.30", "can't drive BeamNG.tech 0.30. It drives 0.26, and 0.32 to 0.39"),
        ("release: '1.24'", "a version of beamngpy. Its BeamNG.tech is 0.26"),
        ("release: newest", "not a release"),
        ("release: 0.26, gpu: false", "0.26 needs a GPU"),
        ("lanch_timeout: 5", "Did you mean 'launch_timeout'"),
    ],
)
def test_bad_options_are_refused_with_their_cause(options, complaint):
    with pytest.raises(InputError, match=complaint):
        simulator_from_flag(f"{{kind: beamng, {options}}}")


@pytest.mark.parametrize(
    ("path", "release"),
    [
        ("C:\\BeamNG.tech.v0.39.4.0\\", "0.39.4.0"),
        ("/u/0.39/", "0.39"),
        ("/u/current", None),
        ("/opt/12.1", None),
    ],
)
def test_release_is_read_from_folder_names(path, release):
    assert release_in(path) == release
