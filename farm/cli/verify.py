"""`farm verify`."""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from farm.cli.options import RayAddress
from farm.cli.printing import say
from farm.core.wording import one_line

_VERDICTS = ("reproduced", "flaky", "not reproduced", "not driven")


def verify(
    folder: Annotated[str, Argument(metavar="DIR", help="A results folder.")],
    simulator: Annotated[
        str | None, Option(help="A kind, FILE.py:CLASS or YAML; by default the campaign's own.")
    ] = None,
    times: Annotated[int, Option(min=1, max=1000, help="How often each failure is driven.")] = 1,
    perturb: Annotated[
        int, Option(min=0, max=1000, metavar="N", help="Also drive N slightly different copies of each road.")
    ] = 0,
    tool: Annotated[str | None, Option(help="Only this tool's failures.")] = None,
    setup: Annotated[str | None, Option(help="Only this setup's failures.")] = None,
    distinct: Annotated[bool, Option("--distinct", help="Skip OBEs that repeat one of their run.")] = False,
    out: Annotated[
        Path | None, Option(help="A new folder, or one to finish; by default below results/.")
    ] = None,
    address: RayAddress = None,
    as_json: Annotated[bool, Option("--json", help="Print a JSON line per failure.")] = False,
) -> None:
    """Drive a campaign's failures again, and report which reproduce."""
    from farm.cli.own_campaigns import own_campaigns
    from farm.driving.analysis.measures.runs import matching, read_runs
    from farm.driving.failures.verify.changes import changes_since
    from farm.driving.failures.verify.replaying import drive_again, simulator_for, simulators_in
    from farm.driving.failures.verify.verdicts import failures_of
    from farm.driving.results.folder import ResultsFolder
    from farm.driving.results.source import with_kept_source
    from farm_actors.launch.one_off import Options

    results = with_kept_source(ResultsFolder.open(folder))
    spec = simulator_for(results, simulator)
    found = failures_of(matching(matching(read_runs(results), "tool", tool), "setup", setup), distinct)
    failures = [failure for failure in found if len(failure.road)]
    if len(failures) < len(found):
        say(f"{len(found) - len(failures)} failures were imported without their road, and can't be driven.")
    if not failures:
        say(f"{results.store}: there is no failure to drive again.")
        return
    for line in changes_since(results, (failure.run.key.setup for failure in failures), spec):
        say(line)
    with own_campaigns(Options(address), reports=True) as carry_out:
        rows, file = drive_again(failures, spec, times, perturb, out, carry_out)
    if as_json:
        print(*map(json.dumps, rows), sep="\n")
    else:
        _print_totals(rows)
    count = sum(row["verdict"] == "reproduced" for row in rows)
    say(f"{count} of {len(rows)} failures reproduce on {simulators_in(rows)}; see {file}.")


def _print_totals(rows: list[dict[str, Any]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    from farm.driving.analysis.measures.robustness import ROBUST_FROM
    from farm.driving.failures.verify.replaying import simulators_in

    totals: dict[tuple[str, str], Counter[str]] = {}
    for row in rows:
        is_robust = (row.get("robustness") or 0) >= ROBUST_FROM
        counts = totals.setdefault((row["tool"], row["setup"]), Counter())
        counts.update(["failures", row["verdict"], *["robust"] * is_robust])
    words = ["failures", *_VERDICTS, *["robust"] * ("robustness" in rows[0])]
    numbers = (Column(heading, justify="right") for heading in words)
    title = f"Found on {simulators_in(rows, 'found_on')}, driven again on {simulators_in(rows)}"
    table = Table("tool", "setup", *numbers, title=title, title_justify="left", box=None)
    for names, counts in totals.items():
        table.add_row(*map(one_line, names), *(str(counts[word]) for word in words))
    Console(markup=False, emoji=False, highlight=False).print(table)
