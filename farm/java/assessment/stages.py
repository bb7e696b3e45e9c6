"""The four stages of an assessment. Each takes the rows so far, by data set, and gives its own."""

from collections.abc import Callable
from typing import Any

from farm.engine.results.stages import Rows
from farm.java.assessment.bench import Bench
from farm.java.assessment.causes import missing_from_classpath
from farm.java.assessment.compiling import compile_suite
from farm.java.assessment.mutation import judge_mutants
from farm.java.assessment.runner import Failure, SuiteRunner
from farm.java.jvm import toolkit
from farm.java.suite import Files, count_tests, sources_of_tests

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
        "tests": count_tests(suite),
        "test_classes": classes,
        "uncompilable": len(errors),
        "errors": [{"path": path, "message": said[:_MESSAGE_LETTERS]} for path, said in errors.items()],
        "missing": missing_from_classpath(errors.values()),
    }
    return {"compilation": [figures], "bytecode": rows_of(compiled.files)}


def find_broken(bench: Bench, rows: Rows) -> Rows:
    """Run the suite five times. A test that fails once is broken; one that ends its JVM isn't run again."""
    failures: dict[str, Failure] = {}
    tests_in: dict[str, int] = {}
    with SuiteRunner(bench, files_in(rows, "bytecode")) as runner:
        for _ in range(STABILITY_RUNS):
            fatal = [test for test, failure in failures.items() if failure.fatal]
            run = runner.run("original", "all", 2 * bench.settings.test_timeout, fatal)
            failures = run.failures | failures | {test: f for test, f in run.failures.items() if f.fatal}
            tests_in |= run.tests_in
    whole_classes = [name for name in failures if "#" not in name]
    # The runs of a parameterised test are one test, as in the count of tests.
    methods = {test.partition("[")[0] for test in failures if test.partition("#")[0] not in whole_classes}
    figures = {
        "status": "broken" if failures else "ok",
        "broken": len(methods) + sum(tests_in.get(name, 1) for name in whole_classes),
        "failures": [{"test": test} | failure._asdict() for test, failure in failures.items()],
        "missing": missing_from_classpath(failure.message for failure in failures.values()),
    }
    return {"stability": [figures]}


def cover(bench: Bench, rows: Rows) -> Rows:
    """Measure the class's lines and branches with JaCoCo. Broken tests count too."""
    endless = [f["test"] for f in rows["stability"][0]["failures"] if f["cause"] == "timeout"]
    with SuiteRunner(bench, files_in(rows, "bytecode")) as runner:
        run = runner.run("instrumented", "cover", 2 * bench.settings.test_timeout, endless=endless)
    (executed := bench.scratch / "jacoco.exec").write_bytes(b"".join(run.coverage))
    said = toolkit.analyse("Coverage", bench.target.variant("original"), executed)
    numbers = [int(word) for word in said.split()]
    counts = dict(zip(("lines", "lines_covered", "branches", "branches_covered"), numbers, strict=False))
    return {"coverage": [{"status": "ok", **counts, "covered_lines": numbers[4:]}]}


def mutate(bench: Bench, rows: Rows, reuse: bool = True) -> Rows:
    """Judge the sampled mutants. With `reuse` off, each gets a new JVM."""
    broken = [failure["test"] for failure in rows["stability"][0]["failures"]]
    lines = set(rows["coverage"][0]["covered_lines"])
    verdicts = judge_mutants(bench, files_in(rows, "bytecode"), broken, lines, reuse)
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
            figures |= row | {stage: row["status"], "missing": missing}
    figures.pop("status", None)
    return figures
