"""Drives a campaign's failures again, and stores what came of it."""

import json
import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from farm.core.errors import InputError
from farm.driving.campaign.loading import load_campaign, simulator_from_flag
from farm.driving.measures.runs import read_runs
from farm.driving.preflight import check_campaign
from farm.driving.results.eras import eras_in
from farm.driving.results.folder import ResultsFolder
from farm.driving.simulators.era import Era, era_of, mismatch
from farm.driving.simulators.spec import SimulatorSpec
from farm.driving.verification.verdicts import Failure, different_roads, verdicts
from farm.engine.report.table import Column, Table, to_csv
from farm.engine.results.layout import safe_name

_log = logging.getLogger(__name__)

Row = dict[str, Any]

VERDICTS_FILE = "verification.csv"


def simulator_for(results: ResultsFolder, flag: str | None) -> SimulatorSpec | None:
    """The simulator that `--simulator` names. None leaves each setup its own."""
    if flag is None and "imported" in results.manifest:
        raise InputError(
            f"{results.store}: these results were imported; name what drives them with --simulator."
        )
    return None if flag is None else simulator_from_flag(flag)


def drive_again(
    failures: list[Failure],
    spec: SimulatorSpec | None,
    times: int,
    out: Path,
    cluster: AbstractContextManager[object],
    run_campaign: Callable[..., Any],
) -> list[Row]:
    """Replay the failures into the new folder `out`, and return a verdict on each.

    `run_campaign` is `farm.run`, called while `cluster` is open. A campaign drives every tool under every
    setup, so each setup's failures get their own.
    """
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out}: this already exists and is not an empty folder. Choose another --out.")
    by_setup: dict[str, list[Failure]] = {}
    for failure in failures:
        by_setup.setdefault(failure.run.key.setup, []).append(failure)
    with TemporaryDirectory() as trial:  # Bad input must show before Ray starts, and leave nothing behind.
        for own in by_setup.values():
            check_campaign(load_campaign(_campaign(own, spec, times, Path(trial, "roads.jsonl"))))
    found_in, warned = eras_in(failures[0].run.folder), set[str]()
    for name in by_setup if spec else ():
        _warn(found_in[name], era_of(spec) if spec else None, warned)
    rows = []
    with cluster:
        for count, (name, own) in enumerate(by_setup.items(), 1):
            stem = f"{count}-{safe_name(name)}"
            campaign = _campaign(own, spec, times, out / "roads" / f"{stem}.jsonl")
            again = ResultsFolder.open(run_campaign(campaign, out=out / stem).location)
            # A release that the options don't name is known only now.
            _warn(found_in[name], eras_in(again)[name], warned)
            rows += verdicts(own, read_runs(again))
    _save(rows, simulators_in(rows), out / VERDICTS_FILE)
    return rows


def _warn(found_in: Era | None, driven_in: Era | None, warned: set[str]) -> None:
    if (warning := mismatch(found_in, driven_in)) and warning not in warned:
        warned.add(warning)
        _log.warning(warning)


def simulators_in(rows: list[Row], column: str = "simulator") -> str:
    """The simulators that drove the failures again, or with `found_on` those that found them."""
    return " + ".join(dict.fromkeys(row[column] for row in rows))


def _campaign(
    failures: list[Failure], spec: SimulatorSpec | None, times: int, roads_file: Path
) -> dict[str, Any]:
    """Write the roads of one setup's failures, and return the campaign that replays them."""
    roads, run = different_roads(failures), failures[0].run
    lines = (
        json.dumps({"id": str(n), "road_points": road.tolist()}) + "\n" for n, road in enumerate(roads, 1)
    )
    roads_file.parent.mkdir(parents=True, exist_ok=True)
    roads_file.write_text("".join(lines), encoding="utf-8")
    changes = {"budget": f"{len(roads)} tests", "generation_budget": "1h", "repetitions": times}
    return {
        "name": f"verify {run.folder.campaign.name}"[:200],
        "simulator": spec or run.folder.campaign.simulator_of(run.key.setup),
        "tools": {"replay": {"generator": "replay", "params": {"path": str(roads_file.resolve())}}},
        "setups": {run.key.setup: run.setup.model_dump(mode="json") | changes},
    }


def _save(rows: list[Row], simulator: str, path: Path) -> None:
    keys = [key for key in rows[0] if key != "simulator"]
    cells = [[" ".join(row[key]) if key == "outcomes" else row[key] for key in keys] for row in rows]
    path.write_bytes(
        to_csv(Table(path.stem, "Verification", [Column(key) for key in keys], cells), simulator)
    )
