"""`farm status`."""

import json
import re
from pathlib import Path
from typing import Annotated

from typer import Argument

from farm.cli import options as flag
from farm.cli.printing import job_line


def status(
    what: Annotated[
        str | None, Argument(metavar="[JOB|DIR|URL]", help="One job, a results folder or a farm's address.")
    ] = None,
    address: flag.FarmAddress = None,
    token_file: flag.TokenFile = None,
    as_json: flag.AsJson = False,
) -> None:
    """Show a farm's health, jobs and simulators, or one job."""
    from farm.operations.monitoring.terminal import print_status
    from farm.operations.service import directory
    from farm.operations.service.client import Client

    if (
        what
        and Path(what).is_dir()
        and str(Path(what).resolve()) not in {f.location for f in directory.running()}
    ):
        _print_folder(what, as_json)
        return
    is_job = bool(what and not Path(what).is_dir() and not re.search(r"[:./]", what))
    client = Client.find(address if is_job else what or address, token_file, standing=is_job)
    state = client.get("/job", job=what) if is_job else client.get("/status.json")
    if as_json:
        print(json.dumps(state))
    elif is_job:
        print(job_line(state))
    else:
        print_status(state)
        shown = {job["id"] for job in state["jobs"]}
        for job in state.get("submitted", ()):
            if job["id"] not in shown:
                print(job_line(job))


def _print_folder(folder: str, as_json: bool) -> None:
    from farm.cli.terminal import print_summary
    from farm.engine.track import find_track, open_results

    if as_json:
        print(json.dumps(find_track(open_results(folder).campaign.track).summary(folder)))
    else:
        print_summary(folder)
