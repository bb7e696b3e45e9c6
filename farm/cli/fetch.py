"""`farm fetch`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from farm.cli import options as flag
from farm.core.errors import FarmError


def fetch(
    job: flag.JobId,
    out: Annotated[Path | None, Option(help="A new folder; by default, results/JOB.")] = None,
    wait: Annotated[bool, Option("--wait", help="Wait for the job to end first.")] = False,
    address: flag.FarmAddress = None,
    token_file: flag.TokenFile = None,
) -> None:
    """Download a job's results folder."""
    from farm.cli.terminal import print_summary
    from farm.engine.results.store import Store
    from farm.engine.results.writer import require_empty
    from farm.operations.service.client import Client

    client = Client.find(address, token_file, standing=True)
    state = client.get("/job", job=job)
    out = out or Path("results", state["id"])
    require_empty(Store(out))
    if wait:
        state = client.wait_for(job)
    client.download(out, "/job/results", job=job)
    print_summary(str(out))
    if state["status"] == "failed":
        raise FarmError(f"The job failed, so these results are incomplete. {state['error']}")
    if state["status"] != "done":
        print(f"The job is {state['status']}, so these results are incomplete.", file=sys.stderr)
