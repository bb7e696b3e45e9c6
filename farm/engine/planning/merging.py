"""Joining shards into the results of an unsharded campaign."""

import logging
import os
from collections.abc import Sequence
from typing import Any

from farm.core.errors import InputError
from farm.engine.campaign.identity import UNKNOWN, Identity, differences, unchecked
from farm.engine.campaign.runs import RunKey
from farm.engine.results import layout
from farm.engine.results.folder import BaseFolder
from farm.engine.results.lock import FolderLock
from farm.engine.results.manifest import new_manifest
from farm.engine.results.store import Store
from farm.engine.results.upgrade import copy_upgraded
from farm.engine.results.writer import require_empty
from farm.engine.track import find_track, open_results

_log = logging.getLogger("farm")
_ADVICE = "`farm report` compares the folders of different campaigns."


def merge(locations: Sequence[str], out: str | os.PathLike[str]) -> list[RunKey]:
    """Copy the shards into a new folder, and return the runs that are still unfinished there."""
    shards = [open_results(location) for location in locations]
    for shard in shards:
        _require_same_campaign(shards[0], shard)
    identities = _common_identities(shards)
    _require_disjoint(shards)
    require_empty(Store(out))
    first = shards[0].manifest
    campaign = shards[0].campaign
    manifest = new_manifest(campaign, None, first["sources"], first["simulator"]) | {
        "versions": first["versions"],
        "identities": identities,
    }
    for rescored in (shard.manifest for shard in shards if "steered_by" in shard.manifest):
        manifest["rescored"] = rescored.get("rescored")
        manifest["steered_by"] = manifest.get("steered_by", {}) | rescored["steered_by"]
    with find_track(campaign.track).writer(os.fspath(out), manifest) as writer:
        for shard in shards:
            _copy(shard, writer.folder)
    ended = writer.folder.endings()
    return [key for key in writer.folder.runs() if key not in ended]


def _require_same_campaign(first: BaseFolder[Any], shard: BaseFolder[Any]) -> None:
    if "imported" in shard.manifest:
        raise InputError(f"{shard.store}: these results were imported, so they are no shard. {_ADVICE}")
    if first.outdated() != shard.outdated():
        old = first if first.outdated() else shard
        raise InputError(f"{old.store}: old and new results don't mix. {old.outdated()} Then merge NEW.")
    ours, theirs = (
        {"track": folder.campaign.track}
        | folder.campaign.comparable()
        | {"tools' source": folder.manifest["sources"], "repetitions": set(folder.campaign.runs())}
        for folder in (first, shard)
    )
    if differences := [key for key in ours if ours[key] != theirs.get(key)]:
        raise InputError(
            f"{shard.store}: not a shard of the same campaign as {first.store}; "
            f"they differ in their {differences[0]}. {_ADVICE}"
        )


def _common_identities(shards: list[BaseFolder[Any]]) -> dict[str, Identity]:
    """Each setup's identity, on which all the shards that have results under it must agree."""
    common: dict[str, Identity] = {}
    holders: dict[str, BaseFolder[Any]] = {}
    for shard in shards:
        decided = shard.setups_with_results()
        for name, identity in shard.identities().items():
            if name not in decided:
                continue
            known, holder = common.setdefault(name, identity), holders.setdefault(name, shard)
            if changed := differences(known, identity):
                raise InputError(
                    f"{shard.store}: not a shard of the same campaign as {holder.store}; they differ in the "
                    f"{' and the '.join(changed)} of setup '{name}'. {_ADVICE}"
                )
            if holder is not shard and (unknown := unchecked(known, identity)):
                _log.warning(
                    "Setup '%s': the %s can't be compared without digests.", name, " and the ".join(unknown)
                )
            common[name] = identity | {part: value for part, value in known.items() if value != UNKNOWN}
    return shards[0].identities() | common


def _require_disjoint(shards: list[BaseFolder[Any]]) -> None:
    holders: dict[RunKey, BaseFolder[Any]] = {}
    for shard in shards:
        for key in shard.runs():
            if holders.setdefault(key, shard) is not shard:
                raise InputError(
                    f"{shard.store}: run {key} is also in {holders[key].store}. Give each shard once."
                )
        FolderLock(shard.store).require_free()


def _copy(shard: BaseFolder[Any], target: BaseFolder[Any]) -> None:
    # In the writer's order, so that an interrupted merge is an interrupted campaign.
    is_older = shard.manifest["format_version"] < target.manifest["format_version"]
    set_aside = (layout.SUPERSEDED, layout.DAMAGED, layout.SALVAGED)
    for folder in (
        layout.INPUTS,
        layout.SOURCE,
        *shard.data_sets,
        "logs",
        "files",
        layout.ROBUSTNESS,
        *set_aside,
        "runs",
    ):
        for name in shard.store.names(folder):
            if name == f"{folder}/{layout.SCHEMA_FILE}":
                continue
            if is_older and folder in shard.schemas and name.endswith(".parquet"):
                copy_upgraded(shard, name, target)
            else:
                target.store.write(name, shard.store.read(name))
