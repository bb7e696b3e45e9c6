import json
import sys

import psutil
import pytest

from farm.engine.planning.loading import load_any_campaign
from farm.java import runs
from farm.java.assessment.stages import files_in
from farm.java.campaign import JavaSetup, JavaTool
from farm.java.generation import built_in
from farm.java.generation.stage import classpath_for_tests, generate
from farm.java.generation.task import Task
from farm.java.rehearsal import rehearse
from farm.java.results.folder import STAGE_NAMES
from farm.java.target import find_target
from tests.java.samples import CLASS, junit, runtool, writing
from tests.support.farms import farm_here

WRITE = writing("T", "partial")
HOG = f"{sys.executable} -c \"import time; hog = b'x' * 200_000_000; time.sleep(600)\""


@pytest.fixture
def generated(jdk, classes, tmp_path):
    def run(code, prepare="", **setup):
        tool = JavaTool(runtool=str(runtool(tmp_path / "tool", code, prepare)))
        target = find_target(CLASS, [classes / "subject"], jdk)
        return tool, generate(
            tool, Task(target, None, JavaSetup(**{"budget": 60} | setup), jdk, 1, tmp_path / "run")
        )

    return run


def test_a_runtool_works_in_a_private_copy_and_its_classpath_outlasts_that(generated, jdk, tmp_path):
    (tmp_path / "tool").mkdir()
    (tmp_path / "tool" / "own.jar").write_text("shipped")
    prepare = 'echo made > temp/data/new.jar; printf "CLASSPATH\\n2\\n$PWD/own.jar\\ntemp/data/new.jar\\n"'
    tool, rows = generated(
        'echo $word $m $budget $class $(ls "$bin") > temp/testcases/told; touch mess', prepare
    )
    assert files_in(rows, "sources") == {"told": f"BENCHMARK 1 60 {CLASS} org\n".encode()}
    assert sorted(path.name for path in (tmp_path / "tool").iterdir()) == ["own.jar", "runtool"]
    jars = classpath_for_tests(tool, rows, jdk, tmp_path / "later")
    assert [(jar.read_text(), jar.is_relative_to(tmp_path / "run")) for jar in jars] == [
        ("shipped", False),
        ("made\n", False),
    ]


@pytest.mark.parametrize(
    ("code", "setup", "status"),
    [
        ("exit 4", {}, "exited"),
        ("echo Working...", {}, "protocol"),
        (HOG, {"memory": "100MB"}, "out_of_memory"),
        ("head -c 3000000 /dev/zero > $TMPDIR/big; sleep 600", {"disk": "2MB"}, "out_of_disk"),
    ],
)
def test_however_a_tool_ends_its_tests_are_kept(generated, code, setup, status):
    _, rows = generated(f"{WRITE}; {code}", **setup)
    assert (rows["generation"][0]["status"], len(rows["sources"])) == (status, 1)


def test_a_tool_that_writes_no_tests_is_quoted_from_its_own_log_files(generated, tmp_path):
    (tmp_path / "elsewhere").write_text("not the tool's")
    _, rows = generated(f"echo no solver > temp/err.log; ln -s {tmp_path}/elsewhere temp/link.log")
    assert rows["generation"][0]["log"].strip() == "err.log: no solver"


def test_a_tool_that_hangs_is_ended_with_its_children_at_twice_its_budget(generated):
    _, rows = generated("wait", "setsid sleep 600 & echo $! >&2", budget=1)
    [row] = rows["generation"]
    assert (row["status"], row["generation_s"] >= 2) == ("timeout", True)
    assert not psutil.pid_exists(int(row["log"]))


@pytest.mark.parametrize("named", ["/no/java-8/", "/usr"])
def test_a_tool_that_names_the_competitions_jdk_gets_the_runs(generated, jdk, named):
    _, rows = generated('printf %s "$JAVA_HOME" > temp/testcases/told', f"JAVA_HOME={named}")
    assert files_in(rows, "sources") == {"told": bytes(jdk.home)}
    assert f"JAVA_HOME to {named.rstrip('/')}, which is no JDK" in rows["generation"][0]["log"]


def test_evosuite_is_started_again_when_its_client_is_locked_out(jdk, classes, tmp_path, monkeypatch):
    locked_out = "echo ERROR ClientNodeImpl - Error when connecting to master via RMI"
    script = f"if mkdir tried; then {locked_out}; else {WRITE}; fi"
    monkeypatch.setattr(built_in, "_evosuite", lambda *_: ["sh", "-c", script])
    task = Task(find_target(CLASS, [classes / "subject"], jdk), None, JavaSetup(), jdk, 1, tmp_path)

    assert len(generate(JavaTool(builtin="evosuite"), task)["sources"]) == 1


def campaign_of(classes, budget, **tools):
    subjects = {"ours": {"classpath": [str(classes / "subject")], "classes": [CLASS]}}
    return {"track": "java", "tools": tools, "subjects": subjects, "setups": {"short": {"budget": budget}}}


def test_check_shows_the_compilers_words(classes, tmp_path):
    tool = runtool(tmp_path / "tool", writing("T", junit("T", "import org.mockito.Mockito;", one="")))
    (tmp_path / "c.yaml").write_text(json.dumps(campaign_of(classes, "60s", mine={"runtool": str(tool)})))
    said = farm_here("check", tmp_path / "c.yaml", status=1)
    assert "T.java:1: error: package org.mockito does not exist" in said


def test_random_writes_tests_that_compile_pass_and_cover(classes):
    [run] = rehearse(load_any_campaign(campaign_of(classes, "6s", random="random")))
    assert (run["status"], run["uncompilable"], run["branches_covered"]) == ("done", 0, 4)
    # Its assertions about a static counter differ from run to run, so it must have dropped them.
    assert run["broken"] == 0


def test_evosuites_tests_cover_and_kill_in_the_shared_jvm(classes, jdk8, tmp_path):
    # It ends as soon as all is covered, so the budget is only a deadline.
    tool = {"builtin": "evosuite", "args": ["-Dcriterion=BRANCH"]}
    campaign, rows = load_any_campaign(campaign_of(classes, "200s", evosuite=tool)), {}
    for stage in STAGE_NAMES:
        rows |= runs.run_stage(stage, campaign, runs.pin(campaign), campaign.runs()[0], rows, tmp_path)

    assert rows["coverage"][0]["branches_covered"] == 4, rows["generation"]
    # The agent's rewritten classes are remembered, and one mutant must not get another's.
    verdicts = {(row["method"], row["status"]) for row in rows["mutants"]}
    assert ("isSmall", "killed") in verdicts and ("sum", "killed") in verdicts
    assert rows["stability"][0]["broken"] == 0
