"""Drives a campaign's failures again, and stores what came of it."""

import logging
from collections import Counter
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from farm.core.errors import InputError
from farm.driving.analysis.measures.robustness import store_robustness
from farm.driving.analysis.measures.runs import read_runs
from farm.driving.campaign.identity import file_digest, identity_of
from farm.driving.campaign.loading import simulator_from_flag
from farm.driving.failures.verify.perturbing import perturbed
from farm.driving.failures.verify.verdicts import FailedTest, by_setup, different_roads, digest_of, verdicts
from farm.driving.failures.workspace import CarryOut, Conditions, Workspace
from farm.driving.results.eras import eras_in
from farm.driving.results.folder import ResultsFolder
from farm.driving.scenario.packing import Test
from farm.driving.simulators.era import Era, era_of, mismatch
from farm.driving.simulators.spec import SimulatorSpec
from farm.engine.campaign.identity import differences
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


def conditions_of(failures: list[FailedTest], spec: SimulatorSpec | None) -> dict[str, Conditions]:
    """The failures' own setups, by name, on `spec` or else on their own simulators."""
    campaign = failures[0].run.folder.campaign
    return {
        name: Conditions(campaign.setups[name].conditions, spec or campaign.simulator_of(name))
        for name in by_setup(failures)
    }


def drive_again(
    failures: list[FailedTest],
    spec: SimulatorSpec | None,
    times: int,
    perturb: int,
    out: Path | None,
    carry_out: CarryOut,
) -> tuple[list[Row], Path]:
    """Replay the failures, and `perturb` copies of each. Returns a verdict on each, and the file of those."""
    asked = {"failures": digest_of(failures), "number of drives": [times, perturb]}
    workspace = Workspace(out, "verify", conditions_of(failures, spec), asked, carry_out, VERDICTS_FILE)
    found_in, warned = eras_in(failures[0].run.folder), set[str]()
    for name in workspace.conditions if spec else ():
        _warn(found_in[name], era_of(spec) if spec else None, warned)
    rows = []
    for count, (name, own) in enumerate(by_setup(failures).items(), 1):
        stem = f"{count}-{safe_name(name)}"
        again = workspace.replay(stem, different_roads(own), [name], times)
        # A release that the options don't name is known only now.
        _warn(found_in[name], eras_in(again)[name], warned)
        own_rows = verdicts(own, read_runs(again))
        if perturb:
            shares = _robustness(workspace, f"{stem}-perturbed", name, different_roads(own), perturb)
            for row, failure in zip(own_rows, own, strict=True):
                row["robustness"] = shares[failure.test.tobytes()]
            _leave_for_the_report(own, shares, spec)
        rows += own_rows
    return rows, workspace.write(VERDICTS_FILE, _as_csv(rows))


def _robustness(
    workspace: Workspace, name: str, setup: str, roads: list[Test], count: int
) -> dict[bytes, float | None]:
    """By road, the share of its copies that fail, among those with a verdict. None if there are none."""
    copies = {road.tobytes(): perturbed(road, workspace.conditions[setup].setup, count) for road in roads}
    outcomes: list[str] = []
    if every := [copy for own in copies.values() for copy in own]:
        outcomes = read_runs(workspace.replay(name, every, [setup]))[0].column("outcome").tolist()
    remaining = iter(outcomes)
    counts = {road: Counter(islice(remaining, len(own))) for road, own in copies.items()}
    return {
        road: own["fail"] / judged if (judged := own["fail"] + own["pass"]) else None
        for road, own in counts.items()
    }


def _leave_for_the_report(
    failures: list[FailedTest], shares: dict[bytes, float | None], spec: SimulatorSpec | None
) -> None:
    """Only what the campaign's own simulator found, since the report names that one."""
    folder, setup = failures[0].run.folder, failures[0].run.key.setup
    conditions = folder.campaign.setups[setup].conditions
    if spec and differences(folder.identities()[setup], identity_of(spec, conditions, file_digest)):
        return
    try:
        for run, own in groupby(failures, lambda failure: failure.run):
            store_robustness(run, ((one.test, shares[one.test.tobytes()]) for one in own))
    except OSError as error:
        _log.warning("%s: the robustness can't be kept here for the report (%s).", folder.store, error)


def _warn(found_in: Era | None, driven_in: Era | None, warned: set[str]) -> None:
    if (warning := mismatch(found_in, driven_in)) and warning not in warned:
        warned.add(warning)
        _log.warning(warning)


def simulators_in(rows: list[Row], column: str = "simulator") -> str:
    """The simulators that drove the failures again, or with `found_on` those that found them."""
    return " + ".join(dict.fromkeys(row[column] for row in rows))


def _as_csv(rows: list[Row]) -> bytes:
    keys = [key for key in rows[0] if key != "simulator"]
    cells = [[" ".join(row[key]) if key == "outcomes" else row[key] for key in keys] for row in rows]
    table = Table("verification", "Verification", [Column(key) for key in keys], cells)
    return to_csv(table, simulators_in(rows))
