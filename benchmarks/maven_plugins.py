"""The farm beside Surefire and the Maven plug-ins of JaCoCo and PIT, on a project's own tests.

`python -m benchmarks.maven_plugins PROJECT CLASS... [G:A:V...]` judges each class by its `CLASSTest`. The
coordinates are what the project's tests need. Maven works in a copy, under a POM that has only those.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from xml.etree import ElementTree

from farm.java.assessment.bench import Bench
from farm.java.assessment.one_suite import assess
from farm.java.assessment.project import suite_at
from farm.java.assessment.stages import figures_of, rows_of
from farm.java.campaign import Assessing
from farm.java.jvm import toolkit
from farm.java.target import classpath_of, find_target

T = TypeVar("T")
Verdicts = dict[tuple[str, int, str], list[str]]

_COUNTS = ("tests", "lines", "lines_covered", "branches", "branches_covered")
_MUTATORS = re.findall(r'"([A-Z_]{4,})"', (toolkit.SOURCES / "analysis" / "Variants.java").read_text())
_ALIVE = {"SURVIVED": "survived", "NO_COVERAGE": "uncovered"}
_POM = """<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId>
<version>1</version><dependencies>{libraries}</dependencies>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target>
<project.build.sourceEncoding>UTF-8</project.build.sourceEncoding></properties><build><plugins>
<plugin><artifactId>maven-surefire-plugin</artifactId><version>3.2.5</version></plugin>
<plugin><groupId>org.jacoco</groupId><artifactId>jacoco-maven-plugin</artifactId>
<version>{jacoco}</version></plugin>
<plugin><groupId>org.pitest</groupId><artifactId>pitest-maven</artifactId><version>{pit}</version>
<dependencies>{for_pit}</dependencies></plugin></plugins></build></project>"""


def compare(project: str, *words: str) -> None:
    """Print a line for each class, and every mutant whose verdicts differ."""
    libraries = [word for word in words if ":" in word]
    with tempfile.TemporaryDirectory() as name:
        copy = Path(name)
        shutil.copytree(Path(project, "src"), copy / "src")
        for_pit = ["org.pitest:pitest-junit5-plugin:1.2.3"] * any("jupiter" in one for one in libraries)
        given = {"libraries": _dependencies(libraries), "for_pit": _dependencies(for_pit)}
        (copy / "pom.xml").write_text(_POM.format(jacoco=toolkit.JACOCO, pit=toolkit.PIT, **given))
        _maven(copy, "test-compile", "pitest:help", "jacoco:help")
        classpath_of(Assessing(maven=libraries))  # Neither side's downloads are timed.
        for class_name in (word for word in words if ":" not in word):
            counts = _surefire_and_jacoco(copy, class_name)
            pit_s, theirs = _cpu_s(partial(_pit, copy, class_name))
            farm_s, (figures, ours) = _cpu_s(partial(_farm, copy, class_name, libraries))
            # Where PIT's further filters thin out a line's mutants, there is no telling which are left.
            shared = [key for key in ours if len(ours[key]) == len(theirs[key])]
            pairs = [(key, *pair) for key in shared for pair in zip(ours[key], theirs[key], strict=True)]
            differing = [pair for pair in pairs if pair[1] != pair[2]]
            print(
                f"{class_name}:",
                *(f"{key} {figures[key]}={counts[key]}," for key in _COUNTS),
                f"{len(differing)} of {len(pairs)} shared mutants differ (of {figures['mutants']}),",
                f"CPU {farm_s:.1f} s against PIT's {pit_s:.1f} s",
                *(f"\n  {key}: farm {farm}, PIT {pit}" for key, farm, pit in differing),
                flush=True,
            )


def _surefire_and_jacoco(project: Path, class_name: str) -> dict[str, int]:
    options = f"-Dtest={class_name}Test", "-Djacoco.append=false", "-Dmaven.test.failure.ignore"
    _maven(project, "jacoco:prepare-agent", "surefire:test", "jacoco:report", *options)
    suite = ElementTree.parse(project / f"target/surefire-reports/TEST-{class_name}Test.xml")
    counts = {"tests": len(suite.findall("testcase"))}
    coverage = ElementTree.parse(project / "target/site/jacoco/jacoco.xml")
    for key, kind in (("lines", "LINE"), ("branches", "BRANCH")):
        found = coverage.findall(f".//class[@name='{class_name.replace('.', '/')}']/counter[@type='{kind}']")
        covered, missed = (sum(int(one.attrib[word]) for one in found) for word in ("covered", "missed"))
        counts |= {key: covered + missed, f"{key}_covered": covered}
    return counts


def _pit(project: Path, class_name: str) -> Verdicts:
    targets = f"-DtargetClasses={class_name}", f"-DtargetTests={class_name}Test"
    _maven(
        project,
        "pitest:mutationCoverage",
        *targets,
        f"-Dmutators={','.join(_MUTATORS)}",
        "-DoutputFormats=XML",
    )
    verdicts: Verdicts = defaultdict(list)
    mutants = ElementTree.parse(project / "target/pit-reports/mutations.xml").getroot()
    for mutant in sorted(mutants, key=lambda mutant: int(mutant.findtext("indexes/index", ""))):
        method, line, change = (
            mutant.findtext(tag, "") for tag in ("mutatedMethod", "lineNumber", "description")
        )
        if mutant.findtext("mutatedClass") == class_name:
            verdicts[method, int(line), change].append(_ALIVE.get(mutant.attrib["status"], "killed"))
    return verdicts


def _farm(project: Path, class_name: str, libraries: list[str]) -> tuple[dict[str, Any], Verdicts]:
    suite, around = suite_at(project / "src/test/java" / f"{class_name.replace('.', '/')}Test.java")
    settings = Assessing(maven=libraries, classpath=[str(project / "target/classes")])
    jdk = toolkit.require(None)
    with tempfile.TemporaryDirectory() as scratch:
        target = find_target(class_name, classpath_of(settings), jdk)
        rows = assess(
            Bench(target, jdk, [], settings, Path(scratch), project=around), {"sources": rows_of(suite)}
        )
    verdicts: Verdicts = defaultdict(list)
    for row in rows["mutants"]:
        verdicts[row["method"], row["line"], row["description"]].append(row["status"])
    return figures_of(rows), verdicts


def _dependencies(coordinates: Iterable[str]) -> str:
    entry = "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>"
    return "".join(entry.format(*one.split(":")) for one in coordinates)


def _maven(project: Path, *arguments: str) -> None:
    """Maven's own JVM starts as quickly as the farm's do."""
    variables = {**os.environ, "MAVEN_OPTS": "-XX:TieredStopAtLevel=1"}
    done = subprocess.run(
        ["mvn", "-B", *arguments], cwd=project, env=variables, capture_output=True, text=True, check=False
    )
    if done.returncode:
        sys.exit(done.stdout[-3000:])


def _cpu_s(work: Callable[[], T]) -> tuple[float, T]:
    started = sum(os.times()[:4])
    result = work()
    return sum(os.times()[:4]) - started, result


if __name__ == "__main__":
    compare(*sys.argv[1:])
