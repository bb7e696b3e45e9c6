"""`farm prioritize`, `select`, `tool serve` and `evaluate`: regression testing."""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from farm.core.wording import one_line

if TYPE_CHECKING:
    from farm.regression.case import Case
    from farm.regression.evaluation.trial import Call, Evaluation
    from farm.regression.tools.farm_tool import Forecast

Files = Annotated[
    list[str], typer.Argument(metavar="FILE...", help="Files of roads, folders of them, or results folders.")
]
Train = Annotated[
    list[str] | None,
    typer.Option(
        metavar="FILE", help="Tests with an outcome, or a results folder, to learn from. Repeatable."
    ),
]
Where = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN=VALUE", help="Use only the labelled tests with this value. Repeatable."),
]
Overhead = Annotated[str, typer.Option(metavar="TIME", help="What each test costs besides the drive.")]
AsPlaced = Annotated[
    bool,
    typer.Option(
        "--as-placed",
        help="Use each road's heading on the map too: better if the roads will run exactly as written.",
    ),
]
Profile = Annotated[Path | None, typer.Option(help="A simulator profile written by `farm calibrate`.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object per line.")]

tool = typer.Typer(help="The farm's selector and prioritiser as a competition entry.", no_args_is_help=True)


def prioritize(
    files: Files,
    train: Train = None,
    where: Where = None,
    overhead: Overhead = "30s",
    as_placed: AsPlaced = False,
    profile: Profile = None,
    as_json: AsJson = False,
) -> None:
    """Order a suite so that failures are found soonest."""
    _print_forecasts(_rank(files, train, where, overhead, as_placed, profile), as_json)


def select(
    files: Files,
    train: Train = None,
    count: Annotated[int | None, typer.Option(min=0, help="At most this many tests.")] = None,
    time: Annotated[
        str | None, typer.Option("--time", metavar="TIME", help="At most this expected time, such as 2h.")
    ] = None,
    where: Where = None,
    overhead: Overhead = "30s",
    as_placed: AsPlaced = False,
    profile: Profile = None,
    as_json: AsJson = False,
) -> None:
    """Pick the tests worth running, best first. Without a limit it balances precision and recall."""
    time_s = None if time is None else _seconds("--time", time)
    ranked = _rank(files, train, where, overhead, as_placed, profile)

    from farm.regression.tools.farm_tool import choose

    chosen = choose(ranked, count, time_s)
    _print_forecasts(chosen, as_json)
    minutes = sum(forecast.expected_duration_s for forecast in chosen) / 60
    print(f"Selected {len(chosen)} of {len(ranked)} tests, for about {minutes:.1f} minutes.", file=sys.stderr)


@tool.command()
def serve(
    port: Annotated[int, typer.Option("--port", "-p", min=0, max=65535, help="0 takes a free one.")] = 4545,
    host: Annotated[str, typer.Option(help="0.0.0.0 lets anyone in, as a container needs.")] = "127.0.0.1",
    train: Train = None,
    where: Where = None,
    overhead: Overhead = "30s",
    as_placed: AsPlaced = False,
    profile: Profile = None,
) -> None:
    """Serve the gRPC interface of the 2025 selection and 2026 prioritisation competitions."""
    import signal
    from contextlib import suppress
    from functools import partial

    _require_extra()
    from farm.regression.tools.farm_tool import FarmTool
    from farm.regression.wire.server import start_server

    new_tool = partial(FarmTool, _seconds("--overhead", overhead), as_placed, profile)
    server, address = start_server("SDC Farm", new_tool, port, host, _training(train, where))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        print(f"Serving CompetitionTool on {address}", file=sys.stderr, flush=True)
        server.wait_for_termination()
    server.stop(grace=1).wait()


class SplitChoice(StrEnum):
    runs = "runs"
    tests = "tests"
    stored = "stored"


def evaluate(
    files: Files,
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
    where: Where = None,
    timeout: Annotated[str, typer.Option(metavar="TIME", help="A call that takes longer has failed.")] = "5m",
    address: Annotated[str | None, typer.Option(help="A Ray cluster's HOST:PORT, or auto.")] = None,
    as_json: AsJson = False,
) -> None:
    """Compare selectors and prioritisers on the same seeded splits of labelled tests."""
    from datetime import datetime

    _require_extra()
    from farm.regression.evaluation.preparation import prepare
    from farm.regression.evaluation.report import caveats
    from farm.regression.evaluation.results import prepare_folder, write_results
    from farm.regression.evaluation.splits import SplitPlan

    plan = SplitPlan(split and split.value, seed, train_share, train_size, suite_size)
    evaluation = prepare(files, where or (), tools, plan, repetitions, _seconds("--timeout", timeout))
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


def _rank(
    files: list[str],
    train: list[str] | None,
    where: list[str] | None,
    overhead: str,
    as_placed: bool,
    profile: Path | None,
) -> list["Forecast"]:
    _require_extra()
    from farm.regression.sources import read_suite
    from farm.regression.tools.farm_tool import FarmTool

    ranker = FarmTool(_seconds("--overhead", overhead), as_placed, profile)
    suite = read_suite(files)
    ranker.initialize(_training(train, where))
    print(ranker.predictor.explain(), file=sys.stderr)
    return ranker.rank(suite)


def _training(train: list[str] | None, where: list[str] | None) -> list["Case"]:
    from farm.core.errors import InputError
    from farm.regression.sources import read_labelled

    if where and not train:
        raise InputError("--where picks among the tests of --train, which is not given.")
    return read_labelled(train, where or ()) if train else []


def _require_extra() -> None:
    from farm.regression.extra import require_extra

    require_extra()


def _seconds(flag: str, written: str) -> float:
    """A bare number is seconds."""
    from farm.core.durations import parse_seconds
    from farm.core.errors import InputError

    try:
        return parse_seconds(f"{written}s" if written.replace(".", "", 1).isdecimal() else written)
    except InputError as error:
        raise InputError(f"{flag}: {error}") from None


def _print_forecasts(forecasts: list["Forecast"], as_json: bool) -> None:
    if not as_json:
        print(" rank  failure  seconds  id")
    for rank, (test_id, chance, seconds) in enumerate(forecasts, 1):
        if as_json:
            figures = {
                "failure_probability": float(f"{chance:.4g}"),
                "expected_duration_s": round(seconds, 2),
            }
            print(json.dumps({"id": test_id, "rank": rank} | figures))
        else:
            print(f"{rank:5}  {chance:7.1%}  {seconds:7.1f}  {one_line(test_id)}")
    sys.stdout.flush()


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
