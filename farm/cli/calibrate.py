"""`farm calibrate`: fit the built-in simulator to drives recorded on BeamNG."""

import json
import os
from pathlib import Path
from typing import Annotated

import typer

from farm.cli.printing import say

_START_HELP = (
    "The profile to start from and compare with: beamng-0.26, beamng-0.39 (inferred from BeamNG's Lua, "
    "checked against no recording), or a file."
)


def calibrate(
    recorded: Annotated[
        list[str],
        typer.Argument(
            metavar="RECORDED...",
            help="A results folder made on BeamNG, or tests.parquet and traces.parquet, or their folder.",
        ),
    ],
    out: Annotated[Path, typer.Option(help="The profile to write.")] = Path("profile.json"),
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Start from unfitted values, not the default profile.")
    ] = False,
    start_from: Annotated[str | None, typer.Option("--profile", help=_START_HELP)] = None,
    sample: Annotated[int, typer.Option(min=1, help="The most tests of each source to fit to.")] = 150,
    rounds: Annotated[int, typer.Option(min=1, help="The most steps in each of the fit's two stages.")] = 10,
    any_simulator: Annotated[
        bool, typer.Option("--any-simulator", help="Accept results that weren't made on BeamNG.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace the profile if it exists.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as one JSON object.")] = False,
) -> None:
    """Fit the built-in simulator to drives recorded on BeamNG."""
    _check_destination(out, force)

    from dataclasses import asdict

    from farm.driving.analysis.calibration.calibrate import calibrate as fit_and_measure
    from farm.driving.analysis.calibration.figures import table
    from farm.driving.analysis.calibration.reading import read_recordings
    from farm.driving.results.eras import mismatches, stored_in
    from farm.driving.simulators.builtin.parameters import Parameters
    from farm.driving.simulators.builtin.profile import Profile, load_profile
    from farm.driving.simulators.era import Era, era_of_profile

    start = load_profile(start_from)
    if from_scratch:
        start = Profile(Parameters(), graph=start.graph)
    recordings = read_recordings(recorded, any_simulator)
    folders = stored_in(recorded)
    for warning in mismatches(folders, era_of_profile(start_from, start.graph)):
        say(f"{warning} The figures before the fit are this profile's; choose another with --profile.")
    profile, before, after = fit_and_measure(recordings, start, sample, rounds, say)
    for warning in mismatches(folders, Era("the fitted profile", profile.graph)):
        say(warning)
    profile.write(out)
    if as_json:
        figures = {
            when: {source: asdict(values) for source, values in sources.items()}
            for when, sources in (("before", before), ("after", after))
        }
        print(json.dumps({"profile": str(out), "version": profile.version} | figures))
    else:
        print(f"On the tests kept apart, before the fit:\n{table(before)}\n\nAfter the fit:\n{table(after)}")
    say(f"Wrote {profile.version}. In a campaign: simulator: {{kind: builtin, profile: {out}}}")


def _check_destination(out: Path, force: bool) -> None:
    """Before the fit, which takes minutes."""
    from farm.core.errors import InputError

    if out.is_dir():
        raise InputError(f"{out}: this is a folder; give --out a file name.")
    if out.exists() and not force:
        raise InputError(f"{out}: the file exists. Choose another --out, or pass --force to replace it.")
    if not out.parent.is_dir() or not os.access(out if out.exists() else out.parent, os.W_OK):
        raise InputError(f"{out}: its folder doesn't exist, or the file can't be written.")
