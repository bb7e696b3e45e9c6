import json
import math
from contextlib import closing

import pytest
import typer
from typer.testing import CliRunner

from farm.cli.doctor import doctor
from farm.driving.oracle.judge import judge
from farm.driving.scenario.roads.validity import validate
from farm.driving.simulators.beamng.doctor import trial
from farm.driving.simulators.beamng.doctor.trial import trial_drive
from farm.driving.simulators.beamng.simulator import BeamngSimulator
from farm.driving.simulators.builtin.simulator import BuiltinSimulator
from tests.driving.simulators.beamng.stand_in.home import free_port


@pytest.fixture(autouse=True)
def no_beamng(monkeypatch):
    monkeypatch.delenv("BNG_HOME", raising=False)


def findings(*arguments):
    app = typer.Typer()
    app.command()(doctor)
    result = CliRunner().invoke(app, ["--json", *map(str, arguments)])
    found = {line["check"]: line for line in map(json.loads, result.stdout.splitlines())}
    assert all(line["advice"] for line in found.values() if line["status"] != "ok")
    assert result.exit_code == bool(failed(found)), result.exception
    return found


def failed(found):
    return {check for check, line in found.items() if line["status"] == "fail"}


def flag(home, **options):
    return "--simulator", json.dumps(home.options(**options))


@pytest.mark.thorough
def test_without_beamng_it_says_that_the_built_in_simulator_is_used(farm_cli):
    done = farm_cli("doctor", "--drive")

    assert done.returncode == 0
    assert "built-in simulator is what will be used" in done.stdout


def test_sound_installation_passes_every_check(install, monkeypatch):
    monkeypatch.setenv("BNG_HOME", str(install().path))

    found = findings("--drive")

    assert found.pop("sandbox")
    assert set(found) == {
        *("beamngpy", "binary", "user folder", "ports", "level", "version", "licence", "gpu", "launch"),
        *("easy road", "speed limit", "road graph", "hard road", "road shape", "camera"),
    }
    assert {check for check, line in found.items() if line["status"] != "ok"} <= {"gpu", "user folder"}
    assert "4.50 by 1.90 m" in found["easy road"]["detail"]


def test_drive_reads_the_graph_and_names_the_profile_that_fits(install, release):
    found = findings("--drive", *flag(install(release=release)))

    fitting = "beamng-0.26," if release <= "0.32" else "beamng-0.39 (inferred"
    assert f"profile that fits is {fitting}" in found["road graph"]["detail"]
    assert (found["road graph"]["status"], found["hard road"]["status"], failed(found)) == ("ok", "ok", set())
    assert ("network" in found) == (release == "0.26")


def test_hard_road_follows_the_graph_that_was_built_and_not_the_release(install):
    home = install(graph_gap=22)

    graph = findings("--drive", *flag(home))["road graph"]

    assert graph["status"] == "warn"
    assert "fits is beamng-0.26" in graph["detail"]
    assert [sent["aggression"] for sent in home.requests("V.SetAiAggression")] == [0.7, 0.7]
    assert "No profile fits" in findings("--drive", *flag(install(graph_gap=50)))["road graph"]["detail"]


def test_missing_installation_fails_in_words_and_by_status(farm_cli, tmp_path):
    done = farm_cli("doctor", "--home", tmp_path / "nowhere")

    assert (done.returncode, done.stderr) == (1, "farm: 1 check failed.\n")
    assert "To do: Correct home or BNG_HOME." in done.stdout


def test_missing_key_fails(install):
    home = install()
    (home.path / "tech.key").unlink()

    assert failed(findings(*flag(home))) == {"licence", "launch"}


def test_other_release_fails(install):
    home = install(protocol="v1.23")
    older = home.path.with_name("BeamNG.tech.v0.36.5.0")
    older.symlink_to(home.path)

    assert failed(findings("--home", older)) == {"version"}


@pytest.mark.parametrize(
    ("settings", "check"),
    [
        ({"speed_scale": 3.6}, "speed limit"),
        ({"road_shift_m": 1.0}, "road shape"),
        ({"spawn_turn_rad": math.pi}, "drive"),
        ({"timer_scale": 3}, "drive"),
    ],
)
def test_drive_finds_what_differs_from_what_was_sent(install, settings, check):
    assert failed(findings("--drive", *flag(install(**settings)))) == {check}


def test_several_gpus_without_a_selector_are_a_warning(install, tmp_path, monkeypatch):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho Twin; echo Twin\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    (tmp_path / "driver.json").touch()
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("VK_DRIVER_FILES", str(tmp_path / "driver.json"))
    home = install()

    assert "may render on the first" in findings(*flag(home))["gpu"]["detail"]
    assert findings(*flag(home, env={"PICKED_GPU": "{gpu}"}))["gpu"]["status"] == "ok"


def test_each_attached_address_of_a_campaign_is_tried(install, tmp_path):
    up, down = f"127.0.0.1:{free_port()}", f"127.0.0.1:{free_port()}"
    simulator = {"kind": "beamng", "attach": [down, up], "launch_timeout": 2}
    (tmp_path / "c.yaml").write_text(json.dumps({"simulator": simulator, "tools": {"random": "random"}}))
    with install().launch(up.partition(":")[2]) as process:
        try:
            found = findings(tmp_path / "c.yaml")
        finally:
            process.kill()

    assert failed(found) == {f"attach {down}"}
    assert found[f"attach {up}"]["status"] == "ok"


@pytest.mark.parametrize(
    ("profile", "test", "outcome"),
    [
        ("beamng-0.26", (trial.EASY_POINTS, trial.EASY_SETUP), "pass"),
        ("beamng-0.39", (trial.EASY_POINTS, trial.EASY_SETUP), "pass"),
        ("beamng-0.26", trial.HARD_TESTS["merged"], "fail"),
        ("beamng-0.39", trial.HARD_TESTS["merged"], "pass"),
        ("beamng-0.39", trial.HARD_TESTS["even"], "fail"),
    ],
)
def test_trial_roads_are_valid_and_the_built_in_simulator_agrees_with_them(profile, test, outcome):
    points, setup = test
    valid, reason, road = validate(points)

    assert valid, reason
    assert judge(road, setup, BuiltinSimulator(profile).drive(road, setup)).outcome == outcome


def test_a_camera_that_stays_dark_is_found(install):
    simulator = BeamngSimulator(install(blind=True).spec())
    with closing(simulator):
        found = {one.check: one.status for one in trial_drive(simulator)}

    assert (found["easy road"], found["camera"]) == ("ok", "fail")
