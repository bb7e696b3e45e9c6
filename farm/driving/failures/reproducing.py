"""Runs a results folder's campaign again, and tells which tests differ."""

from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from farm.core.errors import InputError
from farm.core.user_code.reference import split_reference
from farm.driving.analysis.measures.runs import read_runs
from farm.driving.campaign.campaign import Campaign
from farm.driving.results.folder import ResultsFolder
from farm.driving.results.source import kept_campaign, read_contents
from farm.engine.planning.plan import Plan, plan_campaign
from farm.engine.planning.resuming import plan_resume
from farm.engine.results.layout import MANIFEST, SOURCE
from farm.engine.results.store import Store

_COMPARED = [
    "road_points",
    "scenario",
    "outcome",
    "failure",
    "avoidable",
    "duration_s",
    "max_oob",
    "min_oob_distance",
    "min_gap_m",
]
# Processors differ in the last bits.
_TOLERANCE = 1e-6


def campaign_to_repeat(folder: ResultsFolder, scratch: Path) -> tuple[Campaign, list[str]]:
    """The campaign, with its files copied to `scratch`, and what may make its tests differ.

    No code is run.
    """
    if folder.manifest.keys() & {"imported", "rescored"}:
        raise InputError(
            f"{folder.store}: these results were imported or rescored, so no campaign made them."
        )
    for name in folder.store.names(SOURCE):
        Store(scratch).write(name.removeprefix(f"{SOURCE}/"), folder.store.read(name))
    campaign, contents = kept_campaign(folder.store, scratch) or folder.campaign, read_contents(folder.store)
    notes = [f"{SOURCE}/{name} was not kept, since {why}." for name, why in contents["left_out"].items()]
    if any(setup.budget.kind == "wall" for setup in campaign.setups.values()):
        notes.append("Under a budget on the clock, the number of tests depends on the machine.")
    missing = []
    for name, version in contents["packages"].items():
        here = None
        with suppress(metadata.PackageNotFoundError):
            here = metadata.version(name)
        if here is None:
            missing.append(f"{name}=={version}")
        elif here != version:
            notes.append(f"It ran with {name} {version}, and here is {here}.")
    if missing:
        notes.append(f"This Python lacks {', '.join(missing)}. Tools and agents get that through `pip`.")
    return _with_packages(campaign, missing) if missing else campaign, notes


def _with_packages(campaign: Campaign, pins: list[str]) -> Campaign:
    def given(part: Any, code: str | None) -> Any:
        return (
            part.replacing(pip=pins)
            if split_reference(code or "") and not (part.pip or part.python)
            else part
        )

    return campaign.replacing(
        tools={name: given(tool, tool.generator) for name, tool in campaign.tools.items()},
        setups={
            name: setup.replacing(agent_options=given(setup.agent_options, setup.agent))
            for name, setup in campaign.setups.items()
        },
    )


def plan_repetition(folder: ResultsFolder, campaign: Campaign, out: str) -> Plan:
    """Into a new folder, or into that of an earlier try."""
    mark = {"reproduces": folder.manifest.get("id")}
    if Store(out).exists(MANIFEST) and mark.items() <= (begun := ResultsFolder.open(out)).manifest.items():
        return plan_resume(begun, campaign, [])[0]
    plan = plan_campaign(campaign, out, folder.manifest.get("shard"))
    plan.manifest.update(mark)
    return plan


def differences(old: ResultsFolder, new: ResultsFolder) -> Iterator[dict[str, Any]]:
    """A row for each test: its key, and what `differs`, if anything.

    An unfinished run counts as far as it got.
    """
    again = {run.key: run.test_rows for run in read_runs(new)}
    for run in read_runs(old):
        ours, theirs = run.test_rows, again.get(run.key, run.test_rows[:0])
        count = max(len(ours), len(theirs)) if run.is_over else len(ours)
        rows = [table.select(_COMPARED).to_pylist() for table in (ours, theirs)]
        for row in range(count):
            pair = [own[row] for own in rows if row < len(own)]
            names = (
                ["its existence"]
                if len(pair) < 2
                else [key for key in pair[0] if not _is_same(*(one[key] for one in pair))]
            )
            yield {**run.key._asdict(), "index": row + 1, "differs": ", ".join(names)}


def _is_same(old: Any, new: Any) -> bool:
    if old == new or not (isinstance(old, float | list) and isinstance(new, float | list)):
        return bool(old == new)
    return np.shape(old) == np.shape(new) and np.allclose(old, new, 0, _TOLERANCE, equal_nan=True)
