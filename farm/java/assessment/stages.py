"""The four stages of an assessment. Each takes the rows so far, by data set, and gives its own."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from farm.engine.results.stages import Rows
from farm.java.assessment.bench import Bench
from farm.java.assessment.causes import missing_from_classpath
from farm.java.assessment.compiling import compile_suite
from farm.java.assessment.mutation import judge_mutants
from farm.java.assessment.runner import Failure, SuiteRun, SuiteRunner
from farm.java.jvm import toolkit
from farm.java.suite import Files, sources_of_tests

STABILITY_RUNS = 5
_MESSAGE_LETTERS = 4000


def files_in(rows: Rows, data_set: str) -> dict[str, bytes]:
    """The files that a data set's rows hold."""
    return {row["path"]: row["content"] for row in rows.get(data_set, ())}


def rows_of(files: Files) -> list[dict[str, Any]]:
    """Files as the rows of a data set."""
    return [{"path": path, "content": content} for path, content in files.items()]


def compile_tests(bench: Bench, rows: Rows) -> Rows:
    """Compile the suite, and keep javac's words."""
    suite = files_in(rows, "sources")
    compiled, classes = compile_suite(bench, suite), len(sources_of_tests(suite))
    errors = compiled.errors
    figures = {
        "status": "no_tests" if not classes else "uncompilable" if errors else "ok",
        "test_classes": classes,
        "uncompilable": len(errors),
        "errors": [{"path": path, "message": said[:_MESSAGE_LETTERS]} for path, said in errors.items()],
        "missing": missing_from_classpath(errors.values()),
    }
    return {"compilation": [figures], "bytecode": rows_of(compiled.files)}


def find_broken(bench: Bench, rows: Rows) -> Rows:
    """Run the suite five times, and count its tests.

    A test that fails once is broken; one that ends its JVM isn't run again. Starting a JVM costs more than
    most suites do, so this one measures the coverage too, unless a test is slow or ends it.
    """
    failures: dict[str, Failure] = {}
    runs: list[SuiteRun] = []
    with SuiteRunner(bench, files_in(rows, "bytecode")) as runner:
        # Some code runs only once in a JVM, so this goes first, and tests that fail here get a new one.
        covering = runner.run("instrumented", "try_cover", 2 * bench.settings.test_timeout)
        if covering.failures:
            runner.end_jvm()
        for _ in range(STABILITY_RUNS):
            fatal = [test for test, failure in failures.items() if failure.fatal]
            runs.append(run := runner.run("original", "all", 2 * bench.settings.test_timeout, fatal))
            failures = run.failures | failures | {test: f for test, f in run.failures.items() if f.fatal}
    tests, broken = _counts(runs)
    figures = {
        "status": "broken" if failures else "ok" if any(run.seconds for run in runs) else "no_tests",
        "tests": tests,
        "broken": broken,
        "failures": [{"test": test} | failure._asdict() for test, failure in failures.items()],
        "missing": missing_from_classpath(failure.message for failure in failures.values()),
    }
    if any(failure.fatal for failure in (*covering.failures.values(), *failures.values())):
        return {"stability": [figures]}
    return {"stability": [figures], **_coverage(bench, covering)}


def _counts(runs: list[SuiteRun]) -> tuple[int, int]:
    """All tests and the broken ones. As in Surefire, ignored tests and each set of parameters count."""
    # Names that change from run to run, as with a random parameter, mustn't count once for each.
    first = runs[0]
    failed = Counter(test for test, _ in set().union(*(run.failed_calls for run in runs)))
    calls = {test: max(1, *(run.calls[test] for run in runs)) for test in first.class_of}
    # A class that fails before JUnit has found its tests counts as one.
    calls |= {name: 1 for name in failed if "#" not in name and name not in first.class_of.values()}
    broken = sum(
        n if first.class_of.get(test) in failed else min(n, failed[test]) for test, n in calls.items()
    )
    strays = sum("#" in test and test not in calls for test in failed)
    return sum(calls.values()), min(broken + strays, sum(calls.values()))


def cover(bench: Bench, rows: Rows) -> Rows:
    """Measure the class's lines and branches, unless `find_broken` has. Broken tests count too."""
    if rows.get("coverage"):
        return {}
    endless = [f["test"] for f in rows["stability"][0]["failures"] if f["cause"] == "timeout"]
    with SuiteRunner(bench, files_in(rows, "bytecode")) as runner:
        run = runner.run("instrumented", "cover", 2 * bench.settings.test_timeout, endless=endless)
    return _coverage(bench, run)


def _coverage(bench: Bench, run: SuiteRun) -> Rows:
    """JaCoCo's counts for what a run has executed."""
    (executed := bench.scratch / "jacoco.exec").write_bytes(b"".join(run.coverage))
    said = toolkit.analyse(bench.jdk, "Coverage", bench.target.variant("original"), executed)
    branches, branches_covered, *words = said.split() or ["0", "0"]
    lines = {int(number): state for number, state in (word.split(":") for word in words)}
    covered = [number for number, state in lines.items() if state != "missed"]
    figures = {
        "status": "ok",
        "lines": len(lines),
        "lines_covered": len(covered),
        "branches": int(branches),
        "branches_covered": int(branches_covered),
        "covered_lines": covered,
        "missed_lines": [number for number, state in lines.items() if state == "missed"],
        "partly_covered_lines": [number for number, state in lines.items() if state == "partly"],
    }
    return {"coverage": [figures]}


def mutate(bench: Bench, rows: Rows, shortcuts: bool = True) -> Rows:
    """Judge the sampled mutants. Without `shortcuts`, each faces the whole suite in a new JVM."""
    broken = [failure["test"] for failure in rows["stability"][0]["failures"]]
    verdicts = judge_mutants(bench, files_in(rows, "bytecode"), broken, shortcuts)
    statuses = [verdict.status for verdict in verdicts]
    figures = {
        "status": "partial" if "not_run" in statuses else "ok",
        "mutants": len(statuses),
        "mutants_covered": len(statuses) - statuses.count("uncovered"),
        "mutants_killed": statuses.count("killed"),
        "mutants_ignored": statuses.count("invalid") + statuses.count("not_run"),
    }
    return {"mutation": [figures], "mutants": [v.mutant._asdict() | v._asdict() for v in verdicts]}


STAGES: dict[str, Callable[[Bench, Rows], Rows]] = {
    "compilation": compile_tests,
    "stability": find_broken,
    "coverage": cover,
    "mutation": mutate,
}
"""In order. A stage has the name of the data set that holds its status and figures."""


def figures_of(rows: Rows) -> dict[str, Any]:
    """One run's figures from the stages that it has. Each stage's status goes by the stage's name."""
    figures: dict[str, Any] = {"missing": []}
    for stage in ("generation", *STAGES):
        for row in rows.get(stage, ()):
            missing = sorted({*figures["missing"], *(row.get("missing") or ())})
            # Under the first rules, tests were counted as they were compiled.
            counted = {"tests": figures["tests"]} if row.get("tests") is None and "tests" in figures else {}
            figures |= row | counted | {stage: row["status"], "missing": missing}
    figures.pop("status", None)
    return figures
