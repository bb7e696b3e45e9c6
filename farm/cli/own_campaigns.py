"""The farm on which `farm estimate`, `compare`, `minimize`, `verify` and `rescore` run their campaigns."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import typer

from farm.cli.printing import say
from farm.cli.terminal import Terminal
from farm.driving.failures.workspace import CarryOut
from farm.engine.planning.plan import Plan
from farm_actors.cluster.start import connect
from farm_actors.launch.one_off import Options, run_campaign


class _Progress(Terminal):
    """The command has its own closing words, and mostly its own report."""

    def __init__(self, plan: Plan, report: bool) -> None:
        super().__init__(plan, table=False)
        self._report = report

    def ended(self, complete: bool) -> None:
        if not complete:
            say("Stopped. The same command carries on from here.")
        elif self._report:
            super().ended(complete)


@contextmanager
def own_campaigns(options: Options, reports: bool = False) -> Iterator[CarryOut]:
    """Give a function that runs plans on one cluster, which starts only once there is something to drive."""
    with ExitStack() as cluster:

        def carry_out(plan: Plan) -> None:
            cluster.enter_context(connect(options.address))
            if stopped_by := run_campaign(plan, options, _Progress(plan, reports)):
                raise typer.Exit(128 + stopped_by)

        yield carry_out
