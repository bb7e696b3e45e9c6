"""Gives a campaign's functions, classes and objects a `FILE.py:OBJECT`, as all other code has.

From there on they are shipped, digested and resumed like any file. A folder is named after its contents, so
editing a cell leaves earlier campaigns' code as it was.
"""

import ast
import inspect
import sys
from pathlib import Path
from typing import Any

from farm.core.errors import InputError
from farm.core.user_code.imports import RESERVED, Layout
from farm.core.user_code.sources import Sources, digest_of, module_file
from farm.driving.campaign.cell_source import has_no_file, module_source
from farm.engine.campaign.section import normal_key

FOLDER = "farm-cells"

_CODE_KEYS = ("generator", "agent", "kind")


def with_code_in_files(campaign: dict[str, Any]) -> dict[str, Any]:
    """The campaign with a reference for each generator and agent that it holds as an object."""
    stored = dict(campaign)
    for key, entries in campaign.items():
        if (section := normal_key(key)) in ("tools", "setups") and isinstance(entries, dict):
            stored[key] = {
                name: _stored(entry, f"{section}.{name}", section == "tools")
                for name, entry in entries.items()
            }
    return stored


def _stored(entry: Any, place: str, may_be_code: bool) -> Any:
    if isinstance(entry, dict):
        return {
            key: value
            if normal_key(key) == "params"
            else _stored(value, place, normal_key(key) in _CODE_KEYS)
            for key, value in entry.items()
        }
    if isinstance(entry, list):
        return [_stored(value, place, may_be_code) for value in entry]
    if not may_be_code or not (callable(entry) or hasattr(entry, "act")):
        return entry
    try:
        return _reference_to(entry)
    except InputError as error:
        raise InputError(f"The campaign, {place}: {error}") from None


def _reference_to(code: Any) -> str:
    is_definition = inspect.isfunction(code) or inspect.isclass(code) or has_no_file(code)
    if inspect.ismethod(code) or not is_definition:
        name = f"{type(code).__name__.lower()}_object"
    else:
        name = code.__name__
        file = getattr(sys.modules.get(code.__module__), "__file__", None)
        if file and not has_no_file(code):
            return f"{file}:{code.__qualname__}"
    main = f"cell_{name}.py"
    source = module_source(name, code)
    files = {Path(main): source.encode(), **_neighbours_imported_by(source)}
    folder = Path(FOLDER, f"{name}-{digest_of(list(files.values()))[:12]}").absolute()
    for path, content in files.items():
        file = folder / path
        if not file.is_file() or file.read_bytes() != content:  # A campaign under way may be reading it.
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
    return f"{folder / main}:{name}"


def _neighbours_imported_by(source: str) -> dict[Path, bytes]:
    """The modules in the working folder that the code needs, by their path from there."""
    here, files = Path.cwd().resolve(), list[Path]()
    for node in ast.walk(ast.parse(source)):
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import | ast.ImportFrom) else []
        if isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{name}" for name in names]
        for parts in (name.split(".") for name in names if name.partition(".")[0] not in RESERVED):
            along = (module_file(here.joinpath(*parts[: count + 1])) for count in range(len(parts)))
            files += [own for file in along if file for own in Sources(Layout(file, here), "").files()]
    return {file.relative_to(here): file.read_bytes() for file in files if file.is_relative_to(here)}
