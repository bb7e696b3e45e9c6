"""Imports a user's file with its neighbours, and keeps them apart from every other module."""

import importlib
import importlib.util
import re
import site
import sys
import sysconfig
from contextlib import contextmanager
from functools import lru_cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, Iterator, List, Optional, Tuple

# The farm's own, and the old pipeline's, which the farm stands in for.
RESERVED = frozenset({"farm", "farm_actors", "farm_generators", "code_pipeline", "self_driving"})
_PRIVATE = "_farm_tool"


class Layout:
    """Where a user's modules are looked for, and what the main file is called among them."""

    def __init__(self, file: Path, root: Optional[Path] = None) -> None:
        self.file, self.root = file, root
        self.folder = root or file.parent
        top = outermost_package(self.folder)
        base = top.parent if top else self.folder
        # The old pipeline ran in the folder above a tool's own, and imported from both.
        between = [folder for folder in reversed(file.parents) if root and root in folder.parents]
        self._outer = [self.folder, base]
        self.paths = list(dict.fromkeys([*self._outer, *between[:-1], file.parent]))
        if root and not (top and root == file.parent):
            base = root
        self.base = base if base in file.parents else file.parent
        parts = file.relative_to(self.base).with_suffix("").parts
        self.parts = parts[:-1] if parts[-1] == "__init__" and len(parts) > 1 else parts

    @property
    def home(self) -> Path:
        """The folder that holds all the tool's files."""
        return self.root or self.base

    def moved_to(self, home: Path) -> "Layout":
        """The same layout in a copy of its home."""
        return Layout(home / self.file.relative_to(self.home), home if self.root else None)

    def paths_for(self, name: str) -> List[Path]:
        """Where to look for a top-level name. The tool's folder is also a package under its own name."""
        if name == self.parts[0]:
            return [self.base, *self.paths]
        if self.root and self.root != self.file.parent and (name == self.root.name or is_installed(name)):
            return self._outer
        return self.paths

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Optional[ModuleSpec]:
        """The user's module of that top-level name. Standard modules always win."""
        if path is not None or name in RESERVED or is_standard(name):
            return None
        spec = PathFinder.find_spec(name, [str(folder) for folder in self.paths_for(name)])
        if spec is None and name == self.folder.name:
            return None if is_installed(name) else _package_spec(name, self.folder)
        if spec is None:
            return None
        is_plain_folder = spec.loader is None
        if (is_plain_folder or name == self.parts[0]) and is_installed(name):
            return None
        if is_plain_folder:
            # A namespace package would work out its folders again from `sys.path`.
            spec.submodule_search_locations = list(spec.submodule_search_locations or [])
        return spec

    def load(self) -> ModuleType:
        """Import the main file: by its own name, or by a private one where that means something else."""
        top, is_alone = self.parts[0], self.parts == (self.file.stem,)
        is_nameable = self.file.suffix == ".py" and not any("." in part for part in self.parts)
        if not is_nameable or (is_alone and (self._imports_relatively() or not self.find_spec(top))):
            _execute(_package_spec(_PRIVATE, self.file.parent))
            return _execute(_file_spec(f"{_PRIVATE}.{self.file.stem.replace('.', '_')}", self.file))
        if not self.find_spec(top):
            _execute(_package_spec(_PRIVATE, self.base / top))
            return importlib.import_module(".".join((_PRIVATE, *self.parts[1:])))
        if is_alone and top not in sys.modules:
            return _execute(_file_spec(top, self.file))
        return importlib.import_module(".".join(self.parts))

    def _imports_relatively(self) -> bool:
        return bool(re.search(rb"^(\xef\xbb\xbf)?\s*from\s+\.", self.file.read_bytes(), re.MULTILINE))

    def install(self) -> None:
        """Make the user's modules importable, in place of any namesakes from other folders."""
        importlib.invalidate_caches()
        tops = {name.partition(".")[0] for name in list(sys.modules)} - {"__main__"}
        offered = {entry.stem for folder in self.paths for entry in _entries(folder)} | {self.folder.name}
        clashes = {name for name in tops & offered if self._displaces(name)} | {_PRIVATE}
        for name in list(sys.modules):
            if name.partition(".")[0] in clashes:
                del sys.modules[name]
        others = [finder for finder in sys.meta_path if getattr(finder, "file", None) != self.file]
        sys.meta_path[:] = [self, *others]
        # Last, so that it shadows nothing; child processes find the modules through it.
        sys.path.extend(str(folder) for folder in self.paths if str(folder) not in sys.path)

    def _displaces(self, name: str) -> bool:
        spec, loaded = self.find_spec(name), _location(sys.modules.get(name))
        if spec is None or (loaded and _in_library(loaded)):
            return False
        return loaded is None or str(loaded) != spec.origin

    def owns(self, module: Any) -> bool:
        """Whether a loaded module is the user's, as opposed to a library's in or beside that folder."""
        location = _location(module)
        if location is None or (_in_library(location) and not _in_library(self.file)):
            return False
        return any(folder == location or folder in location.parents for folder in self.paths)


