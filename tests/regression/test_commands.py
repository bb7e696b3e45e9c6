import json
import subprocess
import sys
from contextlib import closing

import pytest
from typer.testing import CliRunner

from farm.cli.main import app
from farm.core.errors import FarmError, InputError
from farm.regression.suites import rank_suite
from farm.regression.tools.farm_tool import FarmTool
from farm.regression.wire.client import RemoteTool
from tests.regression.roads import random_cases, write_cases


def farm(*words):
    return CliRunner().invoke(app, [str(word) for word in words], catch_exceptions=False)


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture
def labelled(tmp_path):
    return write_cases(tmp_path / "labelled.jsonl", random_cases(40))


def test_prioritize_prints_every_id_once_and_ignores_the_suites_own_outcomes(tmp_path, labelled):
    cases = random_cases(12, seed=1)
    suite = write_cases(tmp_path / "suite.jsonl", cases)
    flipped = write_cases(
        tmp_path / "flipped.jsonl", [case._replace(failed=not case.failed) for case in cases]
    )
    with suite.open("a") as file:
        file.write('{"id": "broken", "road_points": "none"}\n')

    result = farm("prioritize", suite, "--train", labelled, "--json")

    assert "40 labels" in result.stderr
    assert lines(result)[:-1] == lines(farm("prioritize", flipped, "--train", labelled, "--json"))
    assert sorted(line["id"] for line in lines(result)) == [*sorted(case.id for case in cases), "broken"]


def test_select_keeps_to_a_count_or_a_time(labelled):
    order = lines(farm("prioritize", labelled, "--json"))
    timed = lines(farm("select", labelled, "--time", "5m", "--json"))

    assert lines(farm("select", labelled, "--count", 3, "--json")) == order[:3]
    assert 250 < sum(line["expected_duration_s"] for line in timed) <= 300.1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["select", "--time", "soon"], "--time: 'soon' is not a duration"),
        (["prioritize", "--train", "absent.json"], "absent.json"),
        (["prioritize", "--where", "group=run1"], "--train"),
        (["evaluate", "--tool", "detuor"], "Did you mean 'detour'"),
        (["evaluate", "--tool", "localhost:99999"], "HOST:PORT"),
        (["evaluate", "--tool", "random", "--tool", "Random"], "given twice"),
        (["evaluate", "--where", "grup=run1"], "Did you mean 'group'"),
        (["evaluate", "--where", "group=none"], "no test has that value"),
        (["evaluate", "--train-share", 1], "below 1"),
        (["evaluate", "--timeout", 0], "more than 0"),
    ],
)
def test_bad_input_is_named(labelled, words, message):
    with pytest.raises(InputError, match=message):
        farm(*words, labelled)


def test_evaluate_overwrites_nothing_and_needs_both_outcomes(tmp_path, labelled):
    with pytest.raises(InputError, match="not an empty folder"):
        farm("evaluate", labelled, "--out", tmp_path)
    with pytest.raises(InputError, match="0 tests failed and 3 passed"):
        farm("evaluate", write_cases(tmp_path / "safe.jsonl", random_cases(3, fails=lambda _: False)))


def test_a_missing_dependency_gives_the_install_command(labelled, monkeypatch):
    monkeypatch.setitem(sys.modules, "grpc", None)

    with pytest.raises(FarmError, match=r'grpcio. Run: pip install "sdc-farm\[regression\]"'):
        farm("tool", "serve")


def test_the_served_tool_is_the_one_of_the_command_line():
    cases, tool = random_cases(30), FarmTool()
    cases = [
        case._replace(points=case.points.astype("float32").astype(float), duration_s=None) for case in cases
    ]
    tool.initialize(cases[:20])
    command = [sys.executable, "-m", "farm", "tool", "serve", "-p", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            with closing(RemoteTool(server.stderr.readline().split()[-1], 120)) as remote:
                remote.initialize(cases[:20])

                assert remote.prioritize(cases[20:]) == tool.prioritize(cases[20:])
                assert remote.select(cases[20:]) == tool.select(cases[20:])
        finally:
            server.terminate()
    assert server.returncode == 0 or sys.platform == "win32"


def test_without_labels_a_suite_is_ranked_under_the_conditions_that_it_records(tmp_path):
    (tmp_path / "suite.jsonl").write_text('{"road_points": [[20, 20], [90, 40]], "speed_limit_kmh": 43}')
    told = []

    rank_suite([str(tmp_path / "suite.jsonl")], None, None, 30, False, None, told.append)

    assert "43 km/h" in told[0]
