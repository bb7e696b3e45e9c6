"""How long a user waits: for a short run, a second one, the compiler, a tool's packages and an export."""

import json
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.own_cost.commands import farm_run, seconds_for

TWENTY_TESTS = {"tools": {"random": "random"}, "setups": {"plain": {"budget": "20 tests", "repetitions": 1}}}
_REPEATED_RUNS = """
import farm, json, sys, time
seconds = []
for number in range(4):
    began = time.perf_counter()
    farm.run(json.loads(sys.argv[1]), f"out-{number}", quiet=True)
    seconds.append(time.perf_counter() - began)
open("seconds", "w").write(json.dumps(seconds))
"""
_TOOL_WITH_PACKAGE = """
import inflection, pathlib
def search(run):
    pathlib.Path("ready").touch()
"""


def run_s(campaign: dict[str, Any] | str, **variables: str) -> float:
    """The whole of `farm run`, report included."""
    with tempfile.TemporaryDirectory() as name:
        return seconds_for(Path(name), *farm_run(Path(name), campaign), **variables)


def run_with_report_s(preset: str) -> tuple[float, float]:
    """The whole of `farm run`, and the part of it from the last run's end until the report is written."""
    with tempfile.TemporaryDirectory() as name:
        whole_s, out = seconds_for(Path(name), *farm_run(Path(name), preset)), Path(name, "out")
        ended = max(file.stat().st_mtime for file in out.glob("runs/*"))
        return whole_s, (out / "report.html").stat().st_mtime - ended


def later_run_s() -> float:
    """The median of three calls of `farm.run` that follow a first in one process."""
    with tempfile.TemporaryDirectory() as name:
        seconds_for(Path(name), "-c", _REPEATED_RUNS, json.dumps(TWENTY_TESTS))
        return median(json.loads(Path(name, "seconds").read_text())[1:])


def first_and_second_s(campaign: dict[str, Any] | str) -> tuple[float, float]:
    """A run with nothing in Numba's cache, and the next."""
    with tempfile.TemporaryDirectory() as cache:
        return run_s(campaign, NUMBA_CACHE_DIR=cache), run_s(campaign, NUMBA_CACHE_DIR=cache)


def tool_ready_s() -> float:
    """From the command until a tool with `pip:` is called, the second time that its package is asked for."""
    for _ in range(2):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "tool.py").write_text(_TOOL_WITH_PACKAGE)
            tools = {"own": {"generator": "tool.py:search", "pip": ["inflection==0.5.1"]}}
            seconds_for(folder, *farm_run(folder, TWENTY_TESTS | {"tools": tools}))
            seconds = (folder / "ready").stat().st_mtime - (folder / "campaign.yaml").stat().st_mtime
    return seconds


def export_s(tests: int) -> float:
    """`farm export` of a folder with that many tests."""
    campaign = {
        "tools": {"random": "random"},
        "setups": {"plain": {"budget": f"{tests // 10} tests", "repetitions": 10}},
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        seconds_for(folder, *farm_run(folder, campaign))
        return seconds_for(folder, "-m", "farm", "export", "out", "--out", "export")
