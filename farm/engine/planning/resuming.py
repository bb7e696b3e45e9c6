"""What is left to do in a results folder, with any tools or repetitions that are added."""

from collections import Counter
from typing import Any

from farm.core.errors import InputError, suggest
from farm.engine.campaign.base import BaseCampaign
from farm.engine.campaign.runs import RunKey
from farm.engine.planning.plan import Plan
from farm.engine.results.folder import BaseFolder
from farm.engine.results.lock import FolderLock
from farm.engine.results.manifest import new_manifest
from farm.engine.track import find_track

_CARRYING_ON = {
    "test": "{} replays its {} stored tests; they are superseded only if it doesn't repeat them.",
    "stage": "{} goes on after stage {}.",
}


def plan_resume(
    folder: BaseFolder[Any], campaign: BaseCampaign, redo_tools: list[str]
) -> tuple[Plan, list[str]]:
    """The plan, and lines that say what it does. With nothing to do, every tool is in `finished_tools`."""
    _require_resumable(folder, campaign, redo_tools)
    runs = folder.runs() if folder.manifest.get("shard") else campaign.runs()
    ended = folder.endings()
    stored = folder.stored_counts()
    redo = [key for key in runs if key.tool in redo_tools and (key in ended or stored[key])]
    to_do = [key for key in runs if key not in ended or key.tool in redo_tools]
    busy = {key.tool: campaign.tools[key.tool] for key in to_do}
    working = campaign.model_copy(update={"tools": busy})
    digests = find_track(campaign.track).check(working) if busy else {}
    has_results = {key.tool for key in (*ended, *stored)}
    for name, digest in digests.items():
        if name in has_results and name not in redo_tools and folder.manifest["sources"].get(name) != digest:
            raise _mixing(folder, name, "source")
    fresh = new_manifest(campaign, runs, folder.manifest["sources"] | digests, folder.simulator)
    manifest = folder.manifest | {
        name: fresh[name] for name in ("format_version", "campaign", "seeds", "sources")
    }
    plan = Plan(folder.location, manifest, campaign, redo, frozenset(campaign.tools.keys() - busy.keys()))
    return plan, _describe(runs, to_do, redo, stored, folder.unit)


def _require_resumable(folder: BaseFolder[Any], campaign: BaseCampaign, redo_tools: list[str]) -> None:
    if "imported" in folder.manifest:
        raise InputError(f"{folder.store}: these results were imported, so there is no campaign to carry on.")
    FolderLock(folder.store).require_free()
    for name in redo_tools:
        if name not in campaign.tools:
            raise InputError(f"--redo {name}: the campaign has no such tool. {suggest(name, campaign.tools)}")
    old, new = folder.campaign.comparable(), campaign.comparable()
    changes = ["track"] if campaign.track != folder.campaign.track else []
    changes += [key for key in old if key not in ("tools", "setups") and old[key] != new.get(key)]
    changes += [
        f"setup '{name}'" for name, setup in old["setups"].items() if new["setups"].get(name) != setup
    ]
    if changes:
        raise InputError(
            f"{folder.store}: its {changes[0]} can't change midway. Start a new campaign for that."
        )
    before, after = set(folder.campaign.runs()), set(campaign.runs())
    if dropped := sorted(before - after):
        raise InputError(
            f"{folder.store}: tools and repetitions can only be added, but {dropped[0]} would go."
        )
    if before != after and folder.manifest.get("shard"):
        raise InputError(
            f"{folder.store}: a shard can't grow. Merge the shards, then resume the merged folder."
        )
    for name, tool in old["tools"].items():
        if new["tools"][name] != tool and name not in redo_tools:
            raise _mixing(folder, name, "generator or parameters")


def _mixing(folder: BaseFolder[Any], tool: str, what: str) -> InputError:
    return InputError(
        f"{folder.store}: the {what} of tool '{tool}' has changed since its tests were stored, and two "
        f"versions don't mix. Undo the change, or give --redo {tool} to move those tests to superseded/ "
        "and run it afresh."
    )


def _describe(
    runs: list[RunKey], to_do: list[RunKey], redo: list[RunKey], stored: Counter[RunKey], unit: str
) -> list[str]:
    lines = [f"{len(to_do)} of {len(runs)} runs are left to do."]
    for tool in dict.fromkeys(key.tool for key in redo):
        keys = [key for key in redo if key.tool == tool]
        count = sum(stored[key] for key in keys)
        lines.append(f"To be superseded: {count} {unit}s in {len(keys)} runs of {tool}.")
    redone = set(redo)
    lines += [
        _CARRYING_ON[unit].format(key, stored[key]) for key in to_do if stored[key] and key not in redone
    ]
    return lines if len(lines) > 1 else [*lines, "Nothing will be superseded."]