@contextmanager
def imported(layout: Layout) -> Iterator[None]:
    """Install a layout, and afterwards forget the user's modules and changes to the import path."""
    path, modules = list(sys.path), dict(sys.modules)
    layout.install()
    displaced = {name: module for name, module in modules.items() if name not in sys.modules}
    try:
        yield
    finally:
        for name, module in list(sys.modules.items()):
            is_new = modules.get(name) is not module and name.partition(".")[0] not in RESERVED
            if is_new and layout.owns(module):
                del sys.modules[name]
        sys.modules.update(displaced)
        sys.meta_path[:] = [finder for finder in sys.meta_path if finder is not layout]
        sys.path[:] = path


def outermost_package(folder: Path) -> Optional[Path]:
    """The top of the package that a folder belongs to, if it belongs to one."""
    top = None
    while (folder / "__init__.py").is_file() and folder != folder.parent:
        top, folder = folder, folder.parent
    return top


def is_standard(name: str) -> bool:
    """Whether the standard library has a module of that name."""
    if hasattr(sys, "stdlib_module_names"):
        return name in sys.stdlib_module_names
    library = sysconfig.get_paths()["stdlib"]
    folders = [library, str(Path(library, "lib-dynload"))]
    return name != "test" and (name in sys.builtin_module_names or bool(PathFinder.find_spec(name, folders)))


def is_installed(name: str) -> bool:
    """Whether an installed library has a module of that name."""
    if name in ("src", "test", "tests", "utils"):  # Carelessly packed libraries leave these behind.
        return False
    spec = PathFinder.find_spec(name, [entry for entry in sys.path if _in_library(Path(entry))])
    return spec is not None and spec.loader is not None


@lru_cache(maxsize=1)
def _library_folders() -> Tuple[Path, ...]:
    paths = sysconfig.get_paths()
    folders = [paths["stdlib"], paths["purelib"], paths["platlib"], getattr(site, "USER_SITE", None)]
    return tuple(Path(folder) for folder in folders if folder)


def _in_library(path: Path) -> bool:
    if "site-packages" in path.parts or "dist-packages" in path.parts:
        return True
    return any(folder == path or folder in path.parents for folder in _library_folders())


def _location(module: Any) -> Optional[Path]:
    # Through `__dict__`, because lazy modules answer any attribute by importing something.
    attributes = getattr(module, "__dict__", {})
    spec = attributes.get("__spec__")
    folders = getattr(spec, "submodule_search_locations", None)
    try:
        location = attributes.get("__file__") or next(iter(folders or []), None)
    except KeyError:  # A namespace package whose parent is gone.
        return None
    return Path(location) if isinstance(location, str) else None


def _entries(folder: Path) -> List[Path]:
    try:
        return list(folder.iterdir())
    except OSError:
        return []


class _FreshLoader(SourceFileLoader):
    """Skips cached bytecode, which misses an edit of the same length within the same second."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


def _file_spec(name: str, file: Path) -> ModuleSpec:
    spec = ModuleSpec(name, _FreshLoader(name, str(file)), origin=str(file))
    spec.has_location = True
    return spec


def _package_spec(name: str, folder: Path) -> ModuleSpec:
    start = folder / "__init__.py"
    spec = _file_spec(name, start) if start.is_file() else ModuleSpec(name, None)
    spec.submodule_search_locations = [str(folder)]
    return spec


def _execute(spec: ModuleSpec) -> ModuleType:
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        if isinstance(spec.loader, _FreshLoader):
            spec.loader.exec_module(module)
    except BaseException:
        sys.modules.pop(spec.name, None)
        raise
    return module
