"""`farm doctor`: whether this machine, or every node of a cluster, can run its simulator and a sandbox."""

import json
import socket
import textwrap
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer


def doctor(
    campaign: Annotated[str | None, typer.Argument(help="A campaign whose simulator is checked.")] = None,
    simulator: Annotated[
        str | None, typer.Option(help="As for `farm run`; overrides the campaign's.")
    ] = None,
    home: Annotated[Path | None, typer.Option(help="BeamNG.tech's folder.", show_default="BNG_HOME")] = None,
    address: Annotated[str | None, typer.Option(help="Check every node of this Ray cluster.")] = None,
    drive: Annotated[bool, typer.Option("--drive", help="Also drive an easy and a hard road.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object per finding.")] = False,
) -> None:
    """Check that BeamNG.tech or MetaDrive starts, and try a sandbox. Exits with 1 if a check fails."""
    from farm.core.errors import FarmError
    from farm.core.sandbox.cgroups import claim_delegated
    from farm.driving.campaign.loading import load_campaign, simulator_from_flag
    from farm.driving.simulators.doctor import Checkup, examine_sandbox
    from farm_actors.driving.doctor import on_cluster

    claim_delegated()
    loaded = load_campaign(campaign) if campaign else None
    given = simulator_from_flag(simulator) if simulator else None
    uses = (
        [(given or loaded.simulator_of(name), setup) for name, setup in loaded.setups.items()]
        if loaded
        else []
    )
    checkup = Checkup.of(uses or ([(given, None)] if given else []), home, drive)
    failed, heading = 0, None
    findings = (
        on_cluster(address, checkup)
        if address
        else chain(checkup.on_this_machine(), [(socket.gethostname(), examine_sandbox())])
    )
    for node, found in findings:
        failed += found.status == "fail"
        if as_json:
            print(json.dumps({"node": node, **found._asdict()}), flush=True)
            continue
        if node != heading:
            print(heading := node)
        advice = f"\nTo do: {found.advice}" if found.advice else ""
        text = textwrap.indent(found.detail + advice, " " * 21).lstrip()
        print(f"  {found.status:5} {found.check:12} {text}", flush=True)
    if failed:
        raise FarmError(f"{failed} check{'' if failed == 1 else 's'} failed.")
