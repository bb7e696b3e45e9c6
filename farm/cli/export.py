"""`farm export`."""

import sys
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from farm.core.wording import count_of


class Format(StrEnum):
    """What `farm export` can write."""

    COMPETITION = "competition"
    OPENDRIVE = "opendrive"
    OPENSCENARIO = "openscenario"


def export(
    location: Annotated[str, typer.Argument(metavar="DIR", help="A results folder.")],
    out: Annotated[
        Path, typer.Option(metavar="PATH", help="A new folder, which gets a sub-folder for each run.")
    ],
    form: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="What to write.")
    ] = Format.COMPETITION,
) -> None:
    """Write a results folder in the competition's layout, or its valid tests as OpenDRIVE or OpenSCENARIO."""
    from farm.engine.track import find_track, open_results

    if form is Format.COMPETITION:
        done = find_track(open_results(location).campaign.track).export(location, out)
    else:
        from farm.driving.formats.experiments import opendrive
        from farm.driving.formats.experiments.exporting import export_runs

        is_whole = form is Format.OPENSCENARIO
        count = export_runs(location, out, partial(opendrive.write_run, with_scenarios=is_whole))
        done = count_of(count, "valid test" if is_whole else "valid road")
    print(f"Exported {done}.", file=sys.stderr)
    print(out)
