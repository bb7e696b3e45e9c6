"""`farm evaluate`."""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from farm.cli import options as flag
from farm.core.wording import one_line
from farm.regression.extra import require_extra

if TYPE_CHECKING:
    from farm.regression.evaluation.trial import Call, Evaluation


class SplitChoice(StrEnum):
    runs = "runs"
    tests = "tests"
    stored = "stored"


def evaluate(
    files: flag.RoadFiles,
    tools: Annotated[
        list[str] | None,
        typer.Option(
            "--tool",
            metavar="[NAME=]TOOL",
            help="A server's HOST:PORT, or farm, farm-as-placed, sharpest, detour or random. Repeatable.",
            show_default="farm, sharpest, detour, random",
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="A new folder.", show_default="evaluation-DATE-TIME")
    ] = None,
    repetitions: Annotated[int, typer.Option(min=1, max=10_000, help="How many splits.")] = 10,
    seed: Annotated[int, typer.Option(min=0, help="Decides the splits.")] = 0,
    split: Annotated[
        SplitChoice | None,
        typer.Option(help="What is divided.", show_default="runs if the source names them, else tests"),
    ] = None,
    train_share: Annotated[float, typer.Option(min=0, max=1, help="The share to learn from.")] = 0.8,
    train_size: Annotated[int | None, typer.Option(min=0, help="At most this many labels.")] = None,
    suite_size: Annotated[int | None, typer.Option(min=1, help="At most this many tests on offer.")] = None,
    where: flag.Where = None,
    timeout: Annotated[str, typer.Option(metavar="TIME", help="A call that takes longer has failed.")] = "5m",
    address: Annotated[str | None, typer.Option(help="A Ray cluster's HOST:PORT, or auto.")] = None,
    as_json: flag.JsonLines = False,
) -> None:
    """Compare selectors and prioritisers on the same seeded splits of labelled tests."""
    from datetime import datetime

    require_extra()
    from farm.regression.evaluation.preparation import prepare
    from farm.regression.evaluation.report import caveats
    from farm.regression.evaluation.results import prepare_folder, write_results
    from farm.regression.evaluation.splits import SplitPlan

    plan = SplitPlan(split and split.value, seed, train_share, train_size, suite_size)
    evaluation = prepare(files, where or (), tools, plan, repetitions, flag.seconds("--timeout", timeout))
    out = out or Path(f"evaluation-{datetime.now():%Y%m%d-%H%M%S}")
    prepare_folder(out)
    calls = _run(evaluation, address)
    write_results(out, evaluation, calls)
    _print_standings(calls, as_json)
    print(*caveats(evaluation, calls), f"Report: {out / 'report.html'}", sep="\n", file=sys.stderr)


def _run(evaluation: "Evaluation", address: str | None) -> list["Call"]:
    from rich.console import Console
    from rich.progress import Progress

    from farm_actors.jobs.evaluation import run_evaluation

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = progress.add_task("Evaluating", total=len(evaluation.entrants) * len(evaluation.splits))
        return run_evaluation(evaluation, address, lambda: progress.advance(bar))


def _print_standings(calls: list["Call"], as_json: bool) -> None:
    from farm.regression.evaluation.report import means_table
    from farm.regression.evaluation.standings import MEASURES, Standings

    for standings in (Standings(calls, track) for track in MEASURES):
        if as_json:
            for line in standings.summary():
                print(json.dumps(line))
        elif standings.calls:
            table = means_table(standings)
            lines = [[table.title, *(column.title for column in table.columns[1:])]]
            lines += [
                [one_line(c.show(v)) for c, v in zip(table.columns, row, strict=True)] for row in table.rows
            ]
            widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
            for name, *cells in lines:
                print(name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="  ")
            print()
    sys.stdout.flush()
