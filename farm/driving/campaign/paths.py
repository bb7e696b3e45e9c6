"""The files that a campaign refers to."""

from pathlib import Path
from typing import TypeVar

from farm.core.user_code.reference import convert_reference, folders_of
from farm.driving.agents.files import shipped_with
from farm.driving.agents.naming import is_users_model
from farm.driving.campaign.tool import Tool
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.spec import SimulatorSpec
from farm.engine.campaign.paths import Convert, on_this_machine

AnySetup = TypeVar("AnySetup", bound=Setup)


def convert_tool(tool: Tool, convert: Convert) -> Tool:
    """The tool with each of its paths converted."""
    changes: dict[str, object] = {"generator": convert_reference(tool.generator, convert)}
    if tool.root:
        changes["root"] = convert(tool.root)
    if isinstance(tool.pip, str):
        changes["pip"] = convert(tool.pip)
    if path := _replayed_path(tool):
        changes["params"] = tool.params | {"path": convert(path)}
    return tool.model_copy(update=changes)


def convert_setup(setup: AnySetup, convert: Convert) -> AnySetup:
    """The setup with its agent's paths converted."""
    agent, options = setup.agent, setup.agent_options
    if not agent:
        return setup
    return setup.replacing(
        agent=convert(agent) if is_users_model(agent) else convert_reference(agent, convert),
        agent_options=options.replacing(pip=convert(options.pip))
        if isinstance(options.pip, str)
        else options,
    )


def anchored_agent(setup: AnySetup, folder: Path) -> AnySetup:
    """The setup with its agent's own Python taken from a folder."""
    options = setup.agent_options
    return setup.replacing(agent_options=options.replacing(python=on_this_machine(options.python, folder)))


def anchored_simulator(spec: SimulatorSpec, folder: Path) -> SimulatorSpec:
    """The simulator with the folders of its installation taken from a folder."""
    return spec.with_installed_paths(lambda path: on_this_machine(path, folder))


def needed_by(part: Tool | Setup | SimulatorSpec) -> list[str]:
    """The files and folders that must go along for a part of a campaign to run on another machine."""
    if isinstance(part, Tool):
        code = [part.root] if part.root else folders_of(part.generator)
        return code + [path for path in (_replayed_path(part), part.pip) if isinstance(path, str)]
    if isinstance(part, Setup):
        return shipped_with(part)
    return part.files()


def _replayed_path(tool: Tool) -> str | None:
    path = tool.params.get("path") if tool.generator == "replay" else None
    return path if isinstance(path, str) else None
