"""What an instance finds in its user folder at the launch."""

import json

import pytest

from farm.core.errors import InputError
from farm.driving.simulators.base import Slot

FILES = {"mods/a.zip": "mod", "settings/settings.json": '{"Shadows": 0}', "temp/shaders/b": "cache"}


@pytest.mark.parametrize("inside", ["", "current/", "0.39/"])
def test_template_is_there_before_the_launch_and_stays_as_it_was(install, runner, write, inside):
    template = write({inside + name: text for name, text in (FILES | {"beamng.log": "old"}).items()})
    home = install()
    bench = runner(home.spec(user_template=str(template)))
    bench.start()
    next(home.users.glob("*/current/mods/a.zip")).write_text("changed")
    bench.close()

    assert home.requests("launch")[0]["inherited"] == sorted(FILES)
    assert (template / inside / "mods/a.zip").read_text() == "mod"


def test_missing_template_or_another_releases_is_refused(install, runner, write):
    template = write({"0.32/mods/a.zip": ""})

    with pytest.raises(InputError, match=r"holds the files of 0\.32, not of 0\.39"):
        runner(install().spec(user_template=str(template))).start()
    with pytest.raises(InputError, match=r"user_template .* is not a folder"):
        runner(install().spec(user_template=str(template / "none"))).start()


def test_gpu_is_chosen_by_its_name_beside_the_templates_settings(install, runner, write, monkeypatch):
    tools = write(
        {"nvidia-smi": '#!/bin/sh\ncase "$*" in *--id=1*) echo Fast Card;; *) echo Slow;; esac\n'}, "bin"
    )
    (tools / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tools), prepend=":")
    home = install()
    spec = home.spec(user_template=str(write(FILES)), env={"PICKED_GPU": "{gpu_name}"})

    runner(spec, Slot(gpu_ids=("1",))).start()

    settings = next(home.users.glob("*/current/settings/settings.json"))
    assert json.loads(settings.read_text()) == {"Shadows": 0, "GraphicGPU": "Fast Card"}
    assert home.requests("launch")[0]["env"]["PICKED_GPU"] == "Fast Card"
