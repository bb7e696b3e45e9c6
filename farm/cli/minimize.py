"""`farm minimize`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from farm.cli import options as flag
from farm.cli.printing import say
from farm.core.wording import count_of, one_line


def minimize(
    folder: Annotated[str, Argument(metavar="DIR", help="A results folder.")],
    tool: Annotated[str | None, Option(help="The tool's name.")] = None,
    setup: Annotated[str | None, Option(help="The setup's name.")] = None,
    repetition: Annotated[int | None, Option(help="The run, from 1.")] = None,
    index: Annotated[int | None, Option(help="The test, from 1; by default the first failure.")] = None,
    every: Annotated[bool, Option("--all", help="Every failure that fits, not only the first.")] = False,
    max_drives: Annotated[int, Option(min=5, max=10_000, help="For each failure.")] = 60,
    simulator: Annotated[
        str | None, Option(metavar="SPEC", help="As for `farm run`; by default the campaign's own.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A new folder, or one to finish; by default below results/.")
    ] = None,
    address: flag.RayAddress = None,
    as_json: flag.JsonLines = False,
) -> None:
    """Shrink a failing road to the least that still fails on the same side at the same bend."""
    from farm.cli.own_campaigns import own_campaigns
    from farm.driving.failures.minimize import minimizing
    from farm.driving.failures.verify.changes import changes_since
    from farm.driving.failures.verify.replaying import conditions_of, simulator_for
    from farm.driving.failures.verify.verdicts import chosen_failures
    from farm.driving.results.folder import ResultsFolder
    from farm.driving.results.source import with_kept_source
    from farm_actors.launch.one_off import Options

    results = with_kept_source(ResultsFolder.open(folder))
    spec = simulator_for(results, simulator)
    failures = chosen_failures(results, tool, setup, repetition, index)[: None if every else 1]
    if not failures:
        say(f"{results.store}: there is no failure to shrink.")
        return
    conditions = conditions_of(failures, spec)
    for change in changes_since(results, conditions, spec):
        say(change)
    with own_campaigns(Options(address)) as carry_out:
        lines, path = minimizing.minimize(failures, conditions, max_drives, out, carry_out)
    print(*map(json.dumps if as_json else _in_words, lines), sep="\n")
    confirmed = sum(line["confirmed"] for line in lines)
    say(f"{confirmed} of {count_of(len(lines), 'failure')} confirmed; see {path / minimizing.ROADS_FILE}.")


def _in_words(line: dict[str, Any]) -> str:
    name = one_line(f"{line['tool']}, setup {line['setup']}, run {line['repetition']}, test {line['index']}")
    effort = f"{count_of(line['drives'], 'drive')} on {line['simulator']}"
    if not line["confirmed"]:
        return f"{name}: left as it is, since it didn't fail that way again in {effort}."
    if scenario := line.get("scenario"):
        values = (f"{key} {value}" for key, value in scenario.get("parameters", {}).items())
        kept = ", ".join([count_of(len(scenario.get("others", ())), "other road user"), *values])
        return one_line(f"{name}: down to {kept}, in {effort}.")
    lengths = f"{line['original_length_m']:.0f} m to {line['length_m']:.0f} m"
    return f"{name}: from {lengths} and {len(line['road_points'])} points, in {effort}."
