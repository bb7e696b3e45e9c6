"""Suites and subjects as people write them, and not only as the competition's tools do."""

import subprocess
import zipfile

import pytest

from farm.java.assessment import mutation
from farm.java.assessment.one_suite import assess_tests, remarks
from farm.java.assessment.runner import SuiteRunner
from farm.java.campaign import Assessing
from farm.java.jvm import toolkit
from farm.java.jvm.jdk import Jdk
from farm.java.suite import by_package
from farm.java.target import find_target
from tests.java.samples import CLASS, SUM, junit

JUPITER = """package org.example;
import org.junit.jupiter.api.*;
import org.junit.jupiter.params.*;
import org.junit.jupiter.params.provider.*;
import static org.junit.jupiter.api.Assertions.*;
abstract class Base { @Test void inherited() { assertEquals(4, Counter.twice(2)); } }
class FiveTest extends Base {
    // @Test
    @ParameterizedTest @ValueSource(ints = {1, 9, 10, 11})
    void small(int n) { assertTrue(Counter.isSmall(n)); }
    @Test @Disabled void ignored() { fail(); }
    @Test void assumes() { Assumptions.assumeTrue(false); }
    @Test @Timeout(1) void exits() { System.exit(0); }
    @TestFactory DynamicTest[] made() {
        return new DynamicTest[] {DynamicTest.dynamicTest("a", () -> {}),
            DynamicTest.dynamicTest("b", () -> {})};
    }
    @Nested class Inner { @Test void sum() { assertEquals(6, Counter.sum(3)); } }
    @Nested @TestInstance(TestInstance.Lifecycle.PER_CLASS) class Unborn {
        @BeforeAll void up() { fail(); }
        @Test void one() {}
    }
}
"""
THREE = """package org.example;
public class ThreeTest extends junit.framework.TestCase {
    public void testTicket() { assertTrue(Counter.ticket() > 0); }
    public void testWrong() { fail(); }
    public void helper() {}
}
"""
PARAMETERS = """package org.example;
import org.junit.*;
import org.junit.runners.*;
@org.junit.runner.RunWith(Parameterized.class)
public class FourTest {
    @Parameterized.Parameter public Object value;
    @Parameterized.Parameters(name = "{0}") public static Object[] all() { return %s; }
    @Test public void one() throws Exception { %s }
}
"""
LIST = """package org.example;
@org.junit.runner.RunWith(org.junit.runners.Suite.class)
@org.junit.runners.Suite.SuiteClasses({FourTest.class, ThreeTest.class})
public class AllTests {}
"""


def figures(tests, classpath, name=CLASS):
    return assess_tests(tests, name, Assessing(classpath=[str(classpath)]), None)


def compiled(jdk, folder, name, source):
    folder.mkdir()
    (folder / f"{name}.java").write_text(source)
    options = ["-J-XX:TieredStopAtLevel=1", "-nowarn", "-source", "8", "-target", "8"]
    subprocess.run([jdk.home / "bin" / "javac", *options, folder / f"{name}.java"], check=True)
    return folder


def test_junit_3_4_and_5_are_run_and_counted_as_the_runner_finds_them(classes, write):
    four = PARAMETERS % ("new Object[] {new Object(), 2}", "Assert.assertFalse(Counter.isSmall(10));")
    ignored = junit("IgnoredTest", one="fail();").replace("public class", "@Ignore public class")
    sources = {
        "FiveTest": JUPITER,
        "ThreeTest": THREE,
        "FourTest": four,
        "AllTests": LIST,
        "IgnoredTest": ignored,
        "Fixture": "package org.example; public class Fixture extends junit.framework.TestCase {}",
        "module-info": "open module example.tests { requires org.junit.jupiter.api; }",
    }
    found = figures(write({f"{name}.java": text for name, text in sources.items()}), classes / "subject")
    assert sorted(failure["test"].removeprefix("org.example.") for failure in found["failures"]) == [
        "FiveTest#exits",
        "FiveTest#small(int)",
        "FiveTest$Unborn#one",
        "ThreeTest#testWrong",
    ]
    assert (found["tests"], found["broken"], found["missed_lines"]) == (12 + 2 + 2 + 1, 5, [2])
    assert [(mutant["line"], mutant["status"]) for mutant in found["survivors"]] == [(17, "uncovered")]


