"""The packages that a tool asks for."""

import re
from pathlib import Path

from farm.core.errors import InputError
from farm.core.text import read_text
from farm.driving.generator.tool import Tool

_MAX_INCLUDE_DEPTH = 8


def requirements_of(tool: Tool) -> list[str]:
    """The lines for pip: the tool's list, or its requirements file with the files that it includes."""
    return _lines(Path(tool.pip), 0) if isinstance(tool.pip, str) else list(tool.pip or ())


def _lines(path: Path, depth: int) -> list[str]:
    if not path.is_file():
        raise InputError(f"{path}: no such requirements file. For packages, write a list: pip: [{path.name}]")
    if depth > _MAX_INCLUDE_DEPTH:
        raise InputError(f"{path}: requirements files include each other in a circle.")
    lines = []
    for written in read_text(path).replace("\\\n", " ").splitlines():
        line = re.sub(r"(^|\s)#.*", "", written).strip()
        if included := re.fullmatch(r"(?:-r|--requirement)[=\s]*(.+)", line):
            lines += _lines(path.parent / included[1], depth + 1)
        elif line:
            lines.append(line)
    return lines
