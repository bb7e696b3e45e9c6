"""How simulators are found, and what the farm learns from their options models."""

import pytest

from farm.core.errors import InputError
from farm.driving.before_start import check_campaign
from farm.driving.campaign.loading import load_campaign
from farm.driving.simulators.registry import parse_simulator
from tests.driving.simulators.agents import driven_by

TYRES = """
import farm

class Spec(farm.SimulatorSpec):
    shipped_paths = {"tyres"}
    installed_paths = {"engine"}
    operational = {"threads"}

    tyres: str
    engine: str
    threads: int = 1

    def build(self, slot): ...
"""


@pytest.mark.parametrize(
    ("written", "kind"), [("Built-In", "builtin"), ("mock", "builtin"), (" BeamNG", "beamng")]
)
def test_kind_is_read_in_any_spelling(written, kind):
    assert parse_simulator(written).kind == kind


def test_unknown_kind_gets_the_nearest_installed_one(manuals_package):
    with pytest.raises(InputError, match=r"Unknown simulator 'kart'\. Did you mean 'cart'"):
        parse_simulator("kart")


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("import no_such_engine", "can't be imported: ModuleNotFoundError"),
        ("Spec = 3", "must be a subclass of farm.SimulatorSpec"),
        ("from farm import SimulatorSpec as Spec", "with a method build"),
    ],
)
def test_broken_package_is_named_and_harms_no_other_simulator(install_package, source, complaint):
    install_package("bad_sim", source, {"bad": "bad_sim:Spec"})

    with pytest.raises(InputError, match=rf"'bad' \(bad_sim:Spec\) .*{complaint}"):
        parse_simulator("bad")
    assert parse_simulator("builtin").kind == "builtin"


def test_camera_agent_is_refused_before_the_start(manuals_package):
    setups = {"seeing": {"agent": driven_by("FrameChecker").agent}}

    with pytest.raises(InputError, match=r"setups\.seeing: .* asks for a camera"):
        check_campaign(load_campaign({"simulator": "cart", "tools": {"r": "random"}, "setups": setups}))


def test_beamngs_places_and_deadlines_decide_nothing():
    assert set(parse_simulator("beamng").deciding_options()) == {
        *("kind", "release", "gpu", "args", "env", "level", "ground_z_m", "road_material", "vehicle"),
        *("steps_per_second", "speed_factor", "sample_interval_s", "timer_tolerance"),
    }


def test_paths_are_anchored_shipped_and_compared_as_declared(install_package, tmp_path):
    install_package("tyre_sim", TYRES, {"tyres": "tyre_sim:Spec"})
    specs = []
    for folder in (tmp_path / "here", tmp_path / "there"):
        (folder / "engine").mkdir(parents=True)
        (folder / "soft.txt").write_text("soft")
        (folder / "c.yaml").write_text(
            "tools: {r: random}\nsimulator: {kind: tyres, tyres: soft.txt, engine: engine}"
        )
        specs.append(load_campaign(folder / "c.yaml").simulator)
    here, there = specs

    assert (here.files(), here.engine) == ([str(tmp_path / "here/soft.txt")], str(tmp_path / "here/engine"))
    assert set(here.deciding_options()) == {"kind", "tyres"}
    assert here.portable_options() == there.portable_options()
    (tmp_path / "there/soft.txt").write_text("worn")
    assert here.portable_options() != there.portable_options()
    (tmp_path / "there/soft.txt").unlink()
    with pytest.raises(InputError, match=r"soft\.txt: no such file"):
        there.check_files()
