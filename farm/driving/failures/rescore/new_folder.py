"""Writes a campaign's results as they are under another tolerance."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from farm.core.errors import InputError
from farm.driving.failures.rescore.rejudging import rejudged
from farm.driving.failures.workspace import CarryOut, Conditions, Workspace
from farm.driving.oracle.records import Finding, TestRecord
from farm.driving.results.folder import ResultsFolder
from farm.driving.scenario.packing import unpack_test
from farm.engine.campaign.identity import differences
from farm.engine.campaign.runs import RunKey
from farm.engine.results.layout import safe_name
from farm.engine.results.manifest import Manifest, new_manifest
from farm.engine.results.store import is_uri


def rescore(folder: ResultsFolder, tolerance: float, out: str, carry_out: CarryOut) -> int:
    """Write the new results folder, and return how many roads had to be driven again for it."""
    if "imported" in folder.manifest:
        raise InputError(f"{folder.store}: these results were imported, so their drives can't be carried on.")
    if is_uri(out):
        raise InputError(f"--out {out}: give a folder on this machine.")
    folder.warn_of_gaps()
    campaign, endings, counts = folder.campaign, folder.endings(), folder.stored_counts()
    undecided: dict[str, dict[bytes, None]] = {}
    for key in folder.runs():
        for record, finding in _judged(folder, key, counts, tolerance):
            if finding is None:
                undecided.setdefault(key.setup, {})[record.road_points] = None
    _require_unchanged(folder, list(undecided))
    conditions = {
        name: Conditions(
            campaign.setups[name].conditions.replacing(oob_tolerance=tolerance), campaign.simulator_of(name)
        )
        for name in undecided
    }
    asked = {"results": [folder.manifest.get("id"), counts.total()], "tolerance": tolerance}
    workspace = Workspace(Path(out), "rescore", conditions, asked, carry_out)
    driven: dict[tuple[str, bytes], Finding] = {}
    for count, (name, roads) in enumerate(undecided.items(), 1):
        again = workspace.replay(f"{count}-{safe_name(name)}", list(map(unpack_test, roads)), [name])
        driven |= {(name, record.road_points): record.finding for record in again.records(again.runs()[0])}

    def records(key: RunKey) -> Iterator[TestRecord]:
        for record, finding in _judged(folder, key, counts, tolerance):
            new = finding or driven[key.setup, record.road_points]
            is_on_the_clock = campaign.setups[key.setup].budget.kind == "wall"
            longer_s = 0.0 if is_on_the_clock else new.duration_s - record.finding.duration_s
            yield record._replace(finding=new, charged_s=record.charged_s + longer_s)

    workspace.publish(
        _manifest(folder, tolerance), ((key, records(key), endings.get(key)) for key in folder.runs())
    )
    return len(driven)


def _judged(
    folder: ResultsFolder, key: RunKey, counts: Counter[RunKey], tolerance: float
) -> Iterator[tuple[TestRecord, Finding | None]]:
    """A run's tests as far as they were counted, since a campaign under way gains more."""
    for record in islice(folder.records(key), counts[key]):
        yield record, rejudged(record, folder.campaign.setups[key.setup], tolerance)


def _require_unchanged(folder: ResultsFolder, setups: list[str]) -> None:
    then, now = folder.identities(), folder.campaign.identities() if setups else {}
    for name in setups:
        if changed := differences(then[name], now[name]):
            raise InputError(
                f"{folder.store}: this tolerance needs new drives, but the {' and the '.join(changed)} of "
                f"setup '{name}' changed, and two versions don't mix. Undo the change."
            )


def _manifest(folder: ResultsFolder, tolerance: float) -> Manifest:
    old, setups = folder.manifest, folder.campaign.setups
    campaign = folder.campaign.replacing(
        setups={name: setup.replacing(oob_tolerance=tolerance) for name, setup in setups.items()}
    )
    identities = {
        name: identity | {"conditions": identity["conditions"] | {"oob_tolerance": tolerance}}
        for name, identity in folder.identities().items()
    }
    return new_manifest(campaign, folder.runs(), old["sources"], folder.simulator) | {
        "shard": old.get("shard"),
        "identities": identities,
        "rescored": old.get("id"),
        "steered_by": old.get("steered_by") or {name: setup.oob_tolerance for name, setup in setups.items()},
    }
