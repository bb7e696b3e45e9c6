"""Named profiles, and what is said when a profile, a release and a setup don't suit each other."""

import pytest
from typer.testing import CliRunner

import farm
from benchmarks.profiles import random_roads
from farm.cli.main import app
from farm.core.errors import InputError
from farm.driving.campaign.loading import load_campaign, simulator_from_flag
from farm.driving.oracle.judge import judge
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.base import Slot
from farm.driving.simulators.builtin.spec import BuiltinSpec
from farm.driving.simulators.era import era_of, is_barren, mismatch
from farm.driving.simulators.registry import parse_simulator
from farm.regression.suites import cautions
from tests.driving.simulators.beamng.roads import GENTLE, bend
from tests.support.farms import farm_here

OLD, NEW = BuiltinSpec(), BuiltinSpec(profile="beamng-0.39")


def test_default_profile_is_the_one_named_after_0_26():
    named = parse_simulator({"profile": "BeamNG-0.26"})

    assert named.build(Slot()).version == OLD.build(Slot()).version == "builtin-1-e45be944"
    assert named.deciding_options() == OLD.deciding_options() != NEW.deciding_options()
    assert named.files() == NEW.files() == []
    assert named.portable_options() == OLD.portable_options() != NEW.portable_options()


def test_inferred_profile_says_so(farm_cli, tmp_path):
    (tmp_path / "road.json").write_text(str([list(point) for point in bend(40)]))

    done = farm_cli("simulate", tmp_path / "road.json", "--profile", "beamng-0.39")

    for text in (NEW.build(Slot()).version, *NEW.cautions(), done.stdout + done.stderr):
        assert "checked against no recording" in text


def test_overrides_change_the_drive_and_the_identity():
    slippery = simulator_from_flag("{profile: beamng-0.39, overrides: {Cornering-g: 0.3}}")
    slow, usual = (spec.build(Slot()).drive(GENTLE, Setup()) for spec in (slippery, NEW))

    assert slow.t[-1] > usual.t[-1]
    assert slippery.deciding_options() != NEW.deciding_options()
    assert parse_simulator(slippery.model_dump(mode="json")) == slippery


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("overrides: {grip: 5}", "unknown parameter 'grip'"),
        ("overrides: {grip_mps2: 50}", "use a number from 3 to 15"),
        ("overrides: {graph: odd}", "use merged or even"),
        ("profile: beamng-0.33", "The named profiles are beamng-0.26 and beamng-0.39"),
    ],
)
def test_bad_profile_or_override_is_refused(options, complaint):
    with pytest.raises(InputError, match=complaint):
        simulator_from_flag(f"{{{options}}}").check_files()


def test_preset_fails_about_one_random_road_in_ten_where_the_competitions_setup_fails_none():
    preset, roads = load_campaign("beamng39"), random_roads(300, seed=5)
    simulator, setup = preset.simulator.build(Slot()), preset.setups["beamng39"].conditions

    failed = [
        sum(judge(road, one, simulator.drive(road, one)).outcome == "fail" for road in roads)
        for one in (setup, Setup())
    ]

    assert 15 <= failed[0] <= 45
    assert failed[1] == 0
    assert is_barren(era_of(NEW), Setup())
    assert not is_barren(era_of(NEW), setup)
    assert not is_barren(era_of(OLD), Setup())


def test_profile_and_release_belong_together_on_the_same_side_of_0_33():
    def warning(profile, versions=(), **options):
        return mismatch(era_of(profile), era_of(parse_simulator({"kind": "beamng"} | options), versions))

    assert warning(OLD, release="0.32") is warning(NEW, release="0.33") is warning(OLD) is None
    assert "The profile for BeamNG.tech 0.33 is beamng-0.39 (inferred" in warning(OLD, release="0.33")
    assert "is beamng-0.26." in warning(NEW, ["BeamNG.tech 0.26.2.0 (beamngpy 1.24, 60 steps/s)"])


@pytest.mark.usefixtures("ray_cluster")
def test_run_verify_calibrate_and_as_placed_say_what_does_not_suit(tmp_path, caplog):
    setups = {"usual": {"budget": "12 tests"}, "strict": {"budget": "12 tests", "oob_tolerance": 0.2}}
    out = tmp_path / "out"
    farm.run({"simulator": NEW, "tools": {"random": "random"}, "setups": setups}, out)

    for said in (caplog.text, (out / "report.html").read_text()):
        assert "The setup usual found nothing, and is known to find nothing" in said
        assert "The setup strict found" not in said
    assert "don't belong together" in cautions([str(out)], True, None)[0]
    assert cautions([str(out)], False, None) == []

    farm_here("verify", out, "--simulator", "builtin", "--out", tmp_path / "again")
    assert caplog.text.count("don't belong together") == 1

    quickly = ["--any-simulator", "--rounds=1", "--sample=2", "--out", str(tmp_path / "p.json")]
    fitted = CliRunner().invoke(app, ["calibrate", str(out), *quickly])
    assert "the profile beamng-0.26 don't belong together" in fitted.stderr
