"""Installs the beamngpy of older releases, each into an environment of its own, for the tests to drive.

`python -m tests.driving.simulators.beamng.environments 0.26 0.32`, or `all`. They go below this Python's own.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from farm.driving.simulators.beamng.releases import NEWEST, RELEASES


def releases_in(words):
    return list(RELEASES) if "all" in words else list(words)


# Those on which the tests that take `release` run.
TESTED = releases_in(os.environ.get("FARM_TEST_BEAMNG", f"0.26 {NEWEST.name}").split())


def folder_of(release):
    return Path(sys.prefix, "beamngpy", RELEASES[release].beamngpy)


def python_of(release):
    """The interpreter with the release's beamngpy; None for the newest, which the farm's own has."""
    return None if release == NEWEST.name else str(folder_of(release) / "bin" / "python")


def is_installed(release):
    return release == NEWEST.name or (folder_of(release) / "complete").exists()


def install(release):
    folder, python = folder_of(release), python_of(release)
    uv = shutil.which("uv", path=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
    subprocess.run([sys.executable, "-m", "venv", *(["--without-pip"] if uv else []), folder], check=True)
    pip = [uv, "pip", "install", "--python", python] if uv else [python, "-m", "pip", "install"]
    subprocess.run([*pip, "--quiet", f"beamngpy=={RELEASES[release].beamngpy}"], check=True)
    # Each launch imports it anew, so it needs its bytecode.
    subprocess.run([python, "-E", "-c", "import beamngpy"], check=True)
    (folder / "complete").touch()


if __name__ == "__main__":
    for name in releases_in(sys.argv[1:]):
        if not is_installed(name):
            install(name)
