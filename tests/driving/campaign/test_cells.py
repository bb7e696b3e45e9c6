import runpy
import sys
from pathlib import Path

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import farm
from farm.core.errors import InputError
from farm.driving.campaign.cells import with_code_in_files
from tests.support.farms import farm_here

CELLS = [
    "import functools, threading, xml.dom.minidom\nimport numpy as np",
    "from dataclasses import dataclass\nfrom math import sqrt",
    "WEIGHTS, NAMES, lock = np.array([1.0, 2.0]), {'a', 'b'}, threading.Lock()",
    "@dataclass\nclass Gain:\n    value: float = 3",
    "@functools.cache\ndef depth(n):\n    return n and 1 + depth(n - 1)",
    "class Base:\n    def bias(self):\n        return len(xml.dom.minidom.parseString('<a/>').childNodes)",
    "class Agent(Base):\n    gain = Gain()\n    def act(self, state):\n        lock = sqrt(state)\n"
    "        return lock * self.gain.value + WEIGHTS.sum() + depth(len(NAMES)) + super().bias()",
    "def scaled(by):\n    def search(run):\n        return run * by\n    return search",
]


@pytest.fixture
def cell(tmp_path, monkeypatch):
    """Runs a cell in IPython, and returns its value."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    shell = InteractiveShell(config=Config({"HistoryManager": {"enabled": False}}))

    def run(source):
        done = shell.run_cell(source, store_history=True)
        done.raise_error()
        return done.result

    for source in CELLS:
        run(source)
    return run


def reference(code):
    return with_code_in_files({"tools": {"mine": code}})["tools"]["mine"]


def loaded(code):
    file, _, name = reference(code).rpartition(":")
    return runpy.run_path(file, run_name="stored")[name]


def test_a_class_takes_along_what_it_uses_and_nothing_else(cell):
    cell("tuned = Agent(); tuned.gain = Gain(10)")

    assert loaded(cell("Agent"))().act(4) == cell("Agent().act(4)") == 12
    assert loaded(cell("tuned")).act(4) == 26
    assert loaded(cell("scaled(3)"))(2) == 6


def test_only_a_change_to_what_is_used_makes_new_code_and_the_old_stays(cell):
    first = reference(cell("Agent"))
    text = Path(first.rpartition(":")[0]).read_text()

    for source in [*CELLS, "unrelated = 1"]:
        cell(source)
    assert reference(cell("Agent")) == first
    cell("WEIGHTS = WEIGHTS * 2")
    assert reference(cell("Agent")) != first
    assert Path(first.rpartition(":")[0]).read_text() == text


def test_modules_beside_the_notebook_go_along(cell, tmp_path):
    (tmp_path / "near.py").write_text("import nearer")
    (tmp_path / "nearer.py").write_text("")

    folder = Path(reference(cell("def search(run):\n    import near\nsearch"))).parent

    assert {file.name for file in folder.iterdir()} == {"cell_search.py", "near.py", "nearer.py"}


@pytest.mark.parametrize(
    ("source", "cause"),
    [("lambda run: 1", "write it with def"), ("def f(run):\n    lock.acquire()\nf", "lock can't be stored")],
)
def test_what_cannot_be_stored_is_named(cell, source, cause):
    with pytest.raises(InputError, match=f"tools.mine: .*{cause}"):
        reference(cell(source))


def test_a_campaign_of_code_without_a_file_can_be_resumed(ray_cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hold = str(tmp_path / "hold")

    def search(run):
        Path(hold).read_text()
        run.execute([(20, 20), (20, 120)])

    results = farm.run({"tools": {"mine": search}}, "out", quiet=True)
    assert results.runs.status.tolist() == ["crashed"]
    Path(hold).touch()
    farm_here("resume", results.location, "--redo", "mine")

    assert results.tests.outcome.tolist() == ["pass"]
