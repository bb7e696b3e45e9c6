"""`farm verify`."""

import json
import sys
import time
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from farm.cli.options import RayAddress
from farm.core.wording import one_line

if TYPE_CHECKING:
    from farm.driving.measures.verification import Failure
    from farm.driving.simulators.spec import SimulatorSpec

Row = dict[str, Any]

_VERDICTS = ("reproduced", "flaky", "not reproduced", "not driven")


def verify(
    folder: Annotated[str, Argument(metavar="DIR", help="A results folder.")],
    simulator: Annotated[
        str | None, Option(help="builtin, beamng, FILE.py:CLASS or YAML; by default the campaign's own.")
    ] = None,
    times: Annotated[int, Option(min=1, max=1000, help="How often each failure is driven.")] = 1,
    tool: Annotated[str | None, Option(help="Only this tool's failures.")] = None,
    setup: Annotated[str | None, Option(help="Only this setup's failures.")] = None,
    distinct: Annotated[bool, Option("--distinct", help="Skip OBEs that repeat one of their run.")] = False,
    out: Annotated[Path | None, Option(help="A new folder; by default below results/.")] = None,
    address: RayAddress = None,
    as_json: Annotated[bool, Option("--json", help="Print a JSON line per failure.")] = False,
) -> None:
    """Drive a campaign's failures again, and report which reproduce."""
    from farm.core.errors import InputError
    from farm.driving.campaign.loading import simulator_from_flag
    from farm.driving.measures.runs import matching, read_runs
    from farm.driving.measures.verification import failures_of
    from farm.driving.results.folder import ResultsFolder

    results = ResultsFolder.open(folder)
    if simulator is None and "imported" in results.manifest:
        raise InputError(
            f"{results.store}: these results were imported; name what drives them with --simulator."
        )
    spec = results.campaign.simulator if simulator is None else simulator_from_flag(simulator)
    found = failures_of(matching(matching(read_runs(results), "tool", tool), "setup", setup), distinct)
    failures = [failure for failure in found if len(failure.road)]
    if len(failures) < len(found):
        _say(f"{len(found) - len(failures)} failures were imported without their road, and can't be driven.")
    if not failures:
        _say(f"{results.store}: there is no failure to drive again.")
        return
    out = out or Path("results", time.strftime("verify-%Y%m%d-%H%M%S"))
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out}: this already exists and is not an empty folder. Choose another --out.")
    rows = _drive_again(failures, spec, times, out, address)
    _save(rows, spec.label, out / "verification.csv")
    if as_json:
        print(*map(json.dumps, rows), sep="\n")
    else:
        _print_totals(rows)
    count = sum(row["verdict"] == "reproduced" for row in rows)
    _say(f"{count} of {len(rows)} failures reproduce on {spec.label}; see {out / 'verification.csv'}.")


def _drive_again(
    failures: "list[Failure]", spec: "SimulatorSpec", times: int, out: Path, address: str | None
) -> list[Row]:
    """A campaign drives every tool under every setup, so each setup's failures get their own."""
    from tempfile import TemporaryDirectory

    import farm
    from farm.driving.campaign.loading import load_campaign
    from farm.driving.measures.runs import read_runs
    from farm.driving.measures.verification import verdicts
    from farm.driving.preflight import check_campaign
    from farm.driving.results.folder import ResultsFolder
    from farm.engine.results.layout import safe_name
    from farm_actors.cluster.start import connect

    by_setup: dict[str, list[Failure]] = {}
    for failure in failures:
        by_setup.setdefault(failure.run.key.setup, []).append(failure)
    with TemporaryDirectory() as trial:  # Bad input must show before Ray starts, and leave nothing behind.
        for own in by_setup.values():
            check_campaign(load_campaign(_campaign(own, spec, times, Path(trial, "roads.jsonl"))))
    rows = []
    with connect(address):
        for count, (name, own) in enumerate(by_setup.items(), 1):
            stem = f"{count}-{safe_name(name)}"
            campaign = _campaign(own, spec, times, out / "roads" / f"{stem}.jsonl")
            location = farm.run(campaign, out=out / stem, address=address).location
            rows += verdicts(own, read_runs(ResultsFolder.open(location)))
    return rows


def _campaign(
    failures: "list[Failure]", spec: "SimulatorSpec", times: int, roads_file: Path
) -> dict[str, Any]:
    """Write the roads of one setup's failures, and return the campaign that replays them."""
    from farm.driving.measures.verification import different_roads

    roads, run = different_roads(failures), failures[0].run
    lines = (
        json.dumps({"id": str(n), "road_points": road.tolist()}) + "\n" for n, road in enumerate(roads, 1)
    )
    roads_file.parent.mkdir(parents=True, exist_ok=True)
    roads_file.write_text("".join(lines), encoding="utf-8")
    changes = {"budget": f"{len(roads)} tests", "generation_budget": "1h", "repetitions": times}
    return {
        "name": f"verify {run.folder.campaign.name}"[:200],
        "simulator": spec,
        "tools": {"replay": {"generator": "replay", "params": {"path": str(roads_file.resolve())}}},
        "setups": {run.key.setup: run.setup.model_dump(mode="json") | changes},
    }


def _save(rows: list[Row], simulator: str, path: Path) -> None:
    from farm.engine.report.table import Column, Table, to_csv

    keys = [key for key in rows[0] if key != "simulator"]
    cells = [[" ".join(row[key]) if key == "outcomes" else row[key] for key in keys] for row in rows]
    path.write_bytes(
        to_csv(Table(path.stem, "Verification", [Column(key) for key in keys], cells), simulator)
    )


def _print_totals(rows: list[Row]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    totals: dict[tuple[str, str], Counter[str]] = {}
    for row in rows:
        totals.setdefault((row["tool"], row["setup"]), Counter())[row["verdict"]] += 1
    numbers = (Column(heading, justify="right") for heading in ("failures", *_VERDICTS))
    title = f"Found on {rows[0]['found_on']}, driven again on {rows[0]['simulator']}"
    table = Table("tool", "setup", *numbers, title=title, title_justify="left", box=None)
    for names, counts in totals.items():
        table.add_row(*map(one_line, names), str(counts.total()), *(str(counts[word]) for word in _VERDICTS))
    Console(markup=False, emoji=False, highlight=False).print(table)


def _say(message: str) -> None:
    print(message, file=sys.stderr)
