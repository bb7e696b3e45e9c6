"""Finds the interpreter that a `python:` key names, and the variables to start it with."""

import os
import shutil
from pathlib import Path

from farm.core.errors import InputError

# These would hand the farm's own libraries to another Python.
_NOT_INHERITED = ("PYTHONPATH", "PYTHONHOME", "VIRTUAL_ENV", "__PYVENV_LAUNCHER__")


def find_python(given: str | Path) -> Path:
    """The interpreter that a path, a command or an environment's folder names."""
    path = Path(given).expanduser()
    inside = ["bin/python", "Scripts/python.exe", "python.exe"]
    for candidate in [path / name for name in inside] if path.is_dir() else [path]:
        if found := shutil.which(candidate):
            # Not resolved: a virtual environment's Python is a link, and works only under its own name.
            return Path(found).absolute()
    raise InputError(f"python: there is no '{given}' on this machine. It is not shipped with the campaign.")


def variables_for(python: Path) -> dict[str, str]:
    """This process's environment as another Python should get it."""
    inherited = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    search_path = os.pathsep.join([str(python.parent), os.environ.get("PATH", "")])
    defaults = {"PYTHONHASHSEED": "0", "MPLBACKEND": "agg"}
    return defaults | inherited | {"PYTHONIOENCODING": "utf-8", "PATH": search_path}
