"""`farm report`."""

import json
import sys
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from farm.cli import options as flag
from farm.core.errors import InputError, suggest
from farm.core.wording import printable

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
            help="Your own measure of a run's (tests, obes); or score_2022 or score_2023.",
            rich_help_panel=_SCORING,
        ),
    ] = None,
    rank_by: Annotated[
        str | None,
        Option(
            metavar="MEASURE",
            help="What orders the leaderboard, if not coverage or distinct_avoidable.",
            rich_help_panel=_SCORING,
        ),
    ] = None,
    test: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The test of significance, if not the track's own: mann-whitney, wilcoxon or friedman.",
            rich_help_panel=_SCORING,
        ),
    ] = None,
    partial: Annotated[
        bool,
        Option("--partial", help="Also score unfinished and cancelled runs.", rich_help_panel=_SCORING),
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
    only: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Write just this table or figure, without a caption, to --out or --export.",
            rich_help_panel=_FILES,
        ),
    ] = None,
    force: flag.Force = False,
) -> None:
    """Score campaigns and write report.html."""
    from farm.driving.analysis.measures.coverage import DEFAULT_AXES, parse_axis
    from farm.driving.analysis.measures.measures import own_measure
    from farm.driving.analysis.measures.standings import Scoring
    from farm.driving.analysis.measures.summary import Summary
    from farm.driving.report.campaign import campaign_page
    from farm.engine.report.export import Wanted, parse_formats, write_files
    from farm.engine.statistics import DEFAULT_TEST, TESTS
    from farm.engine.track import StagedTrack, find_track, open_results

    if formats and export is None:
        raise InputError("--format: it chooses what --export writes; add --export FOLDER.")
    if (test := test and test.lower()) and test not in TESTS:
        raise InputError(f"--test {test}: there is no such test. {suggest(test, TESTS)}")
    wanted = Wanted(out, export, parse_formats(formats or []), force, as_json, only)
    first = open_results(folders[0])
    if isinstance(track := find_track(first.campaign.track), StagedTrack):
        if any((folders[1:], axis, measure, partial, rank_by)):
            raise InputError(
                f"{first.store}: the report of track {track.name} takes one folder, and no --axis, "
                "--measure, --rank-by or --partial."
            )
        page = track.page(first, test)
        notes, figures = page.warnings, track.summary(first.location) | {"verdicts": page.verdicts}
        written = write_files(lambda _: page, figures, [first.store], wanted)
        if out is None:
            with suppress(OSError):  # The page has been refused too, and that was said.
                first.write_summaries()
    else:
        with redirect_stdout(sys.stderr):  # An organizer's measure may print.
            axes = [parse_axis(text) for text in axis or []] or DEFAULT_AXES
            own = [own_measure(text) for text in measure or []]
            summary = Summary.of(folders, Scoring(axes, own, rank_by, partial, test or DEFAULT_TEST))
        notes, figures = summary.notes, summary.as_json() if as_json or export else {}
        stores = [folder.store for folder in summary.folders]
        written = write_files(lambda whole: campaign_page(summary, whole), figures, stores, wanted)
    for note in notes:
        print(printable(note), file=sys.stderr)
    print(*written, sep="\n", end="\n" if written else "", file=sys.stderr if as_json else sys.stdout)
    if as_json:
        print(json.dumps(figures, allow_nan=False))
