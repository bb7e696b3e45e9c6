"""Assessing stored tests again, in a new results folder, without generating."""

from pathlib import Path

from farm.core.errors import InputError
from farm.engine.campaign.checking import changed
from farm.engine.planning.plan import Plan
from farm.engine.results import layout
from farm.engine.results.manifest import new_manifest
from farm.engine.results.store import Store, absolute
from farm.engine.results.writer import require_empty
from farm.engine.track import find_track
from farm.java.campaign import STORED, JavaCampaign, JavaTool, Libraries
from farm.java.jvm.cache import cached
from farm.java.results.folder import JavaFolder, jars_folder
from farm.java.runs import versions
from farm.java.suite import write_files


def plan_rescore(folder: JavaFolder, out: str, extra: Libraries, java: int | None) -> Plan:
    """Write a folder that holds only the generation, and return the plan that carries it on from there.

    The `extra` libraries go ahead of all that were there.
    """
    require_empty(Store(out))
    stored = folder.stored_counts()
    keys = [key for key in folder.runs() if stored[key]]
    if "imported" in folder.manifest:
        keys = [key for key in keys if folder.store.exists(layout.stage_file("sources", key, 1))]
    if not keys:
        raise InputError(f"{folder.store}: It holds no generated tests to assess again.")
    campaign, track = _campaign(folder, extra, java), find_track(folder.campaign.track)
    manifest = new_manifest(campaign, keys, track.check(campaign))
    manifest |= {"shard": folder.manifest.get("shard"), "rescored": folder.manifest["id"]}
    first_stage = (layout.stage_file(name, key, 1) for key in keys for name in folder.data_sets)
    with track.writer(absolute(out), manifest) as writer:
        for name in (
            *folder.store.names(f"{layout.INPUTS}/tools"),
            *filter(folder.store.exists, first_stage),
        ):
            writer.folder.store.write(name, folder.store.read(name))
    return Plan(absolute(out), manifest, campaign)


def _campaign(folder: JavaFolder, extra: Libraries, java: int | None) -> JavaCampaign:
    old = folder.campaign
    ahead = {key: [*getattr(extra, key), *getattr(old.assessment, key)] for key in ("maven", "classpath")}
    if "imported" in folder.manifest and not any(ahead.values()):
        raise InputError(
            f"{folder.store}: Imported results don't hold their subjects. Give --maven or --classpath."
        )
    newly_named = {tuple(text.split(":")[:2]) for text in extra.maven}
    ahead["maven"] = [
        *extra.maven,
        *(t for t in old.assessment.maven if tuple(t.split(":")[:2]) not in newly_named),
    ]
    # A runtool that is still as it was stays in the campaign, so that a resume can do the runs that are left.
    try:
        unchanged = versions(old, folder.simulator).items() & folder.manifest["sources"].items()
    except InputError:
        unchanged = set()
    tools = {
        name: JavaTool(builtin=STORED, kept_jars=str(_kept_jars(folder, name)))
        if tool.kept_jars or (tool.runtool and name not in dict(unchanged))
        else tool
        for name, tool in old.tools.items()
    }
    return changed(old, {"tools": tools, "assessment": changed(old.assessment, ahead), "java": java})


def _kept_jars(folder: JavaFolder, tool: str) -> Path:
    place = f"{layout.INPUTS}/{jars_folder(tool)}/"

    def restore(into: Path) -> None:
        for name in folder.store.names(place.rstrip("/")):
            write_files({name.removeprefix(place): folder.store.read(name)}, into)

    return cached("tools", (folder.manifest["id"], tool, folder.manifest["sources"].get(tool)), restore)
