"""From a file, a preset or a mapping to a checked campaign of its track, with absolute paths."""

import os
from pathlib import Path
from typing import Any

from farm.core.errors import InputError, suggest
from farm.engine.campaign.base import BaseCampaign
from farm.engine.campaign.checking import checked, errors_at
from farm.engine.campaign.document import Lines, read_document
from farm.engine.campaign.section import normal_key
from farm.engine.track import find_track

Source = str | os.PathLike[str] | dict[str, Any] | BaseCampaign

_PRESETS = Path(__file__).parents[2] / "presets"


def presets() -> dict[str, Path]:
    """The campaigns that ship with the farm, by name."""
    return {path.stem: path for path in _PRESETS.glob("*.yaml")}


def campaign_path(source: str | os.PathLike[str]) -> Path:
    """The file that a campaign's path or a preset's name stands for."""
    path = Path(source).expanduser()
    if path.is_file():
        return path
    if preset := presets().get(str(source).lower()):
        return preset
    if path.is_dir():
        raise InputError(
            f"{source}: this is a folder, not a campaign file. `farm resume` takes a results folder."
        )
    advice = "" if path.suffix else f" Nor is it a preset. {suggest(str(source), presets())}"
    raise InputError(f"{source}: no such file.{advice}")


def load_any_campaign(source: Source) -> BaseCampaign:
    """Paths are relative to the file, or for a mapping to the working folder."""
    if isinstance(source, BaseCampaign):
        return source.anchored(Path.cwd())
    if isinstance(source, dict):
        return campaign_from(source, "The campaign", Path.cwd())
    return campaign_of(*read_campaign_file(source))


def read_campaign_file(source: str | os.PathLike[str]) -> tuple[dict[str, Any], Path, Lines]:
    """The values of a file or preset, its path, and the line of each key."""
    path = campaign_path(source)
    values, lines = read_document(path, find_track().campaign_model.model_fields)
    return values, path, lines


def campaign_of(values: dict[str, Any], path: Path, lines: Lines) -> BaseCampaign:
    """The campaign that a file's values describe. Without a name it takes the file's."""
    if "name" not in map(normal_key, values):
        values = values | {"name": path.stem}
    return campaign_from(values, str(path), path.resolve().parent, lines)


def campaign_from(
    values: dict[str, Any], where: str, folder: Path, lines: Lines | None = None
) -> BaseCampaign:
    """Check values against the model of the track that they name. Errors begin with `where`."""
    key = next((key for key in values if normal_key(key) == "track"), "track")
    with errors_at(f"{where}, line {lines['track',]}" if lines and ("track",) in lines else where):
        track = find_track(values.get(key))
    return checked(track.campaign_model, values | {key: track.name}, where, lines).anchored(folder)
