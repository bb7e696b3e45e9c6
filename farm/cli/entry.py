"""`farm.run`: a campaign from Python or a notebook."""

import os
import signal
from typing import Any

from farm.cli.terminal import Terminal
from farm.driving.campaign.cells import with_code_in_files
from farm.driving.campaign.loading import load_campaign
from farm.driving.report.notebook.results import Results
from farm.engine.planning.plan import plan_campaign
from farm_actors.launch.one_off import Options, run_campaign


def run(
    campaign: str | os.PathLike[str] | dict[str, Any],
    out: str | os.PathLike[str] | None = None,
    *,
    address: str | None = None,
    metrics_port: int | None = None,
    quiet: bool = False,
) -> Results:
    """Run a campaign, given as a file, a preset's name or a mapping with a file's keys.

    A mapping may hold generators and agents themselves; those from a cell are written to `farm-cells/`.
    Results go to `out`, a new or empty folder or an `s3://` URI, or else below `results/`. Ray is started
    for the call, unless `address` names a cluster or it is running already. Ctrl-C keeps what finished.
    """
    if isinstance(campaign, dict):
        campaign = with_code_in_files(campaign)
    plan = plan_campaign(load_campaign(campaign), out)
    terminal = Terminal(plan, live=not quiet, table=False)
    stopped_by = run_campaign(plan, Options(address, metrics_port=metrics_port), terminal)
    if stopped_by == signal.SIGINT:
        raise KeyboardInterrupt
    if stopped_by:
        raise SystemExit(128 + stopped_by)
    return Results(plan.location)
