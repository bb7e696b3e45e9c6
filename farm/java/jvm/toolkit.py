"""The pinned JUnit, JaCoCo and PIT, and the farm's own Java programs, ready to run."""

import os
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile

from farm.core.errors import FarmError
from farm.core.processes.tree import ProcessTree
from farm.java.jvm.cache import cached, digest_of
from farm.java.jvm.jdk import Jdk, find_jdk
from farm.java.jvm.maven import resolve

JUNIT_4, JUNIT_5, JACOCO, PIT = "4.13.2", "5.14.1", "0.8.16", "1.30.2"
RULES = "rules 2"
"""Raised with any change that gives the same tests another score. Scores under different rules never mix."""
SOURCES = Path(__file__).with_name("src")

_PIT_NEEDS_JDK = 11
_PATIENCE_S = 1800
_FOR_TESTS = (
    f"junit:junit:{JUNIT_4}",
    f"org.junit.jupiter:junit-jupiter:{JUNIT_5}",
    f"org.junit.vintage:junit-vintage-engine:{JUNIT_5}",
    f"org.junit.platform:junit-platform-launcher:1{JUNIT_5[1:]}",
    f"org.jacoco:org.jacoco.agent:{JACOCO}:runtime",
)
_FOR_ANALYSIS = (f"org.jacoco:org.jacoco.core:{JACOCO}", f"org.pitest:pitest-entry:{PIT}")


def label(java: int) -> str:
    """What figures were measured with."""
    return f"JDK {java}, JaCoCo {JACOCO}, PIT {PIT}, {RULES}"


def joined(classpath: Iterable[Path]) -> str:
    """A classpath as Java takes it."""
    return os.pathsep.join(map(str, classpath))


def junit() -> list[Path]:
    """What every test is compiled and run against."""
    return [jar for jar in resolve(_FOR_TESTS) if "jacoco" not in jar.name]


def beside_tests(jdk: Jdk) -> list[Path]:
    """The classpath of the programs that share a JVM with a subject. It has no library that one might use."""
    libraries = resolve(_FOR_TESTS)
    return [_compiled(jdk, "beside_tests", tuple(libraries)), *libraries]


def analyse(tests_jdk: Jdk, program: str, *arguments: str | Path) -> str:
    """Run one of the programs that read class files and execute none, and return what it prints.

    PIT looks up the JDK's own classes, so it gets the tests' JDK wherever it can run on that.
    """
    jdk = tests_jdk if tests_jdk.version >= _PIT_NEEDS_JDK else find_jdk(at_least=_PIT_NEEDS_JDK)
    libraries = resolve(_FOR_ANALYSIS)
    classpath = joined([_compiled(jdk, "analysis", tuple(libraries)), *libraries])
    return _output_of([*jdk.java("-cp", classpath), f"sdcfarm.{program}", *arguments], program)


def require(java: int | None) -> Jdk:
    """Get all that an assessment needs, or say what to install. Returns the JDK for the tests."""
    jdk = find_jdk(java)
    find_jdk(at_least=_PIT_NEEDS_JDK)
    beside_tests(jdk)
    resolve(_FOR_ANALYSIS)
    return jdk


@cache
def source_digest(part: str) -> str:
    """The version of a folder of `src`."""
    return digest_of(SOURCES / part)


def _compiled(jdk: Jdk, part: str, libraries: tuple[Path, ...]) -> Path:
    def compile_into(folder: Path) -> None:
        options = ["-J-XX:TieredStopAtLevel=1", "-nowarn", "-proc:none", "-encoding", "UTF-8"]
        files = sorted((SOURCES / part).rglob("*.java"))
        _output_of(
            [jdk.home / "bin" / "javac", *options, "-cp", joined(libraries), "-d", folder, *files], "javac"
        )

    return cached("programs", (jdk.version, source_digest(part), libraries), compile_into)


def _output_of(command: Sequence[str | Path], name: str) -> str:
    with TemporaryFile() as out, TemporaryFile() as errors:
        with ProcessTree(command, stdout=out, stderr=errors) as tree:
            tree.wait(_PATIENCE_S)
        out.seek(0)
        errors.seek(0)
        if tree.returncode != 0:
            said = errors.read(3000).decode(errors="replace").strip()
            raise FarmError(f"{name} {tree.ending or 'did not end'}: {said}")
        return out.read().decode(errors="replace")
