"""Runs the commands of the tutorial, from two agents to a shrunk road's playback."""

import json
import shlex
from pathlib import Path

import yaml

from tests.support.farms import farm_here, stored_tests
from tests.support.manual import blocks

PAGE = "compare-agents.md"


def test_tutorial_leads_to_a_red_gate_and_a_shrunk_road(ray_cluster, write, monkeypatch):

    monkeypatch.chdir(write({"agents/keeper.py": blocks(PAGE, "python")[0]}))
    commands = [shlex.split(block.replace("\\\n", "")) for block in blocks(PAGE, "sh")]

    printed = {words[1]: farm_here(*words[1:], status=3 * (words[1] == "compare")) for words in commands}

    assert printed["compare"].startswith("old is safer than new")
    assert "<failure" in Path("junit.xml").read_text()
    shrunk = json.loads(Path("shrunk/minimized.jsonl").read_text())
    assert shrunk["length_m"] < shrunk["original_length_m"] / 2 and shrunk["drives"] <= 60
    assert [test["outcome"] for test in stored_tests("shrunk")] == ["fail"]
    assert 'type="range"' in Path("shrunk.html").read_text()


def test_workflow_to_copy_runs_the_tutorials_gate():
    steps = yaml.safe_load(blocks(PAGE, "yaml")[0])["jobs"]["compare"]["steps"]
    (gate,) = (step["run"] for step in steps if step.get("run", "").startswith("farm compare"))

    flags = [
        {word for word in text.split() if word.startswith("--")} for text in (gate, blocks(PAGE, "sh")[1])
    ]
    assert flags[0] == flags[1]
