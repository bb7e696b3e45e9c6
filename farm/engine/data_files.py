"""Finds the data that a user's code loads from its folder, from the names in that code. Nothing is run.

It errs towards too many: of a name that is put together while the code runs, every file that fits counts.
"""

import ast
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path, PureWindowsPath

from farm.core.errors import InputError
from farm.core.user_code.sources import Sources
from farm.engine.bundle import walk

_MAX_ENTRIES = 200_000
_MAX_SETTINGS_BYTES = 2**20
_SETTINGS = {".cfg", ".conf", ".ini", ".json", ".toml", ".txt", ".xml", ".yaml", ".yml"}
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%[\d.]*[sdf]")
# ONNX names a tensor's file in an entry with this key, which the length of the name follows.
_ONNX_LOCATION = re.compile(rb"\n\x08location\x12([\x01-\x7f])")
_LISTS_A_FOLDER = {"iterdir", "listdir", "scandir", "walk", "glob", "iglob", "rglob"}
_WRITES_ITS_OWNER = {"write_text", "write_bytes", "touch", "mkdir", "unlink"}
_WRITES_ITS_ARGUMENT = {"save", "savez", "savetxt", "savefig", "imwrite", "to_csv", "makedirs", "FileHandler"}


def data_files(sources: Sources, given: Iterable[str] = ()) -> list[Path]:
    """The files that the code, the `given` texts or such a file name, but for those that the code writes."""
    home, code = sources.layout.home, sources.files()
    read, written = set(given), set[str]()
    for file in code:
        with suppress(InputError):  # It may be meant for another Python.
            tree = sources.tree(file)
            read |= set(_names(tree))
            written |= {name for target in _write_targets(tree) for name in islice(_names(target), 1)}
    paths = (path for path, _ in islice(walk(home), _MAX_ENTRIES) if path.is_file() and path.suffix != ".log")
    left = set(paths) - set(code)
    # A file that is named in full stays, also where the code writes others like it, such as `*.json`.
    in_full = {name for name in read - written if "*" not in name and not name.startswith(".")}
    left -= _fitting(written, left, home) - _fitting(in_full, left, home)
    found: set[Path] = set()
    while new := _fitting(read, left - found, home):
        found |= new
        read = {name for file in new for name in _names_in(file)}
    return sorted(found, key=lambda file: file.parts[::-1])


def external_weights(model: Path) -> list[Path]:
    """Exporters put a large ONNX model's weights beside it."""
    data = model.read_bytes() if model.is_file() else b""
    names = {data[hit.end() : hit.end() + hit[1][0]] for hit in _ONNX_LOCATION.finditer(data)}
    files = {model.parent / os.fsdecode(name) for name in names if b".." not in name and name[:1] != b"/"}
    return sorted(filter(Path.is_file, files | {Path(f"{model}.data"), Path(f"{model}_data")}))


def _fitting(names: set[str], files: set[Path], home: Path) -> set[Path]:
    """The files that have one of the names, with or without their suffix, or lie in a folder that has."""
    ends = {PureWindowsPath(name.removesuffix("/*")).name for name in names}
    patterns = {re.sub(r"^\.(?=\w)", "*.", end) for end in ends if "*" in end or end.startswith(".")}
    return {
        file
        for file in files
        if not ends.isdisjoint([*file.relative_to(home).parts, file.stem, file.name.removesuffix("_data")])
        or any(fnmatchcase(file.name, pattern) for pattern in patterns)
    }


def _names(node: ast.AST) -> Iterator[str]:
    """Every text in some code, the last first, with `*` for what is filled in."""
    if isinstance(node, ast.JoinedStr):
        parts = (str(part.value) if isinstance(part, ast.Constant) else "*" for part in node.values)
        yield from _named("".join(parts))
    elif isinstance(node, ast.Constant):
        yield from _named(_PLACEHOLDER.sub("*", node.value)) if isinstance(node.value, str) else ()
    else:
        inner = [name for child in reversed(list(ast.iter_child_nodes(node))) for name in _names(child)]
        lists_all = isinstance(node, ast.Call) and _called(node) in _LISTS_A_FOLDER and not inner
        yield from ["*"] if lists_all else inner


def _named(text: str) -> list[str]:
    """A text counts if it says something of a file's name, or of the folder that holds it."""
    return [text] if re.search(r"\w[^/\\]*(/\*?)?$", text) else []


def _names_in(file: Path) -> list[str]:
    if file.suffix.lower() == ".onnx":
        return [weights.name for weights in external_weights(file)]
    if file.suffix.lower() in _SETTINGS and file.stat().st_size <= _MAX_SETTINGS_BYTES:
        return re.findall(r"\b[\w.-]+\.[A-Za-z]\w*", file.read_bytes().decode(errors="replace"))
    return []


def _write_targets(tree: ast.Module) -> Iterator[ast.AST]:
    """The expressions for the paths that the code writes to. A variable stands for what it was assigned."""
    nodes = list(ast.walk(tree))
    assigned: dict[str, ast.AST] = {}
    for node in (node for node in nodes if isinstance(node, ast.Assign)):
        names, values = (getattr(side, "elts", [side]) for side in (node.targets[0], node.value))
        assigned |= dict(zip(map(ast.unparse, names), values, strict=False))
    for call in (node for node in nodes if isinstance(node, ast.Call)):
        owner, given = getattr(call.func, "value", None), [*call.args, *(one.value for one in call.keywords)]
        modes = [one for one in given if re.fullmatch(r"'[wax][bt+]*'", ast.unparse(one))]
        if _called(call) in _WRITES_ITS_OWNER or (_called(call) == "open" and modes and given[0] in modes):
            path = owner
        elif _called(call) in _WRITES_ITS_ARGUMENT or (_called(call) == "open" and modes):
            path = next(iter(given), None)
        else:
            continue
        if path:
            yield assigned.get(ast.unparse(path), path)


def _called(call: ast.Call) -> str:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")
