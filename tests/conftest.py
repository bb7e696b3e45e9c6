"""Fixtures that the whole suite shares, and the sorting of tests by what they need.

A test is `quick` unless it uses `ray_cluster` or `program`, also through another fixture, or is marked
`starts_ray` or `thorough`. A test that starts Ray without saying so fails.
"""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from textwrap import dedent

import pytest
from hypothesis import settings

from farm_actors.cluster import ray_internals
from farm_actors.cluster.start import connect
from tests.support.forked import can_fork, forked_farm
from tests.support.reports import opened  # noqa: F401

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
WITHOUT_RAY = Path(__file__).with_name("support") / "without_ray"
# In the order in which they run. Each takes minutes, so `namespaces` begins. `shared_ray` comes last, so that
# a process starts its cluster once, and no other test meets that cluster's variables and processes.
KINDS = ["namespaces", "quick", "thorough", "program", "own_ray", "shared_ray"]


def kind_of(item):
    fixtures = set(item.fixturenames)
    if "hosts" in fixtures:
        return "namespaces"
    if "ray_cluster" in fixtures:
        return "shared_ray"
    if item.get_closest_marker("starts_ray"):
        return "own_ray"
    if item.get_closest_marker("thorough"):
        return "thorough"
    # `install` gives a stand-in for BeamNG.tech: a program, whose deadlines are waited out.
    return "program" if fixtures & {"program", "install", "metadrive"} else "quick"


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """Under `make test`, whichever process is free takes the next file's tests of one kind."""
    for item in items:
        kind = kind_of(item)
        # Two clusters of several nodes at once would be too much for two cores.
        group = kind if kind == "namespaces" else f"{kind}-{item.path.parent.name}-{item.path.stem}"
        item.add_marker(pytest.mark.xdist_group(group))
        if kind == "quick":
            item.add_marker(pytest.mark.quick)
    yield
    items.sort(key=lambda item: KINDS.index(kind_of(item)))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Keeps Ray from the tests that don't ask for it, in this process and in those that they start."""

    def refuse(*args):
        pytest.fail("This test starts Ray. Use the fixture ray_cluster, or mark it starts_ray.")

    with pytest.MonkeyPatch.context() as patch:
        if kind_of(item) in ("quick", "thorough", "program"):
            patch.setattr(ray_internals, "reload_settings", refuse)
            patch.setenv("PYTHONPATH", str(WITHOUT_RAY), prepend=os.pathsep)
        return (yield)


def missing(what):
    """Skip, or fail where FARM_TEST_ALL_PROGRAMS is set, as in CI."""
    (pytest.fail if os.environ.get("FARM_TEST_ALL_PROGRAMS") else pytest.skip)(what)


@pytest.fixture(scope="session", autouse=True)
def _own_state_folder(tmp_path_factory):
    """Keeps the farms of tests apart from any that the user is running."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(scope="session")
def ray_cluster(_own_state_folder):
    """The local cluster that all tests of this process share, with 2 CPUs and 2 pretend GPUs.

    Ask for it, and run the campaign in this process: with `farm.run(...)`, or as a command with
    `tests.support.farms.farm_here("run", ...)`. Both find the cluster, and save the seconds of a start.
    Its workers keep the variables and the folder that it started with, so pass absolute paths, and pass
    settings through the campaign. Leave nothing running on it.

    `farm_cli` is another process, and would start a Ray of its own. Only if that start, a signal or the exit
    is what is tested, use it and mark the test `starts_ray` instead.
    """
    with connect(cpus=2, gpus=2):
        yield


@pytest.fixture(scope="session")
def shared_data():
    """The golden, recorded and sample files, which belong to their makers and lie beside the checkout."""
    if not SHARED_DATA.is_dir():
        missing("../shared/data is absent")
    return SHARED_DATA


@pytest.fixture(scope="session")
def program():
    """Finds an outside program by any of its names. Without one the test is skipped, or in CI fails."""

    def find(*names):
        for name in names:
            if path := shutil.which(name):
                return path
        return missing(f"{names[0]} is not installed")

    return find


@pytest.fixture(scope="session")
def metadrive():
    """The kind of the real MetaDrive, which a Python from 3.12 on can't have."""
    return "metadrive" if find_spec("metadrive") else missing("MetaDrive is not installed")


@pytest.fixture
def farm_cli(request):
    """Runs the `farm` command in a process of its own. A quick test's has its libraries preloaded."""

    def run(*args, timeout=300, **options):
        if kind_of(request.node) == "quick" and options.keys() <= {"cwd"} and can_fork():
            return forked_farm(args, timeout, **options)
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
