"""Imports the object that `FILE.py:OBJECT` names, with errors that point into the user's file."""

from __future__ import annotations  # An agent's own Python imports this too.

import traceback
from functools import reduce
from pathlib import Path
from typing import Any

from farm.core.errors import InputError, suggest
from farm.core.user_code.imports import Layout
from farm.core.user_code.reference import split_reference


def locate(reference: str, root: str | Path | None = None) -> tuple[Layout, str]:
    """The layout of the file in `FILE.py:OBJECT`, and the object's name."""
    parts = split_reference(reference)
    if parts is None:
        raise InputError(f"'{reference}' does not have the form FILE.py:OBJECT.")
    given = Path(parts[0]).expanduser()
    file = given.parent.resolve() / given.name
    if not file.is_file():
        others = [other.name for other in file.parent.glob("*.py")]
        hint = f" {suggest(file.name, others)}" if 0 < len(others) <= 20 else ""
        raise InputError(f"{file}: no such file.{hint}")
    folder = None if root is None else Path(root).expanduser().resolve()
    if folder is not None and folder not in file.parents:
        raise InputError(f"{file}: the file is not inside the tool's root, {folder}.")
    return Layout(file, folder), parts[1]


def load_object(reference: str, root: str | Path | None = None) -> Any:
    """Import `FILE.py:OBJECT`. The file's neighbours, and those in `root`, stay importable."""
    layout, name = locate(reference, root)
    layout.install()
    return load_from(layout, name)


def load_from(layout: Layout, name: str) -> Any:
    """Import an installed layout's file and pick an object from it."""
    try:
        module = layout.load()
    except SyntaxError as error:
        raise InputError(f"{error.filename}, line {error.lineno}: {error.msg}.") from error
    except (Exception, SystemExit) as error:
        raise InputError(f"{_place_of(error, layout)}: {type(error).__name__}: {error}") from error
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        defined = [
            key
            for key, value in vars(module).items()
            if callable(value) and getattr(value, "__module__", None) == module.__name__
        ]
        hint = f" {suggest(name, defined)}" if defined else ""
        raise InputError(f"{layout.file}: the file defines no '{name}'.{hint}") from None


def _place_of(error: BaseException, layout: Layout) -> str:
    """The innermost line of the user's own code that the error passed."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        is_library = "site-packages" in path.parts or path.is_relative_to(Path(__file__).parents[2])
        if not is_library and any(path.is_relative_to(folder) for folder in layout.paths):
            return f"{path}, line {frame.lineno}"
    return str(layout.file)
