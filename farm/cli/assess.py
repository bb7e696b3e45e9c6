"""`farm assess`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from farm.cli import options as flag
from farm.cli.java_options import Classpath, Java, Maven, libraries
from farm.cli.printing import say
from farm.core.wording import printable


def assess(
    tests: Annotated[
        Path, Argument(metavar="TESTS", help="A folder of JUnit 3, 4 or 5 sources, or one file.")
    ],
    class_name: Annotated[str, Option("--class", metavar="NAME", help="The class under test, in full.")],
    maven: Maven = None,
    classpath: Classpath = None,
    java: Java = None,
    as_json: flag.AsJson = False,
) -> None:
    """Judge JUnit tests as the Java competition does: by coverage and by the mutants that they kill."""
    from farm.java.assessment.one_suite import FIGURES, assess_tests, remarks, summary

    figures = assess_tests(tests, class_name, libraries(maven, classpath), java)
    for line in remarks(figures):
        say(printable(line))
    if as_json:
        print(json.dumps({name: figures[name] for name in (*FIGURES, "measured_with")}))
    else:
        print(f"{summary(figures)} ({figures['measured_with']})")
