"""`farm import` and `farm export`: other tools' files in and out."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Format(StrEnum):
    """What `farm export` can write."""

    COMPETITION = "competition"
    OPENDRIVE = "opendrive"


def import_results(
    paths: Annotated[
        list[str],
        typer.Argument(
            metavar="PATH...", help="Files or folders of the old pipeline, SDC-Scissor or Frenetic."
        ),
    ],
    out: Annotated[str, typer.Option(metavar="DIR", help="The new results folder.")],
    tool: Annotated[str | None, typer.Option(help="Enter all runs under this tool name.")] = None,
    simulator: Annotated[str | None, typer.Option(help="What drove the tests whose files don't say.")] = None,
) -> None:
    """Turn other tools' results into a results folder, with its report."""
    from farm.driving.exchange.importing import import_runs
    from farm.driving.report.write import write_report
    from farm.driving.results.folder import ResultsFolder

    manifest = import_runs(paths, out, tool, simulator)
    results = ResultsFolder.open(out)
    tests, runs = len(results.table("tests", ["index"])), len(manifest["seeds"])
    print(
        f"Imported {_count(tests, 'test')} of {_count(runs, 'run')}; simulator: {results.simulator}.",
        file=sys.stderr,
    )
    write_report(out)
    print(f"{results.store}/report.html")


def export_results(
    location: Annotated[str, typer.Argument(metavar="DIR", help="A results folder.")],
    out: Annotated[
        Path, typer.Option(metavar="PATH", help="A new folder, which gets a sub-folder for each run.")
    ],
    form: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="What to write.")
    ] = Format.COMPETITION,
) -> None:
    """Write a results folder in the competition's layout, or its valid roads as OpenDRIVE."""
    from farm.driving.exchange import competition
    from farm.driving.exchange.exporting import export_runs
    from farm.driving.road_files.opendrive import writer as opendrive

    if form is Format.COMPETITION:
        done = _count(export_runs(location, out, competition.write_run), "test")
    else:
        done = _count(export_runs(location, out, opendrive.write_run), "valid road")
    print(f"Exported {done}.", file=sys.stderr)
    print(out)


def _count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
