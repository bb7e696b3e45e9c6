"""The generators that take part: the built-in ones, and the originals that the user names by path."""

import os
from pathlib import Path
from typing import NamedTuple

from farm.core.errors import InputError, suggest
from farm.core.interpreters.finding import find_python
from farm.driving.campaign.tool import Tool
from farm.driving.generators.inspection import check_tool

APEX = "apex"
BUILT_IN = (APEX, "random", "frenetic", "deeper", "swat", "gabexploit", "gabexplore")


class Original(NamedTuple):
    """Where a competition entry's class lies in its folder, and a program that it runs from there."""

    file: str
    class_name: str
    program: str | None = None


ORIGINALS = {
    "crag": Original("src/crag.py", "CRAG", program="src/pict"),
    "wogan": Original("src/wogan.py", "WOGAN"),
    "optangle": Original("src/optangle.py", "OptAngleGenerator"),
}


def original(name: str, folder: Path, python: str | None) -> Tool:
    """The tool for an original in its own folder, unchanged. Without `python` it runs in the farm's."""
    file, class_name, program = ORIGINALS[name]
    folder = folder.expanduser().resolve()
    if not (folder / file).is_file():
        raise InputError(f"--{name} {folder}: there is no {file} in it. Give the tool's own folder.")
    # Without it CRAG asks for a test suite for ever.
    if program and os.name != "nt" and not os.access(folder / program, os.X_OK):
        raise InputError(f"--{name} {folder}: the tool needs the program {program} in that folder.")
    interpreter = str(find_python(python)) if python else None
    tool = Tool(generator=f"{folder / file}:{class_name}", root=str(folder), python=interpreter)
    check_tool(tool)
    return tool


def entrants(originals: dict[str, Tool]) -> dict[str, Tool]:
    """All the tools, by name."""
    return {name: Tool(generator=name) for name in BUILT_IN} | originals


def chosen(tools: dict[str, Tool], names: list[str] | None) -> dict[str, Tool]:
    """The tools of these names, or all."""
    for name in names or ():
        if name not in tools:
            hint = f"Give its folder with --{name}." if name in ORIGINALS else suggest(name, tools)
            raise InputError(f"--tools: there is no tool '{name}'. {hint}")
    return {name: tools[name] for name in names or tools}
