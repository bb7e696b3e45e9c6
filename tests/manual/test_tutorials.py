"""Follows each tutorial word for word, in a shell, and checks what it ends with."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import farm
from farm.core.processes.tree import ProcessTree
from tests.support.manual import DOCS

pytestmark = pytest.mark.starts_ray


def script_of(page):
    """Its shell blocks, and before them each file that it says to save."""
    steps = ["set -e"]
    for prose, language, code in re.findall(
        r"(.*?)```(\w+)\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL
    ):
        if language == "sh":
            steps.append(code)
        elif saved := re.search(r"Save\s[\w\s]+\sas\s`(.+?)`", prose):
            steps.append(f"cat > {saved[1]} <<'END'\n{code}END")
    return "\n".join(steps)


@pytest.fixture
def follow(tmp_path, monkeypatch, program):
    monkeypatch.chdir(tmp_path)
    own = {name: str(tmp_path / "home") for name in ("XDG_STATE_HOME", "XDG_DATA_HOME")}
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def run(page):
        with Path("output").open("w") as output:
            variables = os.environ | own | {"PATH": path}
            shell = ProcessTree(
                [program("bash"), "-c", script_of(page)],
                env=variables,
                stdout=output,
                stderr=subprocess.STDOUT,
            )
            shell.wait(500)
            status = shell.returncode
            shell.close()
        assert status == 0, Path("output").read_text()[-3000:]
        return Path("output").read_text()

    return run


def test_a_generator_author_ends_with_a_ranking(follow):
    follow("writing-a-generator.md")

    assert set(farm.Results("first").summary.tool) == {"bends", "frenetic"}
    assert "Leaderboard" in Path("first/report.html").read_text()


def test_a_papers_author_ends_with_a_table_a_figure_and_a_folder_that_reproduces(follow):
    assert "600 of 600 tests are the same" in follow("publishing.md")

    assert farm.Results("study").tests.query("tool == 'climb'").fitness.notna().all()
    assert "climb" in Path("leaderboard.tex").read_text() and Path("coverage.pdf").stat().st_size


def test_an_agents_developer_ends_with_a_collision_a_map_and_a_probability(follow):
    assert "The probability of a failure is" in follow("first-agent.md")

    searched = farm.Results("searched")
    assert searched.tests.avoidable.any() and searched.safety().sentences[0].startswith("No failure with")
    assert "gap_m above" in searched.safety().sentences[0]
    assert farm.Results("estimated").estimates.low[0] > 0


def test_a_tuned_agent_fails_less_in_a_new_search(follow):
    assert "now ends as pass" in follow("tuning.md")

    assert len(farm.Results("after").obes) < len(farm.Results("before").obes) / 2


def test_an_organizer_ends_with_a_finals_report(follow, program):
    program("bwrap")
    follow("organizing.md")

    final = next(Path("cup").glob("final/**/report.html")).parent
    assert set(pd.read_parquet(final / "runs").query("status == 'done'").tool) == {
        "author",
        "random (baseline)",
    }


def test_an_operator_ends_with_a_campaign_that_survived(follow):
    output = follow("operating.md")

    assert "paused" in output and "replays its" in output
    assert farm.Results("watched").runs.status.tolist() == ["done"]
    assert json.loads(Path("monitoring/grafana/dashboards/sdc-farm.json").read_text())["panels"]
