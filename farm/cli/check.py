"""`farm check`: a brief run of one generator, or of every tool in a campaign."""

import json
import os
import shutil
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer

if TYPE_CHECKING:
    from farm.driving.campaign.campaign import Campaign
    from farm.driving.checking.checks import Check
    from farm.driving.generator.tool import Tool
    from farm.driving.setup import Setup


def check(
    target: Annotated[str, typer.Argument(help="FILE.py:OBJECT, an installed generator, or a campaign.")],
    budget: Annotated[str, typer.Option(help="The budget of each rehearsal.")] = "20 tests",
    seed: Annotated[int, typer.Option(min=0, max=2**31, help="The seed of a generator's rehearsal.")] = 1,
    param: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="A parameter of the generator.")
    ] = None,
    root: Annotated[str | None, typer.Option(help="The folder that the generator imports from.")] = None,
    python: Annotated[str | None, typer.Option(help="The generator's own Python.")] = None,
    timeout: Annotated[
        str, typer.Option(help="How long a generator may go without a test; for a campaign, in all.")
    ] = "5m",
    post_mortem: Annotated[bool, typer.Option("--pdb", help="Open the debugger at a crash.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON per tool.")] = False,
) -> None:
    """Try a generator briefly in this process, or each tool of a campaign in its own environment."""
    from farm.core.errors import InputError
    from farm.driving.campaign.loading import load_campaign
    from farm.driving.setup import Setup
    from farm.engine.campaign.checking import checked

    limits = checked(Setup, {"budget": budget, "generation_budget": timeout}, "--budget or --timeout")
    with _own_stdout() as out:

        def report(checks: "list[Check]") -> None:
            lines = [json.dumps(entry.as_json()) if as_json else _as_text(entry) for entry in checks]
            print(*lines, sep="\n", file=out, flush=True)

        if _names_generator(target):
            checks = [
                _check_here(_tool(target, param or [], root, python), limits, seed, post_mortem, report)
            ]
        elif param or root or python or post_mortem:
            raise InputError("--param, --root, --python and --pdb are for one generator, not a campaign.")
        else:
            checks = _check_campaign(load_campaign(target), limits)
        report(checks)
    raise typer.Exit(any(entry.status != "done" for entry in checks))


def _names_generator(target: str) -> bool:
    from farm.engine.planning.loading import presets

    if ".py:" in target.lower() or target.lower().endswith(".py"):
        return True
    return not (Path(target).is_file() or Path(target).suffix or target.lower() in presets())


def _tool(generator: str, settings: list[str], root: str | None, python: str | None) -> "Tool":
    import yaml

    from farm.core.errors import InputError
    from farm.driving.campaign.loading import load_campaign

    params = {}
    for setting in settings:
        name, equals, value = setting.partition("=")
        if not (name and equals):
            raise InputError(f"--param {setting}: write NAME=VALUE.")
        try:
            params[name.strip()] = json.loads(value)
        except ValueError:
            try:
                params[name.strip()] = yaml.safe_load(value)
            except yaml.YAMLError:
                params[name.strip()] = value
    entry = {"generator": generator, "params": params, "root": root, "python": python}
    return load_campaign({"tools": {"tool": entry}}).tools["tool"]


def _check_here(
    tool: "Tool", setup: "Setup", seed: int, post_mortem: bool, report: "Callable[[list[Check]], None]"
) -> "Check":
    from farm.driving.checking.checks import Checker
    from farm.driving.generator.inspection import check_tool
    from farm.driving.generator.interpreter import find_python

    check_tool(tool)
    if tool.python:
        find_python(tool.python)
    checker = Checker(tool, setup, _debug if post_mortem else None)
    with tempfile.TemporaryDirectory(prefix="farm-check-", ignore_cleanup_errors=True) as folder:

        def give_up(entry: "Check") -> None:
            report([entry])
            shutil.rmtree(folder, ignore_errors=True)
            os._exit(1)  # A generator can swallow any exception.

        usual, tempfile.tempdir = tempfile.tempdir, folder
        try:
            with checker.watched(give_up):
                return checker.run(seed)
        finally:
            tempfile.tempdir = usual


