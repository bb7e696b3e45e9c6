"""`farm check`: a brief run of one generator, or of every tool in a campaign."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

if TYPE_CHECKING:
    from farm.driving.generators.dry_run.checks import Check
    from farm.java.campaign import JavaCampaign


def check(
    target: Annotated[str, typer.Argument(help="FILE.py:OBJECT, an installed generator, or a campaign.")],
    budget: Annotated[
        str | None,
        typer.Option(
            help="The budget of each rehearsal.", show_default="20 tests; for Java, the shortest setup's"
        ),
    ] = None,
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
    from farm.cli.entry import run
    from farm.core.errors import InputError
    from farm.driving.campaign.loading import load_campaign
    from farm.driving.generators.dry_run.one_generator import (
        check_generator,
        names_generator,
        tool_from_flags,
    )
    from farm.driving.generators.dry_run.whole_campaign import check_tools
    from farm.driving.scenario.setup import Setup
    from farm.engine.campaign.checking import checked
    from farm.engine.planning.loading import load_any_campaign
    from farm.java.campaign import JavaCampaign

    if not names_generator(target):
        if param or root or python or post_mortem:
            raise InputError("--param, --root, --python and --pdb are for one generator, not a campaign.")
        if isinstance(campaign := load_any_campaign(target), JavaCampaign):
            raise typer.Exit(not _rehearse_java(campaign, budget, as_json))
    limits = checked(
        Setup, {"budget": budget or "20 tests", "generation_budget": timeout}, "--budget or --timeout"
    )
    with _own_stdout() as out:

        def report(checks: "list[Check]") -> None:
            lines = [json.dumps(entry.as_json()) if as_json else _as_text(entry) for entry in checks]
            print(*lines, sep="\n", file=out, flush=True)

        if names_generator(target):
            tool = tool_from_flags(target, param or [], root, python)
            checks = [check_generator(tool, limits, seed, post_mortem, report)]
        else:
            checks = check_tools(load_campaign(target), limits, run)
        report(checks)
    raise typer.Exit(any(entry.status != "done" for entry in checks))


def _rehearse_java(campaign: "JavaCampaign", budget: str | None, as_json: bool) -> bool:
    from farm.core.wording import printable
    from farm.java.rehearsal import describe, rehearse

    statuses = set()
    for rehearsal in rehearse(campaign, budget):
        print(json.dumps(rehearsal) if as_json else printable(describe(rehearsal)), flush=True)
        statuses.add(rehearsal["status"])
    return statuses == {"done"}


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
