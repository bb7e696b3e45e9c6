"""Fixtures that the whole suite shares."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Under `make test`, the heavy clusters of tests/actors run one after another, beside everything else."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group("actors" if item.path.parent.name == "actors" else "rest"))


@pytest.fixture(scope="session", autouse=True)
def _own_state_folder(tmp_path_factory):
    """Keeps the farms of tests apart from any that the user is running."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(scope="session")
def shared_data():
    """The golden, recorded and sample files, which belong to their makers and lie beside the checkout."""
    if not SHARED_DATA.is_dir():
        pytest.skip("../shared/data is absent")
    return SHARED_DATA


@pytest.fixture(scope="session")
def program():
    """Finds an outside program, or skips. With FARM_TEST_ALL_PROGRAMS set, as in CI, it fails instead."""

    def find(*names):
        for name in names:
            if path := shutil.which(name):
                return path
        missing = pytest.fail if os.environ.get("FARM_TEST_ALL_PROGRAMS") else pytest.skip
        return missing(f"{names[0]} is not installed")

    return find


@pytest.fixture(scope="session")
def farm_cli():
    """Runs the `farm` command in a process of its own."""

    def run(*args, timeout=300, **options):
        command = [sys.executable, "-P", "-m", "farm", *map(str, args)]
        return subprocess.run(
            command, capture_output=True, text=True, timeout=timeout, check=False, **options
        )

    return run


@pytest.fixture
def write(tmp_path):
    """Writes files by name, and returns their folder."""

    def write_files(files, folder="tool"):
        for name, text in files.items():
            path = tmp_path / folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(dedent(text), encoding="utf-8")
        return tmp_path / folder

    return write_files