def _debug(error: BaseException) -> None:
    import pdb

    traceback.print_exception(error)
    pdb.post_mortem((error.__cause__ or error).__traceback__)


def _check_campaign(campaign: "Campaign", limits: "Setup") -> "list[Check]":
    import farm
    from farm.core.errors import InputError
    from farm.driving.checking.checks import Check
    from farm.driving.generator.inspection import check_tool
    from farm.driving.results.folder import ResultsFolder

    checks = {name: Check(name, "cancelled") for name in campaign.tools}
    startable = {}
    for name, tool in campaign.tools.items():
        try:
            check_tool(tool)
            startable[name] = tool
        except InputError as error:
            checks[name].status, checks[name].error = "crashed", str(error)
    if not startable:
        return list(checks.values())
    with tempfile.TemporaryDirectory(prefix="farm-check-", ignore_cleanup_errors=True) as folder:
        farm.run(_shrunken(campaign, startable, limits).model_dump(mode="json"), out=Path(folder, "results"))
        results = ResultsFolder.open(Path(folder, "results"))
        for test in results.table("tests", ["tool", "outcome", "reason"]).to_pylist():
            checks[test["tool"]].count([(test["outcome"], test["reason"])])
        for run in results.table("runs", ["tool", "status", "error"]).to_pylist():
            checks[run["tool"]].status, checks[run["tool"]].error = run["status"], run["error"]
    return list(checks.values())


def _shrunken(campaign: "Campaign", tools: "dict[str, Tool]", limits: "Setup") -> "Campaign":
    """One short run a tool, under the first setup, that any machine can hold."""
    from farm.driving.simulators.registry import parse_simulator

    name, setup = next(iter(campaign.setups.items()))
    shorter: dict[str, Any] = {
        "budget": limits.budget,
        "generation_budget": min(limits.generation_budget, setup.generation_budget),
        "repetitions": 1,
        "agent": None,
    }
    unreserved = {"cpus": 0, "gpus": 0, "memory": None}
    return campaign.model_copy(
        update={
            "simulator": parse_simulator("builtin"),
            "setups": {name: setup.model_copy(update=shorter)},
            "tools": {key: tool.model_copy(update=unreserved) for key, tool in tools.items()},
        }
    )


@contextmanager
def _own_stdout() -> Iterator[TextIO]:
    """Yields standard output, and sends there nothing that a generator or its children print."""
    sys.stdout.flush()
    with os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding, errors="replace") as out:
        os.dup2(2, 1)
        try:
            with redirect_stdout(sys.stderr):
                yield out
        finally:
            os.dup2(out.fileno(), 1)


def _as_text(entry: "Check") -> str:
    values = entry.as_json()
    tests = "1 test" if values["tests"] == 1 else f"{values['tests']} tests"
    summary = f"{entry.tool}: {entry.status}, {tests} on the built-in simulator"
    if values["tests"]:
        summary += f", {values['failed']} failed, {values['invalid']} invalid ({values['invalid_share']:.0%})"
    lines = [f"{count} invalid: {reason}" for reason, count in values["invalid_reasons"].items()]
    if entry.reproducible is False:
        lines.append(
            f"Not reproducible: with the same seed, test {entry.first_difference} was another road. "
            "Draw from run.rng, and pass run.seed to libraries."
        )
    elif entry.reproducible and values["tests"]:
        lines.append("Reproducible: the same seed gave the same roads.")
    if entry.depends_on_seed is False:
        lines.append("Another seed gave the same roads too, so all repetitions would be alike.")
    return "\n  ".join([summary, *lines, *(entry.error or "").splitlines()])
