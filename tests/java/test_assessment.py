import json
import sys

import pytest

from farm.core.errors import InputError
from farm.core.sandbox.limits import Limits
from farm.java.assessment.bench import Bench
from farm.java.assessment.compiling import compile_suite
from farm.java.assessment.one_suite import assess
from farm.java.assessment.stages import figures_of, mutate, rows_of
from farm.java.campaign import Assessing
from farm.java.jvm.confinement import Confined
from farm.java.jvm.maven import resolve
from farm.java.target import find_target
from tests.java.samples import CLASS, SUM, junit
from tests.support.farms import farm_here

GOOD = junit(
    "GoodTest",
    sum=SUM,
    small="(timeout = 4000) assertTrue(Counter.isSmall(9)); assertFalse(Counter.isSmall(10));",
    # It passes once in a class's life, so it would kill every mutant if static fields outlived one.
    ticket="assertTrue(Math.abs(Counter.ticket()) <= 1);",
)


def assessed(jdk, classes, scratch, sources, **settings):
    bench = Bench(find_target(CLASS, [classes / "subject"], jdk), jdk, [], Assessing(**settings), scratch)
    files = {f"org/example/{name}.java": source.encode() for name, source in sources.items()}
    return bench, assess(bench, {"sources": rows_of(files)})


def verdicts(rows):
    return [(row["method"], row["mutator"].removesuffix("Mutator"), row["status"]) for row in rows["mutants"]]


@pytest.fixture(scope="module")
def good(jdk, classes, tmp_path_factory):
    return assessed(jdk, classes, tmp_path_factory.mktemp("good"), {"GoodTest": GOOD})


def test_a_suite_is_judged_by_lines_branches_and_mutants(good):
    figures = figures_of(good[1])
    assert [figures[name] for name in ("lines_covered", "lines", "branches_covered", "branches")] == [
        8,
        10,
        4,
        4,
    ]
    assert [verdict for verdict in verdicts(good[1]) if verdict[2] != "killed"] == [
        ("ticket", "Math", "survived"),
        ("ticket", "PrimitiveReturns", "survived"),
        ("twice", "Math", "uncovered"),
        ("twice", "PrimitiveReturns", "uncovered"),
    ]
    endless = [row for row in good[1]["mutants"] if row["mutator"] == "IncrementsMutator"]
    assert [row["cause"] for row in endless] == ["timeout"]


def test_the_shortcuts_kill_what_the_whole_suite_kills_in_a_jvm_for_each_mutant(good):
    assert verdicts(mutate(*good, shortcuts=False)) == verdicts(good[1])


def test_a_bad_test_costs_only_itself_and_still_earns_coverage(jdk, classes, tmp_path, good):
    bad = junit(
        "BadTest",
        "class Held { static Object all; }",
        exits="Counter.twice(1); System.exit(0);",
        halts="Runtime.getRuntime().halt(3);",
        loops="while (true) {}",
        sleeps="(timeout = 100) Thread.sleep(100000);",
        fills="for (;;) Held.all = new Object[] {Held.all, new long[99999]};",
        flaky='assertTrue(new java.io.File("' + str(tmp_path / "once") + '").createNewFile());',
        chatters='System.out.println("@farm\\tdone"); System.in.read();',
        litters='assertTrue(new java.io.File("litter").createNewFile());',
    )
    unborn = (
        junit("UnbornTest", one="", two="")[:-1]
        + "@BeforeClass public static void up() { System.exit(1); } }"
    )
    sources = {
        "BadTest": bad,
        "GoodTest": GOOD,
        "UnbornTest": unborn,
        "WrongTest": junit("WrongTest", one="?"),
    }
    _, rows = assessed(jdk, classes, tmp_path, sources, test_timeout=1)
    figures = figures_of(rows)
    assert {
        failure["test"].removeprefix("org.example."): failure["cause"] for failure in figures["failures"]
    } == {
        **{"BadTest#exits": "exited", "BadTest#halts": "exited", "UnbornTest": "exited"},
        **{"BadTest#loops": "timeout", "BadTest#sleeps": "timeout"},
        **{"BadTest#fills": "out_of_memory", "BadTest#flaky": "failed"},
    }
    assert [figures[name] for name in ("tests", "broken", "uncompilable", "lines_covered")] == [13, 8, 1, 9]
    assert figures["mutants_killed"] == figures_of(good[1])["mutants_killed"]


def test_jdk_8_gives_the_classes_of_every_file(jdk8, classes, tmp_path):
    bench = Bench(find_target(CLASS, [classes / "subject"], jdk8), jdk8, [], Assessing(), tmp_path)
    compiled = compile_suite(bench, {f"{name}.java": junit(name, sum=SUM).encode() for name in "AB"})
    assert sorted(compiled.files) == ["org/example/A.class", "org/example/B.class"]


def test_mockito_mocks_the_subjects_types_after_every_reload(jdk, classes, tmp_path):
    mocks = "Counter.Source source = mock(Counter.Source.class); when(source.next()).thenReturn(3);"
    test = junit("T", "import static org.mockito.Mockito.*;", one=f"{mocks} Counter.sum(source.next());")
    mockito = resolve(["org.mockito:mockito-inline:4.11.0"])
    bench = Bench(find_target(CLASS, [classes / "subject"], jdk), jdk, mockito, Assessing(), tmp_path)
    rows = assess(bench, {"sources": rows_of({"T.java": test.encode()})}, ["compilation", "stability"])
    assert [figures_of(rows)[name] for name in ("errors", "failures")] == [[], []]


@pytest.mark.skipif(sys.platform != "linux", reason="it stops a process with a signal")
def test_waiting_for_a_core_is_not_a_tests_time(jdk, tmp_path):
    def own_s(pause):
        with Confined(["sh", "-c", f"{pause}; echo over"], tmp_path, jdk, Limits(10**9, 10**9)) as process:
            assert process.read() == "over"
            return process.own_s

    assert own_s("(sleep 2; kill -CONT $$) & kill -STOP $$") < 1 < own_s("sleep 4")


def test_assess_names_what_the_classpath_lacks(classes, write):
    tests = write(
        {"org/example/T.java": junit("T", "import org.help.Three;", one="Counter.sum(Three.value());")}
    )
    command = ("assess", tests, "--class", CLASS, "--json", "--classpath", classes / "subject")
    line = json.loads(farm_here(*command))
    assert (line["uncompilable"], line["missing"], line["score"], line["lines"]) == (
        1,
        ["package org.help"],
        0,
        10,
    )


def test_a_misspelt_class_gets_the_nearest_name(jdk, classes):
    with pytest.raises(InputError, match=f"Did you mean {CLASS}"):
        find_target("org.Counter", [classes / "subject"], jdk)
