import json

import pytest

from farm.driving.campaign.tool import Tool
from farm.driving.generators.dry_run.checks import Checker
from farm.driving.scenario.setup import Setup
from tests.support.farms import farm_here

pytestmark = pytest.mark.thorough

SOURCE = """
    import os, random, time, numpy

    def good(run, length=50):
        print("noise"), os.system("echo noise")
        while True:
            run.execute_many([[(10, 10), (10 + length, 20 + run.rng.random())], []])

    def unseeded(run):
        run.execute([(10, 10), (60, 60)])
        run.execute([(10, 10), (60, 60 + numpy.random.default_rng().random())])

    def fixed(run):
        run.execute([(10, 10), (60, 60 + random.Random(0).random())])

    def crashes(run):
        secret = 42
        run.execute([(10, 10), (60, 60)])
        1 / 0

    def hangs(run):
        while True:
            try:
                time.sleep(100)
            except BaseException:
                pass
"""


@pytest.fixture
def file(write):
    return write({"m.py": SOURCE}) / "m.py"


def check(file, name):
    return Checker(Tool(generator=f"{file}:{name}"), Setup(budget="4 tests")).run(seed=1)


def test_json_is_alone_on_standard_output(file, farm_cli):
    done = farm_cli("check", f"{file}:good", "--json", "--budget", "4 tests", "--param", "length=30")

    line = json.loads(done.stdout)
    assert (done.returncode, line["status"], line["tests"], line["invalid_share"]) == (0, "done", 4, 0.5)
    assert line["invalid_reasons"] == {"Not enough road points.": 2}
    assert line["reproducible"] and line["depends_on_seed"]


def test_unseeded_generator_is_found_out(file):
    found = check(file, "unseeded")

    assert (found.status, found.reproducible, found.first_difference) == ("done", False, 2)


def test_generator_that_ignores_its_seed_is_found_out(file):
    found = check(file, "fixed")

    assert (found.reproducible, found.depends_on_seed) == (True, False)


def test_crash_opens_the_debugger_and_shows_the_authors_frames_only(file, farm_cli):
    done = farm_cli("check", f"{file}:crashes", "--pdb", input="p secret + 1\ncontinue\n")

    assert done.returncode == 1 and "(Pdb) 43" in done.stderr
    assert "crashed, 1 test " in done.stdout and "ZeroDivisionError" in done.stdout
    assert done.stdout.count("File ") == 1


def test_tool_cannot_write_into_its_source_folder(write, farm_cli):
    source = """
        import pathlib, helper
        def search(run):
            pathlib.Path("here").touch(), pathlib.Path(__file__).with_name("beside").touch()
            1 / 0
    """
    folder = write({"m.py": source, "helper.py": ""}, "tool")

    done = farm_cli("check", f"{folder}/m.py:search")

    assert sorted(path.name for path in folder.iterdir()) == ["helper.py", "m.py"]
    assert f'File "{folder}/m.py"' in done.stdout


def test_hang_is_ended_and_located(file, farm_cli):
    done = farm_cli("check", f"{file}:hangs", "--timeout", "1s")

    assert done.returncode == 1 and "timeout" in done.stdout and "time.sleep(100)" in done.stdout


def test_bad_input_exits_with_2(file, farm_cli):
    done = farm_cli("check", f"{file}:good", "--param", "lenght=3")

    assert done.returncode == 2 and "Did you mean 'length'" in done.stderr and "Traceback" not in done.stderr


def test_campaign_reports_every_tool_from_its_own_environment(ray_cluster, write, oldest_python, capfd):
    campaign = f"""
        simulator: beamng
        tools:
          built-in: random
          own-python: {{generator: old.py:Gen, python: {json.dumps(oldest_python)}}}
          lacking: lacking.py:search
          misspelt: m.py:god
          misplaced: sobol
        setups:
          long: {{budget: 5h, repetitions: 30, simulator: beamng, agent: idm, noise_m: 0.1}}
    """
    old = """
        from code_pipeline.tests_generation import RoadTestFactory
        class Gen:
            def __init__(self, executor, map_size): self.executor = executor
            def start(self):
                while True: self.executor.execute_test(RoadTestFactory.create_road_test([(9, 9), (60, 60)]))
    """
    lacking = "import absent_lib\ndef search(run): ..."
    folder = write({"c.yaml": campaign, "m.py": SOURCE, "old.py": old, "lacking.py": lacking})

    farm_here("check", folder / "c.yaml", "--json", "--budget", "3 tests", status=1)

    tools = {line["tool"]: line for line in map(json.loads, capfd.readouterr().out.splitlines())}
    assert [(line["status"], line["tests"]) for line in tools.values()] == [("done", 3)] * 2 + [
        ("crashed", 0)
    ] * 3
    assert "absent_lib" in tools["lacking"]["error"] and "'good'" in tools["misspelt"]["error"]
