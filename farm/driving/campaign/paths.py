"""The files that a campaign refers to."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from farm.core.errors import InputError
from farm.core.text import read_text
from farm.core.user_code.loading import locate
from farm.core.user_code.reference import convert_reference, folders_of, split_reference
from farm.core.user_code.sources import Sources
from farm.driving.agents.files import shipped_with
from farm.driving.agents.naming import is_users_model
from farm.driving.campaign.tool import Tool
from farm.driving.scenario.distributions import ROWS, rows_file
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
    """The setup with the paths of its agent, its family and its recorded rows converted."""
    if family := setup.scenario:
        rows = {name: {ROWS: convert(file)} for name, file in _rows_files(setup).items()}
        family = convert(family) if _is_xosc(family) else convert_reference(family, convert)
        setup = setup.replacing(scenario=family, parameters=setup.parameters | rows)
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
        replayed = _replayed_path(part)
        replayed = _library_of(replayed) if replayed and _is_xosc(replayed) else replayed
        return code + [path for path in (replayed, part.pip) if isinstance(path, str)]
    if isinstance(part, Setup):
        family = part.scenario or ""
        own = [_library_of(family)] if _is_xosc(family) else folders_of(family)
        return [*shipped_with(part), *own, *_rows_files(part).values()]
    return part.files()


def _replayed_path(tool: Tool) -> str | None:
    path = tool.params.get("path") if tool.generator == "replay" else None
    return path if isinstance(path, str) else None


def scenario_files(setup: Setup) -> list[Path]:
    """The files that decide which scenarios a setup's parameters make."""
    family, files = setup.scenario or "", list(map(Path, _rows_files(setup).values()))
    if _is_xosc(family):
        library = Path(_library_of(family))
        catalogs = [
            file for file in library.rglob("*.xosc") if "catalog" in str(file.relative_to(library)).lower()
        ]
        return [Path(family), *sorted([*library.rglob("*.xodr"), *catalogs]), *files]
    return [*(Sources(*locate(family)).files() if split_reference(family) else ()), *files]


def _rows_files(setup: Setup) -> dict[str, str]:
    return {name: file for name, given in setup.parameters.items() if (file := rows_file(name, given))}


def _is_xosc(path: str) -> bool:
    return path.lower().endswith(".xosc")


def _library_of(scenario_file: str) -> str:
    """The folder that holds an OpenSCENARIO file, and the roads and catalogs that it names above its own."""
    folder = Path(scenario_file).parent
    with suppress(InputError):  # Reading it as a scenario says why.
        climbs = re.findall(r"""=\s*["'](?:\./)?((?:\.\.[/\\])+)""", read_text(scenario_file))
        return os.path.normpath(folder / max(climbs, key=len, default=".").replace("\\", "/"))
    return str(folder)
