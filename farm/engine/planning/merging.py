"""Joining shards into the results of an unsharded campaign."""

import os
from collections.abc import Sequence

from farm.core.errors import InputError
from farm.driving.results.folder import ResultsFolder
from farm.engine.campaign.runs import RunKey
from farm.engine.planning.resuming import comparable
from farm.engine.results import layout
from farm.engine.results.lock import FolderLock
from farm.engine.results.manifest import new_manifest
from farm.engine.results.store import Store
from farm.engine.results.writer import ResultsWriter, require_empty

_ADVICE = "`farm report` compares the folders of different campaigns."


def merge(locations: Sequence[str], out: str | os.PathLike[str]) -> list[RunKey]:
    """Copy the shards into a new folder, and return the runs that are still unfinished there."""
    shards = [ResultsFolder.open(location) for location in locations]
    for shard in shards:
        _require_same_campaign(shards[0], shard)
    _require_disjoint(shards)
    require_empty(Store(out))
    first = shards[0].manifest
    manifest = new_manifest(shards[0].campaign, sources=first["sources"]) | {"versions": first["versions"]}
    with ResultsWriter(out, manifest) as writer:
        for shard in shards:
            _copy(shard, writer.folder)
    ended = writer.folder.endings()
    return [key for key in writer.folder.runs() if key not in ended]


def _require_same_campaign(first: ResultsFolder, shard: ResultsFolder) -> None:
    if "imported" in shard.manifest:
        raise InputError(f"{shard.store}: these results were imported, so they are no shard. {_ADVICE}")
    ours, theirs = (
        comparable(folder.campaign)
        | {"tools' source": folder.manifest["sources"], "repetitions": set(folder.campaign.runs())}
        for folder in (first, shard)
    )
    if differences := [key for key in ours if ours[key] != theirs[key]]:
        raise InputError(
            f"{shard.store}: not a shard of the same campaign as {first.store}; "
            f"they differ in their {differences[0]}. {_ADVICE}"
        )


def _require_disjoint(shards: list[ResultsFolder]) -> None:
    holders: dict[RunKey, ResultsFolder] = {}
    for shard in shards:
        for key in shard.runs():
            if holders.setdefault(key, shard) is not shard:
                raise InputError(
                    f"{shard.store}: run {key} is also in {holders[key].store}. Give each shard once."
                )
        FolderLock(shard.store).require_free()


def _copy(shard: ResultsFolder, target: ResultsFolder) -> None:
    # In the writer's order, so that an interrupted merge is an interrupted campaign.
    for folder in ("traces", "obes", "tests", "logs", "files", "superseded", "runs"):
        for name in shard.store.names(folder):
            if name != f"{folder}/{layout.SCHEMA_FILE}":
                target.store.write(name, shard.store.read(name))
