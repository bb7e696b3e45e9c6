import os
import subprocess
import sys
import time

import psutil
import pytest

from farm.core.errors import FarmError, InputError

API = """
    import copy, farm

    def search(run: farm.Run, turn):
        assert (run.seed, run.remaining, run.setup.map_size, run.setup.budget.kind) == (1, 3, 200, "tests")
        road = farm.fit_into_map(farm.road_from_curvatures([0, turn], 30), map_size=run.setup.map_size)
        assert 59 < run.validate(road).road.length_m < 62 and not run.validate("no road")
        good, bad = copy.deepcopy(run).execute_many([road, road[:1]])
        assert (good.outcome, bad.outcome, bad.trace, run.remaining) == ("pass", "invalid", None, 1)
        assert len(good.trace) == len(good.trace.x) and abs(good.trace.t[-1] - good.duration_s) < 0.01
        assert run.dir.is_dir()
        try:
            farm.bezier_road([])
        except farm.InputError:
            try:
                run.execute_many([road, road])
            except Exception:
                pass
        raise AssertionError("The budget should have ended the run.")
"""


def is_gone(pid):
    deadline = time.monotonic() + 10
    while time.monotonic() < deadline:
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.02)
    return False


def test_function_has_the_generator_api(write, play, oldest_python):
    records = play(f"{write({'m.py': API})}/m.py:search", python=oldest_python, params={"turn": 0.005})

    assert [record.finding.outcome for record in records] == ["pass", "invalid", "pass"]


def test_function_draws_the_same_roads_as_in_the_farms_python(write, play):
    source = """
        import numpy
        def search(run):
            run.execute(numpy.array([(10, 10 + numpy.random.rand()), (60, 60 + run.rng.random())]))
    """
    generator = f"{write({'m.py': source})}/m.py:search"

    assert play(generator, python=sys.prefix)[0].road_points == play(generator)[0].road_points


def test_all_output_goes_to_standard_error(write, play, oldest_python, capsys):
    source = """
        import logging, os, sys
        def search(run):
            print("größer", end="")
            os.system("echo child")
            logging.info("logged")
            assert sys.stdin.read() == ""
            run.execute([(10, 10), (60, 60)])
    """
    assert len(play(f"{write({'m.py': source})}/m.py:search", python=oldest_python)) == 1

    out, err = capsys.readouterr()
    assert not out and all(word in err for word in ("größer", "child", "logged"))


@pytest.mark.parametrize(
    ("statement", "kind", "message"),
    [
        ("import absent_lib", FarmError, r"(?s)m\.py\", line 3.*No module named 'absent_lib'"),
        ("sys.exit(4)", FarmError, r"(?s)m\.py\", line 3.*SystemExit: 4"),
        ("os._exit(5)", FarmError, "exited with code 5"),
    ],
)
def test_ending_is_passed_on(write, play, oldest_python, statement, kind, message):
    folder = write({"m.py": f"import os, sys\ndef search(run):\n    {statement}"})

    with pytest.raises(kind, match=message):
        play(f"{folder}/m.py:search", python=oldest_python)


def test_missing_python_is_named(write, play):
    with pytest.raises(InputError, match="no 'absent/python' on this machine"):
        play(f"{write({'m.py': ''})}/m.py:search", python="absent/python")


def test_tools_children_end_with_the_run(write, play, oldest_python):
    source = """
        import subprocess, sys
        def search(run):
            child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
            open("pid", "w").write(str(child.pid))
    """
    folder = write({"m.py": source})

    play(f"{folder}/m.py:search", python=oldest_python)

    assert is_gone(int((folder / "pid").read_text()))


def test_tool_dies_with_its_task(write, oldest_python, tmp_path):
    source = "import os, time\ndef search(run):\n    print(os.getpid())\n    time.sleep(60)"
    command = [sys.executable, "-m", "farm", "check", f"{write({'m.py': source})}/m.py:search"]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        [*command, "--python", oldest_python], stderr=subprocess.PIPE, env=environment
    ) as task:
        pid = int(task.stderr.readline())
        task.kill()

    assert is_gone(pid)
