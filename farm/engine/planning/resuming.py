"""What is left to do in a results folder, with any tools or repetitions that are added."""

from collections import Counter
from typing import Any

from farm.core.errors import InputError, suggest
from farm.engine.campaign.base import BaseCampaign
from farm.engine.campaign.identity import Identity, differences, unchecked
from farm.engine.campaign.runs import RunKey
from farm.engine.planning.plan import Plan
from farm.engine.results.damage import describe
from farm.engine.results.folder import BaseFolder
from farm.engine.results.lock import FolderLock
from farm.engine.results.manifest import new_manifest
from farm.engine.results.writer import require_writable
from farm.engine.track import find_track

_RESTARTING = "{} replays its {} stored tests; they are superseded only if it doesn't repeat them."
_CARRYING_ON = {
    "test": "{} replays its {} stored tests, and goes on after them.",
    "stage": "{} goes on after stage {}.",
}


def plan_resume(
    folder: BaseFolder[Any], campaign: BaseCampaign, redo_tools: list[str]
) -> tuple[Plan, list[str]]:
    """The plan, and lines that say what it does. With nothing to do, every tool is in `finished_tools`.

    Nothing is written: the caller has the plan's `damage` mended, unless it only wants to know.
    """
    if campaign.track == folder.campaign.track:
        campaign = campaign.pinned_as(folder.campaign, redo_tools)
    _require_resumable(folder, campaign, redo_tools)
    runs = folder.runs() if folder.manifest.get("shard") else campaign.runs()
    damage = folder.damage(thorough=True)
    damaged = {one.key for one in damage if one.step}
    ended = {key: end for key, end in folder.final_endings().items() if key not in damaged}
    stored = folder.stored_counts()
    redo = [key for key in runs if key.tool in redo_tools and (key in ended or key in damaged or stored[key])]
    to_do = [key for key in runs if key not in ended or key.tool in redo_tools]
    if to_do and (cause := folder.outdated()):
        raise InputError(f"{folder.store}: old and new results don't mix. {cause} Then resume NEW.")
    busy = {key.tool: campaign.tools[key.tool] for key in to_do}
    working = campaign.model_copy(update={"tools": busy})
    digests = find_track(campaign.track).check(working) if busy else {}
    has_results = {key.tool for key in (*ended, *stored, *filter(None, damaged))}
    for name, digest in digests.items():
        if name in has_results and name not in redo_tools and folder.manifest["sources"].get(name) != digest:
            raise _mixing(folder, name, "source")
    campaign = campaign.pinned() if busy else campaign
    kept = {key.setup for key in (*stored, *filter(None, damaged)) if key.tool not in redo_tools}
    identities, doubts = _identities(folder, campaign, kept, {key.setup for key in to_do})
    campaign = campaign.held_to({name: own for name, own in folder.identities().items() if name in kept})
    if to_do or damage:
        require_writable(folder.store)
    fresh = new_manifest(campaign, runs, folder.manifest["sources"] | digests, folder.simulator)
    manifest = folder.manifest | {"identities": identities}
    manifest |= {name: fresh[name] for name in ("format_version", "campaign", "seeds", "sources")}
    finished = frozenset(campaign.tools.keys() - busy.keys())
    plan = Plan(folder.location, manifest, campaign, redo, finished, damage)
    restarts = getattr(campaign, "on_divergence", None) == "restart"
    lines = _describe(
        runs, to_do, redo, stored, _RESTARTING if restarts else _CARRYING_ON[folder.unit], folder.unit
    )
    return plan, [*describe(folder.store, damage), *doubts, *lines]


def require_same_installation(plan: Plan) -> None:
    """Raise `InputError` if a simulator's release or files have changed since a plan was made."""
    now = plan.track.identities(plan.campaign)
    for name, then in plan.manifest.get("identities", {}).items():
        if changed := [part for part in differences(then, now[name]) if part.startswith("simulator's")]:
            raise InputError(f"The {' and the '.join(changed)} of setup '{name}' changed.")


def mend(folder: BaseFolder[Any], plan: Plan) -> None:
    """Set a plan's lost files aside, so that its job makes them again."""
    if plan.damage:
        with plan.track.writer(folder.location, folder.manifest) as writer:
            writer.mend(plan.damage)


def _identities(
    folder: BaseFolder[Any], campaign: BaseCampaign, kept: set[str], busy: set[str]
) -> tuple[dict[str, Identity], list[str]]:
    """The identities to store, and what can't be checked. `kept` setups have rows that stay."""
    old, identities = folder.identities(), find_track(campaign.track).identities(campaign)
    decided = kept & folder.setups_with_results() if kept else kept
    doubts = []
    for name in (name for name in identities if name in old and name in decided):
        if name not in busy:
            identities[name] = old[name]
        elif changed := differences(old[name], identities[name]):
            redo = " ".join(f"--redo {tool}" for tool in folder.campaign.tools)
            raise InputError(
                f"{folder.store}: the {' and the '.join(changed)} of setup '{name}' changed since its "
                f"{folder.unit}s were stored, and two versions don't mix. Undo the change, add the new "
                f"version as another setup, or give {redo} to move all to superseded/ and run afresh."
            )
        elif unknown := unchecked(old[name], identities[name]):
            doubts.append(
                f"Whether the {' and the '.join(unknown)} of setup '{name}' changed can't be checked, "
                "since the folder has no digest of them. They are taken to be the same."
            )
    return identities, doubts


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
            raise _mixing(folder, name, "generator, parameters or packages")


def _mixing(folder: BaseFolder[Any], tool: str, what: str) -> InputError:
    return InputError(
        f"{folder.store}: the {what} of tool '{tool}' has changed since its tests were stored, and two "
        f"versions don't mix. Undo the change (for a built-in tool, resume with the release that began "
        f"the campaign), or give --redo {tool} to move those tests to superseded/ and run it afresh."
    )


def _describe(
    runs: list[RunKey],
    to_do: list[RunKey],
    redo: list[RunKey],
    stored: Counter[RunKey],
    carrying_on: str,
    unit: str,
) -> list[str]:
    lines = [f"{len(to_do)} of {len(runs)} runs are left to do."]
    for tool in dict.fromkeys(key.tool for key in redo):
        keys = [key for key in redo if key.tool == tool]
        count = sum(stored[key] for key in keys)
        lines.append(f"To be superseded: {count} {unit}s in {len(keys)} runs of {tool}.")
    redone = set(redo)
    lines += [carrying_on.format(key, stored[key]) for key in to_do if stored[key] and key not in redone]
    return lines if len(lines) > 1 else [*lines, "Nothing will be superseded."]
