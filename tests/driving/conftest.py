import sys
from pathlib import Path

import pytest

from farm.driving.campaign.tool import Tool
from farm.driving.generators.dry_run.rehearsal import rehearse
from farm.driving.generators.launch import launch
from farm.driving.scenario.setup import Setup
from tests.support.rehearsed import Rehearsals


@pytest.fixture(autouse=True)
def untouched_imports(monkeypatch):
    """`load_object` leaves a user's folder importable on purpose."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))


@pytest.fixture
def play():
    """Launches a tool for one run, and returns its tests."""

    def play_run(generator, budget="3 tests", seed=1, **fields):
        tool = Tool(generator=str(generator), **fields)
        return rehearse(lambda run: launch(tool, run), Setup(budget=budget), seed)

    return play_run


@pytest.fixture
def rehearsals(monkeypatch, tmp_path):
    """Has `farm compare` and its kin drive in this process, with `tmp_path` as the working folder."""
    monkeypatch.chdir(tmp_path)
    return Rehearsals(monkeypatch)


@pytest.fixture(scope="session")
def oldest_python():
    """The oldest Python 3.6 or later that pyenv has, or else ours."""
    found = Path.home().glob(".pyenv/versions/3.[6-9].*/bin/python")
    return str(min(found, default=sys.executable))
