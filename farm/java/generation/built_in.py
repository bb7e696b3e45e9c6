"""The tools that need no folder: our `random`, and EvoSuite from Maven."""

import time
from pathlib import Path

from farm.core.errors import FarmError, InputError
from farm.java.campaign import EVOSUITE_JDK, JavaTool
from farm.java.generation.task import Outcome, Task
from farm.java.jvm import toolkit
from farm.java.jvm.confinement import Confined, Stopped
from farm.java.jvm.jdk import Jdk
from farm.java.jvm.maven import resolve
from farm.java.target import classes_in

EVOSUITE = "org.evosuite:evosuite-master:1.0.6"
_KEPT_LINES = 200
# On a busy machine, EvoSuite's client can be locked out by its own sandbox as it starts. It exits with 0.
_FALSE_START = "Error when connecting to master via RMI"
_STARTS = 3


def evosuite_jar(tool: JavaTool, jdk: Jdk) -> Path:
    """The jar that generates, and that its tests need."""
    if tool.jar:
        if not Path(tool.jar).is_file():
            raise InputError(f"{tool.jar}: No such file.")
        return Path(tool.jar)
    if jdk.version != EVOSUITE_JDK:
        raise InputError(f"{EVOSUITE} runs on JDK 8 only. Set `java: 8`, or name a later release's `jar`.")
    return resolve([EVOSUITE], dependencies=False)[0]


def run_built_in(tool: JavaTool, task: Task) -> Outcome:
    """Start the tool for one class, and wait for its end."""
    task.tests.mkdir(parents=True)
    command = _evosuite(tool, task) if tool.builtin == "evosuite" else _random(task)
    for _ in range(_STARTS):
        outcome = _run_once([*command, *tool.args], task)
        if _FALSE_START not in outcome.log:
            return outcome
    raise FarmError(f"EvoSuite did not start in {_STARTS} tries. {outcome.log[:1000]}")


def _run_once(command: list[str | Path], task: Task) -> Outcome:
    outcome, started, said = Outcome(), time.monotonic(), list[str]()
    with Confined(command, task.folder, task.jdk, task.limits, task.sandbox) as process:
        try:
            while True:
                said = [*said[-_KEPT_LINES:], process.read(deadline=started + task.patience_s)[:500]]
        except Stopped as stop:
            if process.returncode != 0:
                outcome.status, outcome.detail = stop.reason, f"While generating: {stop}."
    outcome.generation_s, outcome.log = time.monotonic() - started, "\n".join([*said, process.log]).strip()
    return outcome


def _random(task: Task) -> list[str | Path]:
    target, neighbours = task.target, task.folder / "neighbours.txt"
    neighbours.write_text("\n".join(classes_in(target.home, task.jdk)), encoding="utf-8")
    classpath = toolkit.joined([*toolkit.beside_tests(task.jdk), *target.classpath])
    return [
        *task.jdk.java("-Xmx256m", "-Djacoco-agent.output=none", "-cp", classpath),
        "sdcfarm.random.RandomTests",
        *(target.name, target.variant("instrumented"), neighbours, task.tests),
        *(str(task.seed), f"{task.setup.budget:.0f}"),
    ]


def _evosuite(tool: JavaTool, task: Task) -> list[str | Path]:
    """EvoSuite times each phase by itself, so the budget is shared out; two fifths go to the search."""

    def share(part: float) -> int:
        return max(1, int(part * task.setup.budget))

    properties = {
        "search_budget": share(0.4),
        "global_timeout": share(0.4),
        "initialization_timeout": share(0.5),
        "minimization_timeout": share(0.1),
        "assertion_timeout": share(0.15),
        "junit_check_timeout": share(0.1),
        "write_junit_timeout": share(0.3),
        "extra_timeout": share(0.7),
        "assertion_strategy": "ALL",
        "test_dir": task.tests,
        "show_progress": "false",
        "use_separate_classloader": "false",
    }
    return [
        *task.jdk.java("-Xmx256m", "-jar"),
        evosuite_jar(tool, task.jdk),
        *("-generateMOSuite", "-Dalgorithm=MOSA", "-class", task.target.name),
        *("-projectCP", toolkit.joined(task.target.classpath), "-seed", str(task.seed)),
        *("-mem", str(task.setup.memory // 2**21)),
        # It refuses a property that is given twice.
        *(f"-D{key}={value}" for key, value in properties.items() if f"-D{key}=" not in " ".join(tool.args)),
    ]
