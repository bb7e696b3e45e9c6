"""Assessing one suite in this process, and putting the outcome into words."""

import re
import tempfile
from collections.abc import Collection
from pathlib import Path
from typing import Any

from farm.core.errors import InputError
from farm.core.wording import count_of
from farm.engine.results.stages import Rows
from farm.java.assessment.bench import Bench
from farm.java.assessment.causes import remedy
from farm.java.assessment.mutation import ALIVE
from farm.java.assessment.project import suite_at
from farm.java.assessment.stages import STAGES, figures_of, rows_of
from farm.java.campaign import Assessing, parse_class_name
from farm.java.jvm import toolkit
from farm.java.score import MAX_SCORE, score
from farm.java.target import classpath_of, find_target

FIGURES = (
    *("tests", "uncompilable", "broken", "lines", "lines_covered", "branches", "branches_covered"),
    *("mutants", "mutants_killed", "score", "test_classes", "mutants_covered", "mutants_ignored", "missing"),
    *("missed_lines", "partly_covered_lines", "survivors"),
)
_OF_MUTANTS = ("number", "line", "method", "description", "status")
_SHOWN_FAILURES = 5
_SHOWN_LINES = 15


def assess_tests(tests: Path, class_name: str, libraries: Assessing, java: int | None) -> dict[str, Any]:
    """The figures of a folder of tests, or of one file."""
    (suite, project), class_name = suite_at(tests), parse_class_name(class_name)
    if not (libraries.maven or libraries.classpath):
        raise InputError(f"Say where {class_name} is, with --maven G:A:V or --classpath PATH.")
    jdk = toolkit.require(java)
    target = find_target(class_name, classpath_of(libraries), jdk)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        bench = Bench(target, jdk, [], libraries, Path(scratch), project=project)
        rows = assess(bench, {"sources": rows_of(suite)})
    alive = (row for row in rows["mutants"] if row["status"] in ALIVE)
    survivors = [{key: row[key] for key in _OF_MUTANTS} for row in alive]
    figures = figures_of(rows) | {"survivors": survivors}
    return figures | {"score": score(figures), "measured_with": toolkit.label(jdk.version)}


def assess(bench: Bench, rows: Rows, stages: Collection[str] = tuple(STAGES)) -> Rows:
    """The rows with those of the stages added."""
    for stage in stages:
        rows = {**rows, **STAGES[stage](bench, rows)}
    return rows


def summary(figures: dict[str, Any]) -> str:
    """The figures in one line."""
    words = [
        f"{count_of(figures['tests'], 'test')} ({figures['broken']} broken)",
        f"{figures['uncompilable']}/{figures['test_classes']} files uncompilable",
        f"lines {figures['lines_covered']}/{figures['lines']}",
        f"branches {figures['branches_covered']}/{figures['branches']}",
    ]
    if "score" in figures:
        judged = figures["mutants"] - figures["mutants_ignored"]
        words += [
            f"mutants killed {figures['mutants_killed']}/{judged}",
            f"score {figures['score']:.2f}/{MAX_SCORE}",
        ]
    return ", ".join(words)


def remarks(figures: dict[str, Any]) -> list[str]:
    """Lines on what went wrong: javac's words, the first broken tests, and what the classpath lacks."""
    lines = []
    for error in figures["errors"][:_SHOWN_FAILURES]:
        lines += [f"{error['path']} doesn't compile:"]
        lines += [f"  {line}" for line in error["message"].splitlines()[:_SHOWN_LINES]]
    for failure in figures["failures"][:_SHOWN_FAILURES]:
        lines.append(f"{failure['test']} is broken: " + re.sub(r"\s+", " ", failure["message"])[:300])
    if (more := sum(max(0, len(figures[kind]) - _SHOWN_FAILURES) for kind in ("errors", "failures"))) > 0:
        lines.append(f"And {more} more.")
    if figures["stability"] == "no_tests" and figures["uncompilable"] < figures["test_classes"]:
        cause = (
            "all are ignored" if figures["tests"] else "JUnit 3, 4 and 5 find none, or none has parameters"
        )
        lines.append(f"No test ran: {cause}.")
    if figures.get("mutants_ignored"):
        lines.append(
            f"{count_of(figures['mutants_ignored'], 'mutant')} couldn't be judged, and count nowhere."
        )
    return lines + [f"The classpath lacks {cause}. Try {remedy(cause)}." for cause in figures["missing"]]
