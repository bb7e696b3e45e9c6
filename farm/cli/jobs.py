"""`farm submit`, `status`, `logs`, `cancel` and `fetch`."""

import json
import re
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from farm.cli import options as flag
from farm.core.errors import FarmError
from farm.core.wording import printable

if TYPE_CHECKING:
    from farm.operations.service.client import Client

JobId = Annotated[str, Argument(metavar="JOB", help="The id that `farm submit` printed.")]

_POLL_S = 0.5
_UNDER_WAY = ("queued", "running")


def submit(
    campaign: flag.CampaignSource = None,
    generator: flag.Generators = None,
    budget: flag.Budget = None,
    repetitions: flag.Repetitions = None,
    seed: flag.Seed = None,
    map_size: flag.MapSize = None,
    oob_tolerance: flag.Tolerance = None,
    speed_limit: flag.SpeedLimit = None,
    address: flag.FarmAddress = None,
    token_file: flag.TokenFile = None,
) -> None:
    """Send a campaign or a generator to a standing farm, and print the job's id."""
    from farm.driving.campaign.flags import campaign_from_flags, setup_from_flags, tools_from_flags
    from farm.driving.preflight import check_campaign
    from farm.operations.service.submission import pack

    setup = setup_from_flags(budget, repetitions, map_size, oob_tolerance, speed_limit)
    wanted = campaign_from_flags(campaign, tools_from_flags(generator or []), setup, seed)
    # Here too, so that errors name the author's own files.
    check_campaign(wanted)
    print(_standing_farm(address, token_file).post("/jobs", pack(wanted))["id"])


def status(
    what: Annotated[
        str | None, Argument(metavar="[JOB|DIR|URL]", help="One job, a results folder or a farm's address.")
    ] = None,
    address: flag.FarmAddress = None,
    token_file: flag.TokenFile = None,
    as_json: flag.AsJson = False,
) -> None:
    """Show a farm's health, jobs and simulators, or one job."""
    from farm.cli.progress import print_status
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
        print(_job_line(state))
    else:
        print_status(state)
        shown = {job["id"] for job in state["jobs"]}
        for job in state.get("submitted", ()):
            if job["id"] not in shown:
                print(_job_line(job))


def logs(
    job: JobId,
    follow: Annotated[bool, Option("--follow", "-f", help="Keep printing until the job ends.")] = False,
    address: flag.FarmAddress = None,
    token_file: flag.TokenFile = None,
) -> None:
    """Print a job's log."""
    client, offset = _standing_farm(address, token_file), 0
    while True:
        answer = client.get("/job/log", job=job, offset=offset)
        offset = answer["offset"]
        print(printable(answer["text"]), end="", flush=True)
        if not answer["text"]:
            if not follow or answer["status"] not in _UNDER_WAY:
                return
            time.sleep(_POLL_S)


def cancel(job: JobId, address: flag.FarmAddress = None, token_file: flag.TokenFile = None) -> None:
    """Stop a job. What finished can still be fetched."""
    client = _standing_farm(address, token_file)
    client.post("/job/cancel", job=job)
    print(_job_line(_wait_for(client, job)))


def fetch(
    job: JobId,
    out: Annotated[Path | None, Option(help="A new folder; by default, results/JOB.")] = None,
    wait: Annotated[bool, Option("--wait", help="Wait for the job to end first.")] = False,
    address: flag.FarmAddress = None,
    token_file: flag.TokenFile = None,
) -> None:
    """Download a job's results folder."""
    from farm.cli.terminal import print_summary
    from farm.engine.results.store import Store
    from farm.engine.results.writer import require_empty

    client = _standing_farm(address, token_file)
    state = client.get("/job", job=job)
    out = out or Path("results", state["id"])
    require_empty(Store(out))
    if wait:
        state = _wait_for(client, job)
    client.download(job, out)
    print_summary(str(out))
    if state["status"] == "failed":
        raise FarmError(f"The job failed, so these results are incomplete. {state['error']}")
    if state["status"] != "done":
        print(f"The job is {state['status']}, so these results are incomplete.", file=sys.stderr)


def _standing_farm(address: str | None, token_file: Path | None) -> "Client":
    from farm.operations.service.client import Client

    return Client.find(address, token_file, standing=True)


def _wait_for(client: "Client", job: str) -> dict[str, Any]:
    while (state := client.get("/job", job=job))["status"] in _UNDER_WAY:
        time.sleep(_POLL_S)
    return state


def _job_line(job: dict[str, Any]) -> str:
    words = [
        job["id"],
        job["campaign"],
        "paused" if job.get("paused") and job["status"] in _UNDER_WAY else job["status"],
    ]
    if "tests" in job:
        words.append(f"{job['progress']:.0%}, {sum(job['tests'].values())} tests, {job['obes']} OBEs")
    return printable("  ".join([*words, job["error"] or ""]).strip())


def _print_folder(folder: str, as_json: bool) -> None:
    from farm.cli.terminal import print_summary
    from farm.driving.results.summary import Results

    if as_json:
        results = Results(folder)
        print(json.dumps({"simulator": results.simulator, "tools": results.summary.to_dict("records")}))
    else:
        print_summary(folder)
