"""`farm select`."""

from typing import Annotated

import typer

from farm.cli import options as flag
from farm.cli.printing import print_forecasts, say
from farm.regression.extra import require_extra


def select(
    files: flag.RoadFiles,
    train: flag.Train = None,
    count: Annotated[int | None, typer.Option(min=0, help="At most this many tests.")] = None,
    time: Annotated[
        str | None, typer.Option("--time", metavar="TIME", help="At most this expected time, such as 2h.")
    ] = None,
    where: flag.Where = None,
    overhead: flag.Overhead = "30s",
    as_placed: flag.AsPlaced = False,
    profile: flag.Profile = None,
    as_json: flag.JsonLines = False,
) -> None:
    """Pick the tests worth running, best first. Without a limit it balances precision and recall."""
    time_s = None if time is None else flag.seconds("--time", time)
    require_extra()
    from farm.regression.suites import rank_suite
    from farm.regression.tools.farm_tool import choose

    ranked = rank_suite(files, train, where, flag.seconds("--overhead", overhead), as_placed, profile, say)
    chosen = choose(ranked, count, time_s)
    print_forecasts(chosen, as_json)
    minutes = sum(forecast.expected_duration_s for forecast in chosen) / 60
    say(f"Selected {len(chosen)} of {len(ranked)} tests, for about {minutes:.1f} minutes.")
