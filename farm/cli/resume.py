"""`farm resume`."""

import sys
from typing import Annotated

from typer import Argument, Option

from farm.cli import options as flag
from farm.core.errors import InputError


def resume(
    folder: Annotated[str, Argument(metavar="DIR", help="A results folder, or its s3:// URI.")],
    campaign: Annotated[
        str | None, Option(help="The campaign file again, with tools or setups added.")
    ] = None,
    generator: Annotated[list[str] | None, Option("--generator", "-g", help="Add this generator.")] = None,
    repetitions: flag.Repetitions = None,
    redo: Annotated[
        list[str] | None, Option(metavar="TOOL", help="Supersede a tool's runs and run it afresh.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would be done.")] = False,
    instances: flag.Instances = None,
    address: flag.RayAddress = None,
    metrics_port: flag.MetricsPort = None,
    metrics_host: flag.MetricsHost = "127.0.0.1",
    linger: flag.Linger = None,
    log_format: flag.Logging = flag.LogFormat.text,
) -> None:
    """Finish an interrupted campaign, or extend a finished one. Stored tests are not driven again."""
    from farm.cli.terminal import Terminal, carry_out
    from farm.core.wording import printable
    from farm.driving.campaign.flags import tools_from_flags, with_simulator_flags
    from farm.driving.results.folder import ResultsFolder
    from farm.driving.results.source import with_kept_source
    from farm.engine.campaign.checking import changed
    from farm.engine.planning.loading import load_any_campaign
    from farm.engine.planning.resuming import mend, plan_resume
    from farm.engine.track import open_results
    from farm_actors.launch.one_off import Options

    results = open_results(folder)
    if isinstance(results, ResultsFolder) and not campaign:
        with_kept_source(results)
    wanted = load_any_campaign(campaign) if campaign else results.campaign
    added = tools_from_flags(generator or [])
    if added and wanted.track != "driving":
        raise InputError(f"{folder}: track {wanted.track} has no generators. Add tools with --campaign.")
    for name in added.keys() & wanted.tools.keys():
        if added.pop(name).generator != wanted.tools[name].generator:
            raise InputError(
                f"{folder}: it already has another tool named '{name}'. Use --campaign to name yours."
            )
    changes = {
        "tools": {**wanted.tools, **added},
        "setups": {
            name: changed(setup, {"repetitions": repetitions}) for name, setup in wanted.setups.items()
        },
    }
    plan, lines = plan_resume(
        results, with_simulator_flags(changed(wanted, changes), None, instances), redo or []
    )
    print(printable("\n".join(lines)), file=sys.stdout if dry_run else sys.stderr, flush=True)
    if dry_run:
        return
    mend(results, plan)
    if plan.finished_tools == plan.campaign.tools.keys():
        Terminal(plan).ended(complete=True)
    else:
        carry_out(plan, Options(address, metrics_host, metrics_port, linger), log_format)
