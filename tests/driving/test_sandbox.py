"""Generators, agents and their packages under the real bubblewrap."""

import json
import zipfile

import pytest

from farm.core.errors import FarmError, InputError
from farm.core.sandbox.limits import Limits
from farm.driving.agents.agent import Agent, close_processes
from farm.driving.agents.interface import Camera
from farm.driving.campaign.paths import needed_by
from farm.driving.campaign.tool import Tool
from farm.driving.generators.dry_run.rehearsal import rehearse
from farm.driving.generators.launch import launch
from farm.driving.generators.run import Run
from farm.driving.generators.sandboxed import launch_in_sandbox
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.setup import SANDBOX, AgentOptions, Setup
from tests.support.sandbox import EVERYTHING, LOOKING, private_things

ROAD = Road.from_points([(20, 20), (100, 100)])
SEARCH = """
    import random, farm, numpy
    def search(run):
        assert type(run) is farm.Run and run.history == []
        open("beside.txt", "w").write("a note")
        print("searching")
        assert run.execute("no road").outcome == "invalid"
        shift = 0
        while True:
            a, b, c = random.random(), numpy.random.rand(), run.rng.random()
            road = [(20, 20 + a), (60 + shift, 50 + b), (120, 60 + c)]
            assert run.validate(road)
            result = run.execute(road)
            shift = result.min_oob_distance + result.trace.x[-1] / 100 + run.remaining
"""
OLD_STYLE = """
    import random
    from code_pipeline.tests_generation import RoadTestFactory
    class search:
        def __init__(self, executor, map_size):
            self.executor = executor
        def start(self):
            print("searching")
            while True:
                road = [(20, 20), (90, 90 + random.random())]
                self.executor.execute_test(RoadTestFactory.create_road_test(road))
"""


@pytest.fixture(autouse=True)
def bubblewrap(program):
    program("bwrap")
    yield
    close_processes()


@pytest.fixture
def private(tmp_path, monkeypatch):
    with private_things(tmp_path, monkeypatch) as arguments:
        yield arguments


def sandboxed(tool, run):
    launch_in_sandbox(tool, run, needed_by(tool))


@pytest.fixture
def kept_by(write, tmp_path):
    """Runs a generator that submits nothing, and returns its `run.dir`."""

    def run_it(source, start=sandboxed, **fields):
        folder = write({"m.py": source, "looking.py": LOOKING})
        (kept := tmp_path / "kept").mkdir(exist_ok=True)
        start(Tool(generator=f"{folder}/m.py:search", **fields), Run(Setup(), 1, None, lambda: kept))
        return kept

    return run_it


@pytest.mark.parametrize("source", [SEARCH, OLD_STYLE], ids=["function", "old-style"])
def test_a_seed_gives_the_same_tests_inside_and_outside(write, source, capfd):
    folder = write({"m.py": source})
    tool, setup = Tool(generator=f"{folder}/m.py:search"), Setup(budget="4 tests")

    outside = rehearse(lambda run: launch(tool, run), setup, 5)
    capfd.readouterr()
    inside = rehearse(lambda run: sandboxed(tool, run), setup, 5)

    assert len(inside) == 4
    assert [test.road_points for test in inside] == [test.road_points for test in outside]
    assert "searching" in capfd.readouterr().err


def test_a_generator_reaches_nothing_of_the_farms(kept_by, private):
    source = """
        import json, os, looking
        def search(run, **private):
            processes = sum(name.isdecimal() for name in os.listdir("/proc"))
            (run.dir / "found").write_text(json.dumps([looking.found(**private), processes]))
    """
    assert json.loads((kept_by(source, launch, params=private) / "found").read_text())[0] == EVERYTHING
    assert json.loads((kept_by(source, params=private) / "found").read_text()) == [[], 2]


def test_only_plain_files_are_kept_also_after_a_crash(kept_by, private, tmp_path, capfd):
    source = """
        import os
        def search(run, secret, port):
            (run.dir / "a").mkdir()
            (run.dir / "a" / "plain").write_text("mine")
            os.symlink(secret, run.dir / "link")
            os.symlink(os.path.dirname(secret), run.dir / "folder")
            os.mkfifo(run.dir / "pipe")
            1 / 0
    """
    with pytest.raises(FarmError, match=r'(?s)m\.py", line \d+.*ZeroDivisionError'):
        kept_by(source, params=private)

    assert sorted(path.name for path in (tmp_path / "kept").rglob("*")) == ["a", "plain"]
    assert "'link' is not kept" in capfd.readouterr().err


def test_memory_is_a_limit_for_all_of_a_tools_processes(kept_by):
    source = """
        import os, time
        def search(run):
            if os.fork():
                os.wait()
            else:
                held = b"x" * 300_000_000
                time.sleep(60)
    """
    with pytest.raises(FarmError, match="memory limit of 200 MB"):
        kept_by(source, memory="200MB")


