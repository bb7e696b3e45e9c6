"""What is left to do in a results folder, with any tools or repetitions that are added."""

from collections import Counter
from typing import Any

from farm.core.errors import InputError, suggest
from farm.driving.campaign.campaign import Campaign
from farm.driving.campaign.paths import convert_campaign
from farm.driving.preflight import check_campaign
from farm.driving.results.folder import ResultsFolder
from farm.engine.campaign.runs import RunKey
from farm.engine.planning.plan import Plan, digests_of
from farm.engine.results.lock import FolderLock
from farm.engine.results.manifest import new_manifest

# These say how many simulators there are, where they are and how long to wait, not what they find.
_OPERATIONAL = {"instances", "per_gpu", "cpus", "gpus", "home", "user_dir", "level_dir", "attach", "headless"}


def plan_resume(folder: ResultsFolder, campaign: Campaign, redo_tools: list[str]) -> tuple[Plan, list[str]]:
    """The plan, and lines that say what it does. With nothing to do, every tool is in `finished_tools`."""
    _require_resumable(folder, campaign, redo_tools)
    runs = folder.runs() if folder.manifest.get("shard") else campaign.runs()
    ended = folder.endings()
    rows = folder.table("tests", list(RunKey._fields)).to_pylist()
    stored = Counter(RunKey(**row) for row in rows)
    redo = [key for key in runs if key.tool in redo_tools and (key in ended or stored[key])]
    to_do = [key for key in runs if key not in ended or key.tool in redo_tools]
    busy = {key.tool: campaign.tools[key.tool] for key in to_do}
    working = campaign.model_copy(update={"tools": busy})
    if busy:
        check_campaign(working)
    digests = digests_of(working)
    has_results = {key.tool for key in (*ended, *stored)}
    for name, digest in digests.items():
        if name in has_results and name not in redo_tools and folder.manifest["sources"].get(name) != digest:
            raise _mixing(folder, name, "source")
    fresh = new_manifest(campaign, runs, folder.manifest["sources"] | digests)
    manifest = folder.manifest | {name: fresh[name] for name in ("campaign", "seeds", "sources")}
    plan = Plan(folder.location, manifest, redo, frozenset(campaign.tools.keys() - busy.keys()))
    return plan, _describe(runs, to_do, redo, stored)


def comparable(campaign: Campaign) -> dict[str, Any]:
    """What decides a campaign's tests, without what differs from one machine to another."""
    values = convert_campaign(campaign, lambda path: path.replace("\\", "/").rpartition("/")[2]).model_dump(
        mode="json"
    )
    simulator = values["simulator"]
    return {
        "seed": campaign.seed,
        "simulator": {
            key: value
            for key, value in simulator.items()
            if key not in _OPERATIONAL and not key.endswith("_timeout") and not key.startswith("recycle_")
        },
        "tools": {name: (tool["generator"], tool["params"]) for name, tool in values["tools"].items()},
        "setups": {name: setup | {"repetitions": None} for name, setup in values["setups"].items()},
    }


def _require_resumable(folder: ResultsFolder, campaign: Campaign, redo_tools: list[str]) -> None:
    if "imported" in folder.manifest:
        raise InputError(f"{folder.store}: these results were imported, so there is no campaign to carry on.")
    FolderLock(folder.store).require_free()
    for name in redo_tools:
        if name not in campaign.tools:
            raise InputError(f"--redo {name}: the campaign has no such tool. {suggest(name, campaign.tools)}")
    old, new = comparable(folder.campaign), comparable(campaign)
    changes = [key for key in ("seed", "simulator") if old[key] != new[key]]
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


def _mixing(folder: ResultsFolder, tool: str, what: str) -> InputError:
    return InputError(
        f"{folder.store}: the {what} of tool '{tool}' has changed since its tests were stored, and two "
        f"versions don't mix. Undo the change, or give --redo {tool} to move those tests to superseded/ "
        "and run it afresh."
    )


def _describe(
    runs: list[RunKey], to_do: list[RunKey], redo: list[RunKey], stored: Counter[RunKey]
) -> list[str]:
    lines = [f"{len(to_do)} of {len(runs)} runs are left to do."]
    for tool in dict.fromkeys(key.tool for key in redo):
        keys = [key for key in redo if key.tool == tool]
        tests = sum(stored[key] for key in keys)
        lines.append(f"To be superseded: {tests} tests in {len(keys)} runs of {tool}.")
    redone = set(redo)
    lines += [
        f"{key} replays its {stored[key]} stored tests; they are superseded only if it doesn't repeat them."
        for key in to_do
        if stored[key] and key not in redone
    ]
    return lines if len(lines) > 1 else [*lines, "Nothing will be superseded."]
