"""`farm import`."""

import sys
from typing import Annotated

import typer

from farm.core.wording import count_of


def import_(
    paths: Annotated[
        list[str],
        typer.Argument(
            metavar="PATH...", help="Files or folders of the old pipeline, SDC-Scissor, Frenetic or JUGE."
        ),
    ],
    out: Annotated[str, typer.Option(metavar="DIR", help="The new results folder.")],
    tool: Annotated[str | None, typer.Option(help="Enter all runs under this tool name.")] = None,
    simulator: Annotated[str | None, typer.Option(help="What drove the tests whose files don't say.")] = None,
) -> None:
    """Turn other tools' results into a results folder, with its report."""
    from farm.driving.formats.experiments.importing import import_runs
    from farm.driving.report.write import write_report
    from farm.driving.results.folder import ResultsFolder
    from farm.engine.results.store import Store
    from farm.java.juge.importing import import_juge, is_from_juge

    if is_from_juge(paths):
        from farm.cli import terminal

        print(
            f"Imported {count_of(import_juge(paths, out, tool, simulator), 'run')} of JUGE.", file=sys.stderr
        )
        terminal.write_report(out)
        print(f"{Store(out)}/report.html")
        return
    manifest = import_runs(paths, out, tool, simulator)
    results = ResultsFolder.open(out)
    tests, runs = len(results.table("tests", ["index"])), len(manifest["seeds"])
    print(
        f"Imported {count_of(tests, 'test')} of {count_of(runs, 'run')}; simulator: {results.simulator}.",
        file=sys.stderr,
    )
    write_report(out)
    print(f"{results.store}/report.html")