@pytest.mark.parametrize("start", ["src/test", "src/test/java/org/example/FourTest.java"])
def test_helpers_and_data_files_are_found_wherever_the_suite_begins(classes, write, start):
    reads = "Checks.sum(new java.util.Scanner((java.io.File) value).nextInt());"
    resource = 'Assert.assertNotNull(getClass().getResource("/sums/3"));'
    spoils = 'new java.io.File(getClass().getResource("/sums/3").toURI()).delete();'
    project = write(
        {
            "src/test/java/org/example/FourTest.java": PARAMETERS
            % ('new java.io.File("src/test/resources/sums").listFiles()', reads + resource + spoils),
            "src/test/java/org/example/Checks.java": "package org.example; class Checks { "
            "static void sum(int n) { org.junit.Assert.assertEquals(n, Counter.sum(3)); } }",
            "src/test/resources/sums/3": "6",
        }
    )
    found = figures(project / start, classes / "subject")
    assert [found[name] for name in ("errors", "failures", "tests", "mutants_killed")] == [[], [], 1, 5]
    assert (project / "src/test/resources/sums/3").exists()


def test_files_are_placed_by_their_package():
    files = {
        "x/a/T.java": b"/* package b; */ package a;",
        "x/a/data": b"",
        "x/top": b"",
        "U.java": b"package c.d;",
    }
    assert {"a/T.java", "a/data", "top", "c/d/U.java"} <= by_package(files).keys()


def test_a_suite_in_which_no_test_ran_says_so(classes, write):
    found = figures(
        write({"FourTest.java": PARAMETERS % ("new Object[0]", "Counter.sum(3);")}), classes / "subject"
    )
    assert (found["tests"], found["score"]) == (0, 0)
    assert remarks(found)[0].startswith("No test ran")


def test_a_test_that_needs_an_earlier_one_kills_nothing_by_running_alone(classes, write):
    ordered = "static boolean ready; @Test public void a() { ready = true; } }"
    test = junit("T", b="assertTrue(ready); Counter.twice(1);", c=f"assertTrue(ready); {SUM}")[:-1] + ordered
    test = test.replace(
        "public class", "@FixMethodOrder(org.junit.runners.MethodSorters.NAME_ASCENDING) public class"
    )
    found = figures(write({"T.java": test}), classes / "subject")
    assert [m["method"] for m in found["survivors"] if m["status"] == "survived"] == ["twice", "twice"]
    assert found["mutants_killed"] == 5


def test_a_suite_in_which_ever_more_tests_fail_is_scored_and_kills_nothing(classes, write):
    """As a crash, it would lose its coverage too."""
    fails_if_first = f"{SUM} assertTrue(calls++ > 0);"
    test = junit("T", **{f"t{n}": fails_if_first for n in range(15)})[:-1] + "static int calls; }"
    found = figures(write({"T.java": test}), classes / "subject")
    assert (found["tests"], found["mutants_killed"], found["score"] > 0) == (15, 0, True)


def test_what_a_static_initialiser_reaches_faces_every_test(classes, write):
    holder = "class Holder { static int four = Counter.twice(2); }"
    sources = {
        "A.java": junit("A", touches="int any = Holder.four;"),
        "B.java": junit("B", checks="assertEquals(4, Holder.four);"),
        "Holder.java": f"package org.example; {holder}",
    }
    assert figures(write(sources), classes / "subject")["mutants_killed"] == 2


