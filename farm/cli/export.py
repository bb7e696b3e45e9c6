"""`farm export`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from farm.core.wording import count_of


class Format(StrEnum):
    """What `farm export` can write."""

    COMPETITION = "competition"
    OPENDRIVE = "opendrive"


def export(
    location: Annotated[str, typer.Argument(metavar="DIR", help="A results folder.")],
    out: Annotated[
        Path, typer.Option(metavar="PATH", help="A new folder, which gets a sub-folder for each run.")
    ],
    form: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="What to write.")
    ] = Format.COMPETITION,
) -> None:
    """Write a results folder in the competition's layout, or its valid roads as OpenDRIVE."""
    from farm.engine.track import find_track, open_results

    if form is Format.COMPETITION:
        done = find_track(open_results(location).campaign.track).export(location, out)
    else:
        from farm.driving.formats.experiments import opendrive
        from farm.driving.formats.experiments.exporting import export_runs

        done = count_of(export_runs(location, out, opendrive.write_run), "valid road")
    print(f"Exported {done}.", file=sys.stderr)
    print(out)
