"""`farm report`."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from farm.cli import options as flag
from farm.core.errors import InputError

_SCORING, _FILES = "Scoring", "Files"


def report(
    folders: Annotated[list[str], Argument(metavar="DIR...", help="Results folders, finished or not.")],
    as_json: Annotated[bool, Option("--json", help="Print each tool's means as JSON.")] = False,
    axis: Annotated[
        list[str] | None,
        Option(
            metavar="FEATURE[:LOW:HIGH][:BINS]",
            help="An axis of the feature map; give one for each.",
            rich_help_panel=_SCORING,
        ),
    ] = None,
    measure: Annotated[
        list[str] | None,
        Option(
            metavar="FILE.py:FUNCTION",
            help="Your own measure of a run's (tests, obes).",
            rich_help_panel=_SCORING,
        ),
    ] = None,
    rank_by: Annotated[
        str, Option(metavar="MEASURE", help="What orders the leaderboard.", rich_help_panel=_SCORING)
    ] = "coverage",
    partial: Annotated[
        bool,
        Option(
            "--partial", help="Score runs that didn't finish as far as they got.", rich_help_panel=_SCORING
        ),
    ] = False,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Where the page goes, if not DIR/report.html.", rich_help_panel=_FILES),
    ] = None,
    export: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Also write every table and figure here.", rich_help_panel=_FILES),
    ] = None,
    formats: Annotated[
        list[str] | None,
        Option(
            "--format",
            help="Of the export: csv, latex, svg, pdf, png. By default all but png.",
            rich_help_panel=_FILES,
        ),
    ] = None,
    force: flag.Force = False,
) -> None:
    """Score campaigns and write report.html."""
    from farm.cli.terminal import write_report
    from farm.driving.analysis.measures.coverage import DEFAULT_AXES, parse_axis
    from farm.driving.analysis.measures.measures import own_measure
    from farm.driving.analysis.measures.standings import Scoring
    from farm.driving.analysis.measures.summary import Summary
    from farm.driving.report.write import write_files
    from farm.engine.report.export import parse_formats
    from farm.engine.results.layout import REPORT
    from farm.engine.track import find_track, open_results

    if len(folders) == 1 and (results := open_results(folders[0])).campaign.track != "driving":
        track = find_track(results.campaign.track)
        if any((axis, measure, partial, out, export, formats)):
            raise InputError(
                f"{results.store}: the report of track {results.campaign.track} takes only --json."
            )
        write_report(results.location)
        print(f"{results.store}/{REPORT}", file=sys.stderr if as_json else sys.stdout)
        if as_json:
            print(json.dumps(track.summary(results.location)))
        return
    if formats and export is None:
        raise InputError("--format: it chooses what --export writes; add --export FOLDER.")
    endings = parse_formats(formats or [])
    with redirect_stdout(sys.stderr):  # An organizer's measure may print.
        axes = [parse_axis(text) for text in axis or []] or DEFAULT_AXES
        summary = Summary.of(
            folders, Scoring(axes, [own_measure(text) for text in measure or []], rank_by, partial)
        )
    for note in summary.notes:
        print(note, file=sys.stderr)
    written = write_files(summary, out, export, endings, force, as_json)
    print(*written, sep="\n", end="\n" if written else "", file=sys.stderr if as_json else sys.stdout)
    if as_json:
        print(json.dumps(summary.as_json(), allow_nan=False))
