"""From a file, a preset or a mapping to a checked campaign with absolute paths."""

import os
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from farm.core.errors import InputError, suggest
from farm.driving.campaign.campaign import Campaign
from farm.driving.campaign.paths import convert_campaign, convert_simulator, relative_to
from farm.driving.simulators.spec import SimulatorSpec, parse_simulator
from farm.engine.campaign.document import Lines, read_document
from farm.engine.campaign.section import UnknownKey, normal_key

Model = TypeVar("Model", bound=BaseModel)

_PRESETS = Path(__file__).with_name("presets")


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


def load_campaign(source: str | os.PathLike[str] | dict[str, Any] | Campaign) -> Campaign:
    """Paths are relative to the file, or for a mapping to the working folder."""
    if isinstance(source, Campaign | dict):
        return anchored(checked(Campaign, source, "The campaign"), Path.cwd())
    path = campaign_path(source)
    values, lines = read_document(path)
    return campaign_of(values, path, lines)


def campaign_of(values: dict[str, Any], path: Path, lines: Lines) -> Campaign:
    """The campaign that a file's values describe. Without a name it takes the file's."""
    if "name" not in map(normal_key, values):
        values = values | {"name": path.stem}
    return anchored(checked(Campaign, values, str(path), lines), path.resolve().parent)


def anchored(campaign: Campaign, folder: Path) -> Campaign:
    """The campaign with its relative paths taken from a folder."""
    campaign = convert_campaign(campaign, relative_to(folder))
    tools = {
        name: tool.model_copy(update={"python": _on_this_machine(tool.python, folder)})
        for name, tool in campaign.tools.items()
    }
    return campaign.replacing(tools=tools, simulator=_anchored_simulator(campaign.simulator, folder))


def checked(model: type[Model], values: Any, where: str, lines: Lines | None = None) -> Model:
    """Validate, turning Pydantic's list of complaints into one message with file, line and cause."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise _explained(error, where, lines or {}) from None


def simulator_from_flag(text: str) -> SimulatorSpec:
    """Read `--simulator`: a kind, a YAML mapping, or a campaign file whose `simulator:` is taken."""
    lines: Lines = {}
    given: Any = text
    where, folder = "--simulator", Path.cwd()
    try:
        if text.lstrip().startswith("{"):
            given = yaml.safe_load(text)
        elif text.lower().endswith((".yaml", ".yml")):
            path = campaign_path(text)
            values, lines = read_document(path)
            given = next((value for key, value in values.items() if normal_key(key) == "simulator"), values)
            lines |= {keys[1:]: line for keys, line in lines.items() if keys[0] == "simulator"}
            where, folder = str(path), path.resolve().parent
        return _anchored_simulator(convert_simulator(parse_simulator(given), relative_to(folder)), folder)
    except yaml.YAMLError as error:
        raise InputError(f"{where}: not valid YAML: {' '.join(str(error).split())}") from None
    except ValidationError as error:
        raise _explained(error, where, lines) from None


def _explained(error: ValidationError, where: str, lines: Lines) -> InputError:
    problem = error.errors()[0]
    keys = [str(key) for key in problem["loc"]]
    cause = problem.get("ctx", {}).get("error")
    if isinstance(cause, UnknownKey):
        keys.append(cause.key)
    if isinstance(cause, Exception):
        message = str(cause)
    elif problem["type"] == "missing":
        message = "This key is required."
    else:
        wanted = problem["msg"].partition(" or instance of")[0].replace("valid dictionary", "mapping")
        message = f"{wanted}; it is {repr(problem['input'])[:60]}."
    path = tuple(map(normal_key, keys))
    known = [length for length in range(len(path) + 1) if path[:length] in lines]
    place = f", line {lines[path[: known[-1]]]}" if known else ""
    return InputError(f"{where}{place}: {'.'.join(keys) + ': ' if keys else ''}{message}")


def _anchored_simulator(spec: SimulatorSpec, folder: Path) -> SimulatorSpec:
    folders = {name: getattr(spec, name, None) for name in ("home", "user_dir", "level_dir")}
    changes = {
        name: _on_this_machine(path, folder) for name, path in folders.items() if isinstance(path, str)
    }
    return spec.model_copy(update=changes)


def _on_this_machine(path: str | None, folder: Path) -> str | None:
    """Anchor a path that is installed, not shipped. One that isn't here is left for its node to find."""
    if path and not path.startswith("~") and (folder / path).exists():
        # Not resolved: a virtual environment's Python is a link, and works only under its own name.
        return os.path.normpath(folder / path)
    return path
