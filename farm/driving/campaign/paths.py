"""The files that a campaign refers to."""

from pathlib import Path

from farm.driving.generator.tool import Tool
from farm.driving.setup import Setup
from farm.driving.simulators.spec import BuiltinSpec, CustomSpec, SimulatorSpec
from farm.driving.user_code.reference import split_reference
from farm.engine.campaign.paths import Convert, on_this_machine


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


def anchored_simulator(spec: SimulatorSpec, folder: Path) -> SimulatorSpec:
    """The simulator with the folders of its installation taken from a folder."""
    folders = {name: getattr(spec, name, None) for name in ("home", "user_dir", "level_dir")}
    changes = {name: on_this_machine(path, folder) for name, path in folders.items() if isinstance(path, str)}
    return spec.model_copy(update=changes)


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
