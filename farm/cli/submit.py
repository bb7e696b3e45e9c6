"""`farm submit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from farm.cli import options as flag

if TYPE_CHECKING:
    from farm.engine.campaign.base import BaseCampaign


def submit(
    campaign: flag.CampaignSource = None,
    generator: flag.Generators = None,
    budget: flag.Budget = None,
    repetitions: flag.Repetitions = None,
    seed: flag.Seed = None,
    map_size: flag.MapSize = None,
    oob_tolerance: flag.Tolerance = None,
    speed_limit: flag.SpeedLimit = None,
    competition: Annotated[
        str | None, Option(help="Enter the generator, under the competition's setups.")
    ] = None,
    address: flag.FarmAddress = None,
    token_file: flag.TokenFile = None,
) -> None:
    """Send a campaign or a generator to a standing farm, and print the job's id."""
    from farm.driving.campaign.flags import campaign_from_flags, setup_from_flags, tools_from_flags

    setup = setup_from_flags(budget, repetitions, map_size, oob_tolerance, speed_limit)
    send(
        campaign_from_flags(campaign, tools_from_flags(generator or []), setup, seed),
        address,
        token_file,
        competition,
    )


def send(
    campaign: "BaseCampaign", address: str | None, token_file: Path | None, competition: str | None = None
) -> None:
    """Submit a campaign of any track, and print the job's id."""
    from farm.engine.track import find_track
    from farm.operations.service.client import Client
    from farm.operations.service.submission import pack

    # Here too, so that errors name the author's own files.
    find_track(campaign.track).check_to_submit(campaign)
    print(
        Client.find(address, token_file, standing=True).post(
            "/jobs", pack(campaign), competition=competition
        )["id"]
    )
