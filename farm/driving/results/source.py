"""A results folder's `source/`: the campaign with relative paths, its files, and the packages they import."""

import hashlib
import json
import logging
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import yaml

from farm.core.errors import InputError
from farm.core.user_code.loading import locate
from farm.core.user_code.reference import split_reference
from farm.core.user_code.sources import Sources
from farm.driving.agents.files import agent_data, agent_files
from farm.driving.campaign.campaign import Campaign
from farm.driving.campaign.paths import needed_by, scenario_files
from farm.driving.results.folder import ResultsFolder
from farm.engine.bundle import walk
from farm.engine.campaign.paths import moved
from farm.engine.credentials import why_private
from farm.engine.data_files import data_files
from farm.engine.results.layout import SOURCE
from farm.engine.results.store import Store, shown

_log = logging.getLogger("farm")

CAMPAIGN, CONTENTS = "campaign.yaml", "contents.json"
MAX_BYTES = 500 * 2**20
# What decides a drive, whatever a tool imports.
_OWN_PACKAGES = {
    "farm": "sdc-farm",
    "numpy": "numpy",
    "scipy": "scipy",
    "numba": "numba",
    "shapely": "shapely",
}


def keep_source(store: Store, campaign: Campaign, finished_tools: Collection[str] = ()) -> None:
    """Write it, or add to it. Finished tools keep the files that they ran with."""
    contents = read_contents(store)
    if (old := kept_campaign(store)) is not None:
        tools = {name: old.tools[name] for name in finished_tools if name in old.tools}
        campaign = campaign.replacing(tools={**campaign.tools, **tools})
    places, files, room = {str(Path(store.location, SOURCE)): "."}, set(_files_of(campaign)), MAX_BYTES
    for top in map(Path, sorted(_needed(campaign), key=len)):
        if moved(places)(str(top)) != str(top):
            continue
        base, kept, left_out = top if top.is_dir() else top.parent, {}, {}
        for file in sorted(
            (file for file in files if file.is_relative_to(top)), key=lambda file: file.stat().st_size
        ):
            name = file.relative_to(base).as_posix()
            if (room := room - file.stat().st_size) < 0:
                left_out[name] = f"the files take over {MAX_BYTES >> 20} MB"
            elif why := why_private(Path(name), content := file.read_bytes()):
                left_out[name] = why
            else:
                kept[name] = content
        # Named after its content, so that another version of a tool doesn't replace this one.
        folder = hashlib.sha256(
            b"".join(name.encode(errors="replace") + kept[name] for name in sorted(kept))
        ).hexdigest()[:10]
        places[str(top)] = Path(folder, top.relative_to(base)).as_posix()
        for name, content in kept.items():
            if f"{folder}/{name}" not in contents["files"]:
                store.write(f"{SOURCE}/{folder}/{name}", content)
                contents["files"][f"{folder}/{name}"] = len(content)
        for name, why in left_out.items():
            _log.warning("%s is not kept with the results, since %s.", base / name, why)
            contents["left_out"][f"{folder}/{name}"] = why
    contents["packages"] |= _packages(campaign)
    values = campaign.with_paths(moved(places)).model_dump(mode="json", exclude_none=False)
    store.write(
        f"{SOURCE}/{CAMPAIGN}", shown(yaml.safe_dump(values, sort_keys=False, allow_unicode=True)).encode()
    )
    store.write(f"{SOURCE}/{CONTENTS}", json.dumps(contents, indent=1).encode())


def read_contents(store: Store) -> dict[str, dict[str, Any]]:
    """The size of each of the `files`, why each one was `left_out`, and the versions of the `packages`."""
    listed: dict[str, Any] = {}
    with suppress(FileNotFoundError, ValueError, TypeError):
        listed = dict(json.loads(store.read(f"{SOURCE}/{CONTENTS}")))
    return {key: dict(listed.get(key, {})) for key in ("files", "left_out", "packages")}


def kept_campaign(store: Store, folder: Path | None = None) -> Campaign | None:
    """Its paths lead into `source/`, or into a copy of that in `folder`. None for results that have none."""
    if not store.exists(name := f"{SOURCE}/{CAMPAIGN}"):
        return None
    try:
        campaign = Campaign.model_validate(yaml.safe_load(store.read(name)))
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(
            f"{store}/{name}: the file is damaged: {' '.join(str(error).split()):.300}"
        ) from None
    return campaign.with_paths(lambda path: str(Path(folder or Path(store.location, SOURCE), path)))


def with_kept_source(folder: ResultsFolder) -> ResultsFolder:
    """The folder with its own copy of the campaign's files, if those have moved since."""
    is_gone = not all(Path(path).exists() for path in _needed(folder.campaign))
    if is_gone and folder.store.path and (kept := kept_campaign(folder.store)):
        _log.warning("The campaign's files have moved, so this runs the code in %s/%s.", folder.store, SOURCE)
        folder.campaign = kept
    return folder


def code_of(campaign: Campaign) -> Iterator[Sources]:
    """The users' generators, agents, families and simulators."""
    named: list[tuple[str | None, str | None]] = [
        (tool.generator, tool.root) for tool in campaign.tools.values()
    ]
    named += [(name, None) for setup in campaign.setups.values() for name in (setup.agent, setup.scenario)]
    for reference, root in dict.fromkeys([*named, *((spec.kind, None) for spec in campaign.simulators())]):
        if reference and split_reference(reference):
            with suppress(InputError):  # That of a finished tool may be gone.
                yield Sources(*locate(reference, root))


def _needed(campaign: Campaign) -> set[str]:
    return {*campaign.needed_files(), *(path for spec in campaign.simulators() for path in needed_by(spec))}


def _files_of(campaign: Campaign) -> Iterator[Path]:
    """Not all that lies beside the code, which may be anything, but what the code and the campaign name."""
    parts: list[Any] = [*campaign.tools.values(), *campaign.simulators()]
    texts = [
        value for part in parts for value in getattr(part, "params", {}).values() if isinstance(value, str)
    ]
    files = set(map(Path, _needed(campaign)))
    for sources in code_of(campaign):
        files |= {*sources.files(), *data_files(sources, texts)}
    for setup in campaign.setups.values():
        with suppress(InputError):
            files |= {*agent_files(setup), *scenario_files(setup)}
            files |= {*agent_data(setup)} if split_reference(setup.agent or "") else set()
    for tool in (tool for tool in campaign.tools.values() if tool.generator == "replay"):
        files |= {file for top in needed_by(tool) if Path(top).is_dir() for file, _ in walk(Path(top))}
    return filter(Path.is_file, files)


def _packages(campaign: Campaign) -> dict[str, str]:
    imported = {
        parts[0]
        for sources in code_of(campaign)
        for file in sources.files()
        for level, parts in sources.imports(file)
        if not level
    } - {*sys.stdlib_module_names, *_OWN_PACKAGES}
    owners = metadata.packages_distributions() if imported else {}
    names = [*_OWN_PACKAGES.values(), *sorted(name for module in imported for name in owners.get(module, ()))]
    return {name: metadata.version(name) for name in names}
