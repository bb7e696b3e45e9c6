"""Turns a generator that was uploaded in a browser into a job like one from `farm submit`."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from farm.core.errors import InputError, suggest
from farm.engine.bundle import Room, unbundle
from farm.engine.campaign.base import DEFAULT_TRACK, BaseCampaign
from farm.engine.campaign.checking import changed
from farm.engine.campaign.paths import file_name
from farm.engine.hosting import OfferedSimulator
from farm.engine.planning.loading import load_any_campaign, presets
from farm.engine.track import hosting_of
from farm.operations.service import submission


def offered_setups(simulators: Sequence[OfferedSimulator]) -> dict[str, list[dict[str, Any]]]:
    """The presets that this farm can run, each with the main settings of its setups."""
    offered = {}
    for name in sorted(presets()):
        with suppress(InputError):
            preset = preset_on(name, simulators)
            offered[name] = hosting_of(preset).describe_setups(preset)
    return offered


def preset_on(name: str, simulators: Sequence[OfferedSimulator]) -> BaseCampaign:
    """A preset as this farm would run it. Raises `InputError` if it lacks the preset's simulator."""
    with TemporaryDirectory() as folder:
        return submission.unpack(submission.pack(_preset(name)), Path(folder), simulators)


def submission_of(
    content: bytes, filename: str, entry: str, preset: str | None, changes: dict[str, Any], max_bytes: int
) -> bytes:
    """The job that runs one file's or zip's generator under a preset's setups, with changes to each."""
    given = Path(re.sub(r"[^\w.-]", "_", file_name(filename))[-100:])
    with TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve() / "upload"
        if given.suffix.lower() == ".zip":
            unbundle(content, folder, Room(max_bytes))
        elif given.suffix.lower() == ".py":
            folder.mkdir()
            (folder / given).write_bytes(content)
        else:
            raise InputError(f"{given}: upload a Python file, or a folder as a .zip.")
        tool = {"generator": _reference(folder, entry.strip()), "root": str(folder)}
        requirements = folder / "requirements.txt"
        tools = {given.stem: tool | ({"pip": str(requirements)} if requirements.is_file() else {})}
        base = _preset(preset) if preset else load_any_campaign({"tools": tools})
        setups = {name: changed(setup, changes) for name, setup in base.setups.items()}
        return submission.pack(changed(base, {"name": given.stem, "tools": tools, "setups": setups}))


def _preset(name: str) -> BaseCampaign:
    if name not in (known := presets()):
        raise InputError(f"There is no setup {name!r:.80}. {suggest(name, known)}")
    preset = load_any_campaign(known[name])
    if preset.track != DEFAULT_TRACK:
        raise InputError(f"{name}: this setup is of track {preset.track}, and takes no generator.")
    return preset


def _reference(folder: Path, entry: str) -> str:
    """The uploaded file that an entry names, or the only one."""
    file, _, name = entry.rpartition(":")
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*.py")}
    named = [path for place, path in files.items() if not file or f"/{place}".endswith(f"/{file}")]
    if len(named) != 1:
        choices = ", ".join(sorted(files)[:10]) or "none"
        raise InputError(f"Name the generator as FILE.py:OBJECT. The upload's Python files: {choices}.")
    return f"{named[0]}:{name}"
