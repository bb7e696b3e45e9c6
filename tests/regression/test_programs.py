"""Tools whose server the farm starts, in a sandbox or outside."""

import socket

import pytest

from farm.core.errors import InputError
from farm.engine.campaign.runs import RunKey
from farm.engine.planning.loading import load_any_campaign
from farm.engine.track import StageInput, find_track
from tests.regression.program import program as source_of
from tests.regression.roads import random_cases, write_cases

LOOK = """
import os, socket
print("sees", os.path.exists({source!r}), socket.socket().connect_ex(("127.0.0.1", {port})) == 0)
open("left-behind", "w")
"""


def trial(folder, source, sandboxed, timeout=60):
    (folder / "tool").mkdir()
    (folder / "tool" / "mine.py").write_text(source)
    values = {"track": "regression", "source": str(write_cases(folder / "tests.jsonl", random_cases(40)))}
    tools = {"mine": {"program": str(folder / "tool" / "mine.py")}}
    campaign = load_any_campaign(values | {"tools": tools, "setups": {"s": {"timeout": timeout}}})
    track, printed = find_track("regression"), []
    track.check(campaign)
    shared = track.prepare(campaign, lambda *_: None)
    given = StageInput(
        RunKey("mine", "s", 1), 0, shared, [], folder / "scratch", sandboxed, "", printed.append
    )
    return {row["track"]: row for row in track.run_stage("trial", campaign, given)["calls"]}, "".join(printed)


@pytest.mark.parametrize("sandboxed", [False, True])
def test_a_program_is_called_and_in_a_sandbox_sees_neither_labels_nor_ports(tmp_path, program, sandboxed):
    if sandboxed:
        program("bwrap")
    with socket.create_server(("127.0.0.1", 0)) as own:
        look = LOOK.format(source=str(tmp_path / "tests.jsonl"), port=own.getsockname()[1])
        calls, printed = trial(tmp_path, source_of(first=look), sandboxed)

    assert calls["prioritize"]["auc"] > 0.9 and calls["select"]["status"] == "unsupported"
    assert f"sees {not sandboxed} {not sandboxed}\n" in printed
    assert not (tmp_path / "tool" / "left-behind").exists()


@pytest.mark.parametrize(
    ("source", "timeout", "status", "cause"),
    [
        ("\n{}['x']", 60, "crashed", "exited with code 1. KeyError: 'x' (mine.py, line 2)"),
        ("import time; time.sleep(99)", 1, "timeout", "No server on the port of -p within 1 s."),
    ],
)
def test_a_program_that_never_serves_fails_its_calls(tmp_path, program, source, timeout, status, cause):
    program("bwrap")
    calls, _ = trial(tmp_path, source, True, timeout)

    assert [(call["status"], cause in call["error"]) for call in calls.values()] == [(status, True)] * 2


def test_a_mistyped_program_names_its_key():
    with pytest.raises(InputError, match=r"tools\.mine.*Unknown key 'progam'"):
        load_any_campaign({"track": "regression", "source": "a", "tools": {"mine": {"progam": "a.py"}}})
