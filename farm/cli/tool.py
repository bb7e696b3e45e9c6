"""`farm tool`."""

import sys
from typing import Annotated

import typer

from farm.cli import options as flag
from farm.regression.extra import require_extra

tool = typer.Typer(help="The farm's selector and prioritiser as a competition entry.", no_args_is_help=True)


@tool.command()
def serve(
    port: Annotated[int, typer.Option("--port", "-p", min=0, max=65535, help="0 takes a free one.")] = 4545,
    host: Annotated[str, typer.Option(help="0.0.0.0 lets anyone in, as a container needs.")] = "127.0.0.1",
    train: flag.Train = None,
    where: flag.Where = None,
    overhead: flag.Overhead = "30s",
    as_placed: flag.AsPlaced = False,
    profile: flag.Profile = None,
) -> None:
    """Serve the gRPC interface of the 2025 selection and 2026 prioritisation competitions."""
    import signal
    from contextlib import suppress
    from functools import partial

    require_extra()
    from farm.regression.suites import cautions, training_tests
    from farm.regression.tools.farm_tool import FarmTool
    from farm.regression.wire.server import start_server

    for caution in cautions(train or [], as_placed, profile):
        print(caution, file=sys.stderr)
    new_tool = partial(FarmTool, flag.seconds("--overhead", overhead), as_placed, profile)
    server, address = start_server("SDC Farm", new_tool, port, host, training_tests(train, where))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        print(f"Serving CompetitionTool on {address}", file=sys.stderr, flush=True)
        server.wait_for_termination()
    server.stop(grace=1).wait()
