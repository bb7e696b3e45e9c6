import json

import pytest

from farm.core.errors import InputError
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.builtin.parameters import LIMITS, Parameters
from farm.driving.simulators.builtin.profile import DEFAULT_PROFILE, load_profile
from farm.driving.simulators.builtin.simulator import BuiltinSimulator
from tests.driving.simulators.builtin.roads import winding_roads

TEXT = DEFAULT_PROFILE.read_text()
CONTENT = json.loads(TEXT)


def with_parameters(**changes):
    return json.dumps(CONTENT | {"parameters": CONTENT["parameters"] | changes})


def test_every_parameter_starts_within_its_limits():
    assert tuple(LIMITS) == Parameters._fields
    assert all(low <= value <= high for value, (low, high) in zip(Parameters(), LIMITS.values(), strict=True))


def test_a_perturbed_profile_drives_differently_under_its_own_version(tmp_path):
    other = load_profile().perturbed(0.1, seed=1)
    other.write(tmp_path / "other.json")
    simulator, (road,) = BuiltinSimulator(tmp_path / "other.json"), winding_roads(1)

    assert other == load_profile().perturbed(0.1, seed=1) == load_profile(tmp_path / "other.json")
    assert simulator.version == other.version != BuiltinSimulator().version
    assert simulator.risk(road, Setup()) != BuiltinSimulator().risk(road, Setup())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_profile_saved_on_windows_reads_the_same(tmp_path, encoding):
    (tmp_path / "p.json").write_text(TEXT, encoding=encoding, newline="\r\n")

    assert load_profile(tmp_path / "p.json").version == load_profile().version


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "line 1"),
        (TEXT[:200], "line"),
        ("[]", "not a simulator profile"),
        pytest.param("[" * 100_000, "not a simulator profile", id="nested"),
        (json.dumps(CONTENT | {"model": 99}), "model 99"),
        (json.dumps(CONTENT | {"graph": []}), "merged or even"),
        (json.dumps(CONTENT | {"parameters": None}), "must map names"),
        (json.dumps(CONTENT | {"parameters": {}}), "missing: lock_rad"),
        (with_parameters(grip_mps=9), "Did you mean 'grip_mps2'"),
        (with_parameters(grip_mps2=0), "from 3 to 15"),
        (with_parameters(grip_mps2=float("nan")), "grip_mps2 is nan"),
        (with_parameters(grip_mps2="much"), "grip_mps2 is 'much'"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_profile_names_file_and_cause(tmp_path, text, cause):
    (tmp_path / "bad.json").write_text(text)

    with pytest.raises(InputError, match=rf"bad\.json.*{cause}"):
        BuiltinSimulator(tmp_path / "bad.json")


def test_a_missing_profile_is_bad_input(tmp_path):
    with pytest.raises(InputError, match=r"absent\.json"):
        BuiltinSimulator(tmp_path / "absent.json")
