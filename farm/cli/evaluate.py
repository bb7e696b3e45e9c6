"""`farm evaluate`."""

import json
import time
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from farm.cli import options as flag
from farm.cli.printing import say
from farm.core.errors import InputError
from farm.regression.extra import require_extra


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
        str | None, typer.Option(help="A new folder, or an s3:// URI.", show_default="evaluation-DATE-TIME")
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
    address: Annotated[
        str | None,
        typer.Option(help="A Ray cluster's HOST:PORT, or auto; or a standing farm's URL, to submit."),
    ] = None,
    token_file: flag.TokenFile = None,
    shard: flag.Shard = None,
    metrics_port: flag.MetricsPort = None,
    metrics_host: flag.MetricsHost = "127.0.0.1",
    as_json: flag.JsonLines = False,
) -> None:
    """Compare selectors and prioritisers on the same seeded splits of labelled tests."""
    require_extra()
    from farm.cli.submit import send
    from farm.cli.terminal import carry_out
    from farm.engine.planning.loading import campaign_from
    from farm.engine.planning.plan import plan_campaign
    from farm.engine.results.layout import REPORT
    from farm.engine.results.store import shown
    from farm.regression.evaluation.entrants import DEFAULT_TOOLS, parse_entrants
    from farm.regression.evaluation.results import EvaluationFolder
    from farm_actors.launch.one_off import Options

    timeout_s = flag.seconds("--timeout", timeout)
    sizes = {"train_share": train_share, "train_size": train_size, "suite_size": suite_size}
    values = {
        "track": "regression",
        "name": "evaluation",
        "seed": seed,
        "source": files,
        "where": where or [],
        "tools": dict(parse_entrants(tools or DEFAULT_TOOLS, timeout_s)),
        "setups": {
            "default": {"repetitions": repetitions, "split": split and split.value, "timeout": timeout_s}
            | sizes
        },
    }
    campaign = campaign_from(values, "The command line", Path.cwd())
    if address and address.startswith(("http://", "https://")):
        if out or shard:
            raise InputError(
                "A standing farm runs the whole job and keeps its results; leave out --out and --shard."
            )
        send(campaign, address, token_file)
        return
    plan = plan_campaign(campaign, out or time.strftime("evaluation-%Y%m%d-%H%M%S"), shard)
    carry_out(plan, Options(address, metrics_host, metrics_port), table=not as_json)
    if as_json:
        for line in EvaluationFolder.open(plan.location).means():
            print(json.dumps(line))
        say(f"Report: {shown(plan.location)}/{REPORT}")
