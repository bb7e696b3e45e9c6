"""`farm competition`."""

import json
import re
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from farm.cli import options as flag
from farm.core.errors import InputError

if TYPE_CHECKING:
    from farm.operations.service.client import Client

competition = typer.Typer(no_args_is_help=True, help="Host or enter a competition on a standing farm.")

Name = Annotated[str, Argument(metavar="NAME")]


@competition.command("open")
def open_(
    name: Name,
    campaign: Annotated[str, Argument(help="A campaign file or preset. Its tools are not used.")],
    final: Annotated[
        str | None, Option(help="The hidden final's campaign. Its tools are the baselines.")
    ] = None,
    deadline: Annotated[
        str | None, Option(help="Such as 2027-03-01T23:59-12:00; without a zone, local time.")
    ] = None,
    entries: Annotated[int | None, Option(min=1, help="The most entries for each author.")] = None,
    address: flag.FarmAddress = None,
    token_file: flag.TokenFile = None,
) -> None:
    """Take entries under a campaign's setups and seed. Without --final, the final only has a secret seed."""
    from farm.engine.campaign.base import BaseCampaign
    from farm.engine.campaign.section import normal_key
    from farm.engine.planning.loading import campaign_of, read_campaign_file
    from farm.operations.service.submission import pack

    phases: list[BaseCampaign] = []
    for source in filter(None, (campaign, final)):
        values, path, lines = read_campaign_file(source)
        values = {key: value for key, value in values.items() if phases or normal_key(key) != "tools"}
        baseline = {} if "tools" in map(normal_key, values) else {"tools": {"random": "random"}}
        phases.append(campaign_of(values | baseline, path, lines))
    query = {"name": name, "deadline": deadline and _moment(deadline), "entries": entries}
    _client(address, token_file).post("/competitions", pack(*phases), **query)


@competition.command()
def enter(
    name: Name,
    tool: Annotated[Path, Argument(exists=True, help="A file, a folder or a zip.")],
    entry: Annotated[str | None, Option(help="A generator's FILE.py:OBJECT, or a server's file.")] = None,
    address: flag.FarmAddress = None,
    token_file: flag.TokenFile = None,
) -> None:
    """Enter a tool of any track, and print the job's id."""
    from farm.engine.bundle import bundle

    content, filename = (
        (bundle(tool), f"{tool.resolve().name}.zip") if tool.is_dir() else (tool.read_bytes(), tool.name)
    )
    query = {"filename": filename, "entry": entry, "competition": name}
    print(_client(address, token_file).post("/jobs/upload", content, **query)["id"])


@competition.command()
def choose(
    job: flag.JobId,
    undo: Annotated[bool, Option("--undo", help="Let your latest entry count again.")] = False,
    address: flag.FarmAddress = None,
    token_file: flag.TokenFile = None,
) -> None:
    """Have this entry count and go to the final, rather than your latest."""
    _client(address, token_file).post("/job/choose", job=job, undo=undo)


@competition.command("deadline")
def deadline_(
    name: Name,
    when: Annotated[str, Argument(help="As for `open --deadline`.")],
    address: flag.FarmAddress = None,
    token_file: flag.TokenFile = None,
) -> None:
    """Move an open competition's deadline."""
    _client(address, token_file).post("/competitions/deadline", name=name, deadline=_moment(when))


@competition.command()
def close(name: Name, address: flag.FarmAddress = None, token_file: flag.TokenFile = None) -> None:
    """Take no more entries and run the final, or carry on with one that was cut short."""
    _client(address, token_file).post("/competitions/close", name=name)


@competition.command()
def fetch(
    name: Name,
    out: Annotated[Path, Option(help="A new folder.")],
    wait: Annotated[bool, Option("--wait", help="Wait for the final to end first.")] = False,
    address: flag.FarmAddress = None,
    token_file: flag.TokenFile = None,
) -> None:
    """Download everything: rules, rankings, and the code, log and results of each entry and of the final."""
    from farm.engine.results.store import Store
    from farm.engine.results.writer import require_empty

    require_empty(Store(out))
    client = _client(address, token_file)
    if wait:
        client.wait_for_final(name)
    client.download(out, "/competitions/results", name=name)


@competition.command("list")
def list_(address: flag.FarmAddress = None, token_file: flag.TokenFile = None) -> None:
    """Print a JSON line for each competition, with its setups, its leaderboard and its final."""
    for one in _client(address, token_file).get("/competitions")["competitions"]:
        print(json.dumps(one))


def _client(address: str | None, token_file: Path | None) -> "Client":
    from farm.operations.service.client import Client

    return Client.find(address, token_file, standing=True)


def _moment(text: str) -> str:
    """A day without a time lasts to its end, also in a zone that follows it."""
    whole = re.sub(r"^[\d-]{8,10}(?=$|Z$|[-+]\d\d:)", r"\g<0>T23:59:59", text)
    try:
        return datetime.fromisoformat(whole).astimezone().isoformat()
    except (ValueError, OverflowError):
        raise InputError(f"{text}: write a deadline like 2027-03-01 or 2027-03-01T12:00Z.") from None
