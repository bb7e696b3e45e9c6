"""Finding the release, naming a wrong pair, and the competition's scenario on 0.26."""

import json
import shutil

import pytest

from farm.core.errors import InputError, SimulatorFault
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.beamng.spec import BeamngSpec
from tests.driving.simulators.beamng.environments import python_of
from tests.driving.simulators.beamng.roads import SHORT, short
from tests.driving.simulators.beamng.stand_in.home import free_port

SETUP = Setup()


def test_release_of_a_nameless_folder_is_that_of_beamngpy(install, runner, release):
    found = runner(install(release=release, name="beamng").spec()).test(SHORT, SETUP)

    assert found.outcome == "pass"
    assert found.simulator_version.startswith(f"BeamNG.tech {release} (beamngpy")


@pytest.mark.parametrize(
    ("installed", "name", "options", "launches", "complaint"),
    [
        ("0.26", None, {}, 0, r"0.26 needs beamngpy 1.24, and the farm has 1.36.*pip install beamngpy==1.24"),
        ("0.39", None, {"release": "0.26"}, 0, r'but release is 0.26. Set release: "0.39"'),
        ("0.39", "BeamNG.tech.v0.30.4.0", {}, 0, r"can't drive BeamNG.tech 0.30.4.0"),
        # Only a launch tells what these are. The first two ignore the flags of 0.39, and never listen.
        ("0.26", "beamng", {}, 1, r"This is BeamNG.tech 0.26.*pip install beamngpy==1.24"),
        ("0.33", "beamng", {}, 1, r"This is BeamNG.tech 0.33.*pip install beamngpy==1.30"),
        ("0.38", "beamng", {}, 1, r"protocol v1.26.*It is 0.38.*pip install beamngpy==1.35.1"),
    ],
)
def test_wrong_pair_is_named_with_its_mend(install, runner, installed, name, options, launches, complaint):
    home = install(release=installed, name=name, with_beamngpy=False)

    with pytest.raises(InputError, match=complaint):
        runner(home.spec(python=None, level_dir=None, **options)).start()
    assert len(list(home.users.glob("*"))) == 0
    assert home.users.exists() == bool(launches)


@pytest.mark.parametrize(
    ("running", "driven_as", "mend"), [("0.26", "0.39", "beamngpy==1.24"), ("0.39", "0.26", "beamngpy==1.36")]
)
def test_wrong_pair_is_named_when_attaching(install, runner, running, driven_as, mend):
    install(release=driven_as)
    port = free_port()
    with install(release=running, with_beamngpy=False).launch(port) as process:
        try:
            with pytest.raises(InputError, match=f"It is {running}.*pip install {mend}"):
                runner(BeamngSpec(attach=f"127.0.0.1:{port}", python=python_of(driven_as))).start()
        finally:
            process.kill()


def test_attached_instance_of_any_release_gets_its_road_in_the_scenario(install, runner, release):
    port = free_port()
    spec = BeamngSpec(attach=f"127.0.0.1:{port}", python=python_of(release), level="smallgrid")
    with install(release=release).launch(port) as process:
        try:
            assert runner(spec).test(SHORT, SETUP).outcome == "pass"
        finally:
            process.kill()


def test_0_26_is_launched_and_given_its_road_as_by_the_competition(install, runner, caplog):
    home = install(release="0.26", name="beamng")

    assert runner(home.spec()).test(SHORT, SETUP).outcome == "pass"

    (launch,) = home.requests("launch")
    assert launch["inherited"] == ["levels/tig/info.json", "tech.key"]
    assert home.flag("-physicsfps") == ["4000"]
    assert not {"-headless", "-tcom"} & set(launch["arguments"])
    (file,) = home.users.glob("*/0.26/levels/tig/main/MissionGroup/generated/items.level.json")
    surface, goal = map(json.loads, file.read_text().splitlines())
    assert (surface["name"], goal["name"]) == ("street_1", "waypoint_goal")
    assert surface["nodes"] == [[x, y, -28, 8] for x, y in SHORT.spine.tolist()]
    assert "DecalRoad" not in home.requests("CreateScenario")[0]["prefab"]
    assert "listens on every network interface" in caplog.text


def test_level_that_kept_the_last_road_is_a_fault_and_never_an_obe(install, runner):
    bench = runner(install(release="0.26", keeps_level=True).spec())
    bench.test(SHORT, SETUP)

    with pytest.raises(SimulatorFault, match="did not read the level's new road"):
        bench.test(Road.from_points(short(x=40)), SETUP)


def test_0_26_without_its_level_or_key_is_refused_before_the_launch(install, runner):
    home = install(release="0.26")
    with pytest.raises(InputError, match="Set level_dir to levels_template/tig"):
        runner(home.spec(level_dir=None)).start()
    shutil.move(home.path / "tech.key", home.tig)
    with pytest.raises(InputError, match=r"holds no tech\.key"):
        runner(home.spec()).start()
    assert not home.journals()
