"""The Java track's figures: `python -m benchmarks.java speed [TOOL [CLASS...]]`, `tools`, or `record FOLDER`.

`record` takes a clone of Software-Analysis-Team/UTBotJava-SBST-2022. It and `tools` need JDK 8.
"""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from farm.engine.results.stages import Rows
from farm.java.assessment.bench import Bench
from farm.java.assessment.one_suite import assess, assess_tests, summary
from farm.java.assessment.stages import figures_of, mutate
from farm.java.campaign import Assessing, JavaSetup, JavaTool
from farm.java.generation.stage import classpath_for_tests, generate
from farm.java.generation.task import Task
from farm.java.juge.transcript import read_transcript
from farm.java.jvm import toolkit
from farm.java.score import score
from farm.java.target import classpath_of, find_target

FASTJSON, GUAVA = "com.alibaba:fastjson:1.2.50", "com.google.guava:guava:26.0-jre"
LANG, CSV = "org.apache.commons:commons-lang3:3.12.0", "org.apache.commons:commons-csv:1.9.0"
CLASSES = {
    "org.apache.commons.lang3.math.Fraction": LANG,
    "com.google.common.math.IntMath": GUAVA,
    "org.apache.commons.csv.CSVFormat": CSV,
    "com.alibaba.fastjson.JSONReader": FASTJSON,
}
_PROJECTS = {"FASTJSON": FASTJSON, "GUAVA": GUAVA, "SEATA": "io.seata:seata-core:0.5.0"}
_SCORED = ("FASTJSON-93", "FASTJSON-59", "GUAVA-114", "SEATA-16")
_ZEROES = ("GUAVA-275", "GUAVA-174", "FASTJSON-4", "SEATA-19")
_MOCKITOS = ("org.mockito:mockito-core:4.2.0", "org.mockito:mockito-inline:4.11.0")


@contextmanager
def generated(tool: str, class_name: str, budget_s: int, java: int | None) -> Iterator[tuple[Bench, Rows]]:
    """A built-in tool's suite for one of `CLASSES`, ready to assess."""
    jdk, libraries, built_in = (
        toolkit.require(java),
        Assessing(maven=[CLASSES[class_name]]),
        JavaTool(builtin=tool),
    )
    target = find_target(class_name, classpath_of(libraries), jdk)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (scratch / "run").mkdir()
        rows = generate(built_in, Task(target, None, JavaSetup(budget=budget_s), jdk, 1, scratch / "run"))
        yield Bench(target, jdk, classpath_for_tests(built_in, rows, jdk, scratch), libraries, scratch), rows


def speed(tool: str = "random", *class_names: str) -> None:
    """A whole assessment against the same with a new JVM for each mutant, in seconds of CPU."""
    for class_name in class_names or list(CLASSES)[:2]:
        with generated(tool, class_name, *((30, 8) if tool == "evosuite" else (4, None))) as (bench, rows):
            before_s, rows = _cpu_s(partial(assess, bench, rows, ("compilation", "stability", "coverage")))
            shared_s, shared = _cpu_s(partial(mutate, bench, rows))
            fresh_s, fresh = _cpu_s(partial(mutate, bench, rows, shortcuts=False))
        verdicts = [[row["status"] for row in own["mutants"]] for own in (shared, fresh)]
        print(
            f"{class_name}: {summary(figures_of(rows))}\n"
            f"  {verdicts[0].count('killed')} of {len(verdicts[0])} mutants killed\n"
            f"  whole {before_s + shared_s:.1f} s against {before_s + fresh_s:.1f} s: "
            f"{(before_s + fresh_s) / (before_s + shared_s):.1f}x; mutation alone {fresh_s / shared_s:.1f}x; "
            f"{sum(ours != theirs for ours, theirs in zip(*verdicts, strict=True))} verdicts differ",
            flush=True,
        )


def tools(*class_names: str) -> None:
    """The coverage of `random` beside EvoSuite's, with 30 s for each class, once."""
    for class_name in class_names or list(CLASSES)[1:]:
        for tool in ("random", "evosuite"):
            with generated(tool, class_name, 30, 8) as (bench, rows):
                figures = figures_of(assess(bench, rows, ("compilation", "stability", "coverage")))
            took = f"{figures['generation']} in {figures['generation_s']:.0f} s"
            print(f"{class_name}, {tool} ({took}): {summary(figures)}", flush=True)


def record(clone: str) -> None:
    """UTBot's tests of run 1 at 120 s beside JUGE's record, and with Mockito where JUGE scored 0."""
    for benchmark in (*_SCORED, *_ZEROES):
        run = Path(clone, "raw_generated_classes", "results_utbot-mocks_120", f"{benchmark}_1")
        [(_, theirs)] = read_transcript(run / "transcript.csv")
        print(f"{theirs['class']}\n  JUGE: {summary(theirs | {'score': score(theirs)})}")
        for extra in [[]] if benchmark in _SCORED else [[], *([mockito] for mockito in _MOCKITOS)]:
            libraries = Assessing(maven=[_PROJECTS[benchmark.partition("-")[0]], *extra])
            ours = assess_tests(run, theirs["class"], libraries, 8)
            print(
                f"  {extra[0] if extra else 'farm'}: {summary(ours)}",
                *ours["missing"],
                sep="; lacks ",
                flush=True,
            )


def _cpu_s(work: Callable[[], Rows]) -> tuple[float, Rows]:
    started = sum(os.times()[:4])
    rows = work()
    return sum(os.times()[:4]) - started, rows


if __name__ == "__main__":
    commands: dict[str, Callable[..., None]] = {"speed": speed, "tools": tools, "record": record}
    commands[sys.argv[1] if sys.argv[1:] else "speed"](*sys.argv[2:])