def test_turns_are_counted_in_the_tests_own_loops_and_around_tests(classes, write, monkeypatch):
    monkeypatch.setattr(mutation, "_TURNS", 1000)
    busy = "@BeforeClass public static void up() { for (int i = 0; i < 5000; i++) Counter.twice(i); } }"
    test = junit("T", waits="while (Counter.ticket() < 3) {}")[:-1] + busy
    causes = []
    run = SuiteRunner.run

    def noting(*args, **options):
        result = run(*args, **options)
        causes.extend(failure.message for failure in result.failures.values())
        return result

    monkeypatch.setattr(SuiteRunner, "run", noting)
    assert figures(write({"T.java": test}), classes / "subject")["mutants_killed"] == 2
    assert causes == ["java.lang.Error: endless loop"] * 2


def test_code_that_runs_once_in_a_jvm_is_covered_and_a_test_that_needs_that_is_broken(jdk, tmp_path, write):
    source = """public class Once { static boolean claim() {
        if (java.security.Security.getProperty("claimed") != null)
            return false;
        java.security.Security.setProperty("claimed", "");
        return true;
    } }"""
    subject = compiled(jdk, tmp_path / "once", "Once", source)
    test = "public class T { @org.junit.Test public void first() { assert Once.claim(); } }"
    found = figures(write({"T.java": test}), subject, "Once")
    assert (found["missed_lines"], found["broken"]) == ([1, 3], 1)


def test_assertions_and_logging_have_no_mutants(jdk, tmp_path):
    source = """public class Loud { static int next(int n) {
        assert n > 0;
        java.util.logging.Logger.getGlobal().info("after " + (n - 1));
        return n + 1;
    } }"""
    target = find_target("Loud", [compiled(jdk, tmp_path / "loud", "Loud", source)], jdk)
    assert [mutant.line for mutant in target.mutants()] == [4, 4]


def test_all_stages_take_the_jdks_version_from_a_multi_release_jar(jdk, tmp_path, write):
    bodies = {
        "": "return 8;",
        "META-INF/versions/9/": "n++;\nreturn n * 3;",
        "META-INF/versions/99/": "return 0;",
    }
    with zipfile.ZipFile(tmp_path / "multi.jar", "w") as jar:
        jar.writestr("META-INF/MANIFEST.MF", "Manifest-Version: 1.0\r\nMulti-Release: true\r\n\r\n")
        for number, (place, body) in enumerate(bodies.items()):
            source = f"package org.example; public class V {{\npublic static int of(int n) {{ {body} }} }}"
            jar.write(
                compiled(jdk, tmp_path / f"v{number}", "V", source) / "V.class", f"{place}org/example/V.class"
            )
    tests = write({"T.java": junit("T", one="assertEquals(9, V.of(2));")}, "tests")
    found = figures(tests, tmp_path / "multi.jar", "org.example.V")
    assert [found[name] for name in ("broken", "lines_covered", "mutants", "mutants_killed")] == [0, 2, 3, 3]


def test_pit_runs_on_the_jdk_that_the_subject_needs(jdk, tmp_path, monkeypatch):
    """The newer JDK is a stand-in, which notes that it was started."""
    monkeypatch.setattr(toolkit, "_compiled", lambda *_, real=toolkit._compiled: real(jdk, *_[1:]))
    (java := tmp_path / "newer" / "bin" / "java").parent.mkdir(parents=True)
    java.write_text(f'#!/bin/sh\ntouch {tmp_path}/started; exec {jdk.home}/bin/java "$@"')
    java.chmod(0o755)
    source = f'public class New {{ String of() {{ return "{tmp_path}{tmp_path.stat().st_mtime}"; }} }}'
    target = find_target("New", [compiled(jdk, tmp_path / "new", "New", source)], Jdk(tmp_path / "newer", 23))
    assert len(target.mutants()) == 1
    assert (tmp_path / "started").exists()
