"""`farm status`."""

import json
import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from farm.cli import options as flag
from farm.cli.printing import job_line
from farm.core.wording import count_of


def status(
    what: Annotated[
        str | None, Argument(metavar="[JOB|DIR|URL]", help="One job, a results folder or a farm's address.")
    ] = None,
    search: Annotated[
        str | None, Option(help="List a standing farm's jobs with these words in id, name, owner or status.")
    ] = None,
    page: Annotated[
        int | None, Option(min=1, help="List a standing farm's jobs, 50 ended ones a page.")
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
    is_list = not is_job and bool(search or page)
    client = Client.find(address if is_job else what or address, token_file, standing=is_job or is_list)
    path = "/job" if is_job else "/jobs" if is_list else "/status.json"
    state = client.get(path, job=what) if is_job else client.get(path, search=search, page=page)
    if as_json:
        print(json.dumps(state))
    elif is_job:
        print(job_line(state))
    else:
        if not is_list:
            print_status(state)
        shown = {job["id"] for job in state.get("jobs", ())}
        for job in state.get("submitted", ()):
            if job["id"] not in shown:
                print(job_line(job))
        if older := state.get("older"):
            print(f"\n{count_of(older, 'older job')}: add --page {(page or 1) + 1}, or --search WORDS.")
        elif is_list and not state["submitted"]:
            print("No such jobs.")


def _print_folder(folder: str, as_json: bool) -> None:
    from farm.cli.terminal import print_summary
    from farm.engine.track import find_track, open_results

    if as_json:
        print(json.dumps(find_track(open_results(folder).campaign.track).summary(folder)))
    else:
        print_summary(folder)
