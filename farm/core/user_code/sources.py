"""Reads a user's source files without running them: what they import and what they define."""

import ast
import hashlib
import sys
import warnings
from collections.abc import Iterator
from importlib.machinery import PathFinder
from pathlib import Path
from typing import NamedTuple

from farm.core.errors import InputError
from farm.core.user_code.imports import RESERVED, Layout, is_standard
from farm.core.user_code.installed import installed_generator
from farm.core.user_code.loading import locate
from farm.core.user_code.reference import split_reference

MAX_SOURCE_BYTES = 10 * 2**20

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)


class Definition(NamedTuple):
    """The statement that binds a name, and its file."""

    file: Path
    node: ast.AST


class Sources:
    """A user's main file, and the local modules around it."""

    def __init__(self, layout: Layout, name: str, package: str | None = None) -> None:
        self.layout = layout
        self.name = name
        self._package = package  # For an installed generator, only its own package is local.
        self._trees: dict[Path, ast.Module] = {}

    @classmethod
    def of(cls, reference: str, root: str | None = None) -> "Sources | None":
        """The sources of `FILE.py:OBJECT` or an installed generator; None if only an import finds them."""
        if split_reference(reference):
            return cls(*locate(reference, root))
        point = installed_generator(reference)
        package, *inner = point.module.split(".")
        spec = PathFinder.find_spec(package, [entry for entry in sys.path if entry])
        if spec is None or spec.origin is None:
            return None
        origin = Path(spec.origin)
        base = origin.parents[1] if spec.submodule_search_locations else origin.parent
        file = module_file(base.joinpath(package, *inner))
        return None if file is None else cls(Layout(file, base), point.attr or "", package)

    def tree(self, file: Path) -> ast.Module:
        """A file's syntax tree. Raises `InputError` with the line of a syntax error."""
        if file not in self._trees:
            self._trees[file] = _parse(file)
        return self._trees[file]

    def files(self) -> list[Path]:
        """The main file and the local modules that it imports, transitively."""
        layout = self.layout
        found = dict.fromkeys([layout.file, *_files_along(layout.base, list(layout.parts))])
        pending = list(found)
        while pending:
            file = pending.pop()
            for other in self._imported_by(file):
                if other not in found:
                    found[other] = None
                    pending.append(other)
        return list(found)

    def digest(self) -> str:
        """A digest of `files`. They come in the order of the imports, so names and places don't count."""
        return digest_of([file.read_bytes().removeprefix(b"\xef\xbb\xbf") for file in self.files()])

    def imports(self, file: Path) -> Iterator[tuple[int, list[str]]]:
        """The level and the dotted name, split, of everything that a file may import."""
        try:
            tree = self.tree(file)
        except InputError:
            return  # It may be meant for another Python, or never be reached.
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                yield from ((0, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                module = node.module.split(".") if node.module else []
                yield from ((node.level, [*module, alias.name]) for alias in node.names)

    def definitions(self, file: Path, name: str, depth: int = 0) -> list[Definition]:
        """Whatever binds a name at a file's top level, followed through local imports and aliases."""
        found = []
        for bound, node in bindings(self.tree(file)):
            if bound in (name, "*"):
                origin = self._follow(file, node, name, depth + 1) if depth < 10 else None
                found += [Definition(file, node)] if origin is None else origin
        return found

    def _follow(self, file: Path, node: ast.AST, name: str, depth: int) -> list[Definition] | None:
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Name):
            return self.definitions(file, node.value.id, depth) or None
        if not isinstance(node, ast.ImportFrom):
            return None
        parts = node.module.split(".") if node.module else []
        base = self._base_of(file, node.level, parts)
        source = None if base is None else module_file(base.joinpath(*parts))
        if source is None:
            return None
        if node.names[0].name == "*":
            return self.definitions(source, name, depth)
        original = next(alias.name for alias in node.names if (alias.asname or alias.name) == name)
        return self.definitions(source, original, depth) or None

    def _imported_by(self, file: Path) -> Iterator[Path]:
        for level, parts in self.imports(file):
            base = self._base_of(file, level, parts)
            if base is not None:
                yield from _files_along(base, parts)
                if level and (base / "__init__.py").is_file():
                    yield base / "__init__.py"

    def _base_of(self, file: Path, level: int, parts: list[str]) -> Path | None:
        """The folder that a dotted name starts from, if it is local."""
        if level:
            return file.parents[level - 1] if level <= len(file.parents) else None
        top = parts[0]
        if self._package is not None:
            return self.layout.base if top == self._package else None
        if top in RESERVED or is_standard(top):
            return None
        for folder in self.layout.paths_for(top):
            if (folder / top).is_dir() or (folder / f"{top}.py").is_file():
                return folder
        return self.layout.folder.parent if top == self.layout.folder.name else None


def digest_of(texts: list[bytes]) -> str:
    """A digest of some texts, whatever their line ends."""
    digests = (hashlib.sha256(b"\n".join(text.splitlines())).digest() for text in texts)
    return hashlib.sha256(b"".join(digests)).hexdigest()


def module_file(stem: Path) -> Path | None:
    """The source of the package or module at a path without its suffix."""
    return next((file for file in (stem / "__init__.py", Path(f"{stem}.py")) if file.is_file()), None)


def bindings(scope: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """The names that a module or class body binds, also under `if` and `try`, with their statements."""
    for node in ast.iter_child_nodes(scope):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from (((alias.asname or alias.name).partition(".")[0], node) for alias in node.names)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id, scope
        elif not isinstance(node, _SCOPES):
            yield from bindings(node)
        elif not isinstance(node, ast.Lambda):
            yield node.name, node


def own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    """Everything in a function but the functions and classes nested in it."""
    for node in ast.iter_child_nodes(scope):
        if not isinstance(node, _SCOPES):
            yield node
            yield from own_nodes(node)


def _files_along(base: Path, parts: list[str]) -> Iterator[Path]:
    for count in range(1, len(parts) + 1):
        if parts[count - 1] != "*" and (file := module_file(base.joinpath(*parts[:count]))):
            yield file


def _parse(file: Path) -> ast.Module:
    try:
        if file.stat().st_size > MAX_SOURCE_BYTES:
            raise InputError(f"{file}: a source file may have {MAX_SOURCE_BYTES // 2**20} MB at most.")
        source = file.read_bytes()
        if source[:2] in (b"\xff\xfe", b"\xfe\xff"):
            raise InputError(f"{file}: Python can't read UTF-16; save the file as UTF-8.")
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source, str(file))
    except InputError:
        raise
    except SyntaxError as error:
        raise InputError(f"{file}, line {error.lineno or 1}: {error.msg}.") from None
    except (OSError, ValueError, RecursionError, MemoryError) as error:
        raise InputError(f"{file}: it can't be read as Python: {error}") from None