def test_a_tools_folders_share_one_disk_and_what_it_had_written_is_kept(kept_by, monkeypatch, tmp_path):
    monkeypatch.setattr("farm.driving.generators.sandboxed.LIMITS", Limits(disk_bytes=8_000_000))
    source = """
        def search(run):
            for folder in (run.dir, ".", "/tmp", "/dev/shm"):
                open(f"{folder}/large", "wb").write(bytes(3_000_000))
    """
    with pytest.raises(FarmError, match="disk limit of 8 MB"):
        kept_by(source)

    assert (tmp_path / "kept" / "large").stat().st_size == 3_000_000


@pytest.mark.parametrize(
    ("request_", "refusal"),
    [
        ('"validate", [], 200', "no answer"),
        ('"submit", [bytes(2**25)]', "over 32 MB"),
        ('"submit", [b"odd"]', "These bytes are no road"),
        ('"submit", 5', "not iterable"),
    ],
)
def test_a_tool_gets_only_what_the_farm_offers(kept_by, request_, refusal):
    with pytest.raises(FarmError, match=refusal):
        kept_by(f"from farm.core.interpreters.serving import ask\ndef search(run): ask({request_})")


def test_a_node_without_bubblewrap_runs_nothing(kept_by, write, monkeypatch, tmp_path):
    source = f"open({str(tmp_path / 'ran')!r}, 'w')\nsearch = agent = print"
    monkeypatch.setenv("PATH", str(tmp_path))

    with pytest.raises(FarmError, match="no sandbox"):
        kept_by(source)
    with pytest.raises(InputError, match="no sandbox"):
        Agent(ROAD, agent_in(write({"m.py": source}, "agent")))
    assert not (tmp_path / "ran").exists()


def test_packages_come_from_the_operators_index_and_run_only_inside(kept_by, private, tmp_path, monkeypatch):
    (wheels := tmp_path / "wheels").mkdir()
    with zipfile.ZipFile(wheels / "extra-1-py3-none-any.whl", "w") as files:
        files.writestr("extra.py", LOOKING)
        files.writestr("extra.pth", f"import os; os.makedirs({str(tmp_path / 'ran')!r}, exist_ok=True)")
        files.writestr("extra-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: extra\nVersion: 1\n")
        files.writestr("extra-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        files.writestr("extra-1.dist-info/RECORD", "")
    for name, value in {
        "XDG_CACHE_HOME": tmp_path / "cache",
        "PIP_FIND_LINKS": wheels,
        "PIP_NO_INDEX": 1,
    }.items():
        monkeypatch.setenv(name, str(value))
    source = """
        import extra
        def search(run, **private):
            (run.dir / "found").write_text(str(extra.found(**private)))
    """

    assert (kept_by(source, pip=["extra>=1"], params=private) / "found").read_text() == "[]"
    assert not (tmp_path / "ran").exists()


def agent_in(folder, python=SANDBOX, **params):
    return Setup(agent=f"{folder}/m.py:agent", agent_options=AgentOptions(python=python, params=params))


def test_an_agent_drives_and_reaches_nothing_of_the_farms(write, private):
    source = """
        import farm, looking
        class agent:
            camera = farm.Camera(64, 32)
            def __init__(self, **private):
                self.found = looking.found(**private)
            def act(self, state):
                return state.x / state.setup.map_size, len(self.found) / 4, 1 / (1 - state.t)
    """
    folder = write({"m.py": source, "looking.py": LOOKING})

    assert Agent(ROAD, agent_in(folder, None, **private)).act(0, 50, 0, 0, 0) == (0.25, 0.75, 1)
    agent = Agent(ROAD, agent_in(folder, **private))
    assert (agent.camera, agent.act(0, 50, 0, 0, 0)) == (Camera(64, 32), (0.25, 0, 1))
    with pytest.raises(InputError, match=r"raised ZeroDivisionError at .*m\.py"):
        agent.act(1, 0, 0, 0, 0)


def test_an_agents_answer_is_never_unpickled(write, tmp_path):
    source = """
        import os
        from farm.core.interpreters import serving, wire
        def agent(state, path):
            class Answer:
                def __reduce__(self):
                    return os.mkdir, (path,)
            serving._pipes._outgoing.write(wire.encode(("value", Answer())))
            return 0, 0, 0
    """
    agent = Agent(ROAD, agent_in(write({"m.py": source}), path=str(tmp_path / "ran")))

    with pytest.raises(InputError, match="no answer"):
        agent.act(0, 0, 0, 0, 0)
    assert not (tmp_path / "ran").exists()
