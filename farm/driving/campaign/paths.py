"""The files that a campaign refers to."""

from collections.abc import Callable
from pathlib import Path

from farm.driving.campaign.campaign import Campaign
from farm.driving.generator.tool import Tool
from farm.driving.setup import Setup
from farm.driving.simulators.spec import BuiltinSpec, CustomSpec, SimulatorSpec
from farm.driving.user_code.reference import split_reference

Convert = Callable[[str], str]


def convert_tool(tool: Tool, convert: Convert) -> Tool:
    """The tool with each of its paths converted."""
    changes: dict[str, object] = {"generator": _convert_reference(tool.generator, convert)}
    if tool.root:
        changes["root"] = convert(tool.root)
    if isinstance(tool.pip, str):
        changes["pip"] = convert(tool.pip)
    if path := _replayed_path(tool):
        changes["params"] = tool.params | {"path": convert(path)}
    return tool.model_copy(update=changes)


def convert_setup(setup: Setup, convert: Convert) -> Setup:
    """The setup with its agent's path converted."""
    return (
        setup.model_copy(update={"agent": _convert_reference(setup.agent, convert)}) if setup.agent else setup
    )


def convert_simulator(spec: SimulatorSpec, convert: Convert) -> SimulatorSpec:
    """The simulator with the path of its class or profile converted."""
    if isinstance(spec, CustomSpec):
        return spec.model_copy(update={"kind": _convert_reference(spec.kind, convert)})
    if isinstance(spec, BuiltinSpec) and spec.profile:
        return spec.model_copy(update={"profile": convert(spec.profile)})
    return spec


def convert_campaign(campaign: Campaign, convert: Convert) -> Campaign:
    """The campaign with all its paths converted."""
    return campaign.replacing(
        tools={name: convert_tool(tool, convert) for name, tool in campaign.tools.items()},
        setups={name: convert_setup(setup, convert) for name, setup in campaign.setups.items()},
        simulator=convert_simulator(campaign.simulator, convert),
    )


def relative_to(folder: Path) -> Convert:
    """Makes paths absolute."""
    return lambda path: str((folder / Path(path).expanduser()).resolve())


def moved(places: dict[str, str]) -> Convert:
    """Follows files and folders to their new places; the nearest one that holds a path counts."""

    def convert(path: str) -> str:
        for old in (Path(path), *Path(path).parents):
            if str(old) in places:
                return str(Path(places[str(old)], Path(path).relative_to(old)))
        return path

    return convert


def needed_by(part: Tool | Setup | SimulatorSpec) -> list[str]:
    """The files and folders that must go along for a part of a campaign to run on another machine."""
    if isinstance(part, Tool):
        code = [part.root] if part.root else _folder_of(part.generator)
        return code + [path for path in (_replayed_path(part), part.pip) if isinstance(path, str)]
    if isinstance(part, Setup):
        return _folder_of(part.agent or "")
    return [part.profile] if isinstance(part, BuiltinSpec) and part.profile else _folder_of(part.kind)


def _folder_of(reference: str) -> list[str]:
    parts = split_reference(reference)
    if not parts:
        return []
    folder = Path(parts[0]).parent
    while (folder / "__init__.py").is_file():
        folder = folder.parent
    return [str(folder)]


def _replayed_path(tool: Tool) -> str | None:
    path = tool.params.get("path") if tool.generator == "replay" else None
    return path if isinstance(path, str) else None


def _convert_reference(reference: str, convert: Convert) -> str:
    parts = split_reference(reference)
    return f"{convert(parts[0])}:{parts[1]}" if parts else reference
