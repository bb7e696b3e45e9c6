"""`farm show`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from farm.cli import options as flag
from farm.core.errors import InputError


def show(
    folder: Annotated[str, Argument(metavar="DIR", help="A results folder.")],
    tool: Annotated[str | None, Option(help="The tool's name.")] = None,
    setup: Annotated[str | None, Option(help="The setup's name.")] = None,
    repetition: Annotated[int | None, Option(help="The run, from 1.")] = None,
    index: Annotated[int | None, Option(help="The test, from 1; by default the first failure.")] = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="A .html or .gif file to play, or a .svg, .pdf or .png; by default an SVG here.",
            rich_help_panel="Files",
        ),
    ] = None,
    force: flag.Force = False,
) -> None:
    """Draw or play one test: its road, the car's trajectory, and its trace against time."""
    from farm.driving.analysis.measures.runs import read_runs
    from farm.driving.report.show import PLAYBACK_FORMATS, draw_test, file_of_test, pick
    from farm.driving.results.folder import ResultsFolder
    from farm.engine.report.export import FIGURE_FORMATS, save

    ending = out.suffix.lower().lstrip(".") if out else "svg"
    if ending not in (*FIGURE_FORMATS, *PLAYBACK_FORMATS):
        raise InputError(f"--out {out}: the name must end in .html, .gif, .svg, .pdf or .png.")
    run, position = pick(read_runs(ResultsFolder.open(folder)), tool, setup, repetition, index)
    path = out or Path(f"{draw_test(run, position).name}.svg")
    save({path: file_of_test(run, position, ending)}, force)
    print(path)
