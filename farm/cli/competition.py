"""`farm competition`."""

import json
from typing import Annotated

import typer

from farm.cli import options as flag

competition = typer.Typer(no_args_is_help=True, help="Open, close and follow a standing farm's competitions.")

Name = Annotated[str, typer.Argument(metavar="NAME")]


@competition.command("open")
def open_(
    name: Name,
    campaign: Annotated[str, typer.Argument(help="A campaign file or preset. Its tools are not used.")],
    address: flag.FarmAddress = None,
    token_file: flag.TokenFile = None,
) -> None:
    """Take entries under a campaign's setups and seed."""
    from farm.driving.campaign.flags import campaign_from_flags, tools_from_flags
    from farm.operations.service.client import Client
    from farm.operations.service.submission import pack

    rules = campaign_from_flags(campaign, tools_from_flags(["random"]), {})
    Client.find(address, token_file, standing=True).post("/competitions", pack(rules), name=name)


@competition.command()
def close(name: Name, address: flag.FarmAddress = None, token_file: flag.TokenFile = None) -> None:
    """Take no more entries."""
    from farm.operations.service.client import Client

    Client.find(address, token_file, standing=True).post("/competitions/close", name=name)


@competition.command("list")
def list_(address: flag.FarmAddress = None, token_file: flag.TokenFile = None) -> None:
    """Print a JSON line for each competition, with its setups and its leaderboard."""
    from farm.operations.service.client import Client

    for one in Client.find(address, token_file, standing=True).get("/competitions")["competitions"]:
        print(json.dumps(one))
