"""What a suite on the user's disk has around it: helper classes, resources, and data files."""

import logging
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from farm.core.errors import InputError
from farm.core.text import read_bytes
from farm.java.suite import MAX_BYTES, Files, by_package, package_folder, read_suite, sources_of_tests

_log = logging.getLogger(__name__)
_TESTS, _RESOURCES = Path("src/test/java"), Path("src/test/resources")
_BUILT = ("target", "build", "node_modules")
_MAX_DATA_BYTES, _MAX_DATA_FILES = 256 * 2**20, 20_000


class Project(NamedTuple):
    """`helpers` are sources that tests may use, which aren't run. `data` has the working folder's files."""

    helpers: Files = MappingProxyType({})
    resources: tuple[Path, ...] = ()
    data: Mapping[str, Path] = MappingProxyType({})


def suite_at(tests: Path) -> tuple[Files, Project]:
    """The sources at a path. A Maven or Gradle project, or a run's folder from JUGE, stands for its tests."""
    if not tests.exists():
        raise InputError(f"{tests}: No such file or folder.")
    path = tests.resolve()
    root = next((folder for folder in (path, *path.parents) if _leads_to_tests(folder, path)), None)
    if (path / "temp" / "testcases").is_dir():
        path = path / "temp" / "testcases"
    elif root and (root / _TESTS).is_relative_to(path):
        path = root / _TESTS
    suite = read_suite(path) if path.is_dir() else {path.name: read_bytes(tests, MAX_BYTES)}
    if not sources_of_tests(suite):
        raise InputError(f"{tests}: There is no .java file of tests here.")
    folder, own = path if path.is_dir() else path.parent, by_package(suite)
    top = root / _TESTS if root else _top_of_packages(folder, suite)
    around = by_package(read_suite(top)) if top and top != path else {}
    helpers = {name: content for name, content in around.items() if name not in own}
    if not root:
        return suite, Project(helpers, data={n: folder / n for n in suite if not n.endswith(".java")})
    data = _data_of(root)
    # Tests write beside their resources, so they get the copy in their working folder.
    is_copied = any(name.startswith(f"{_RESOURCES.as_posix()}/") for name in data)
    return suite, Project(helpers, (_RESOURCES if is_copied else root / _RESOURCES,), data)


def _leads_to_tests(root: Path, path: Path) -> bool:
    tests = root / _TESTS
    return tests.is_dir() and (tests.is_relative_to(path) or path.is_relative_to(tests))


def _top_of_packages(folder: Path, suite: Files) -> Path | None:
    """The folder above the suite's in which its packages begin, if there is one."""
    first = sources_of_tests(suite)[0]
    parts, package = (folder / first).parent.parts, package_folder(suite[first]).parts
    top = Path(*parts[: -len(package)]) if package and parts[-len(package) :] == package else None
    return top if top and folder.is_relative_to(top) else None


def _data_of(root: Path) -> dict[str, Path]:
    for folder in (root, root / _TESTS.parent):
        files, total = {}, 0
        for file in _files_in(folder):
            files[file.relative_to(root).as_posix()] = file
            total += file.stat().st_size
            if total > _MAX_DATA_BYTES or len(files) > _MAX_DATA_FILES:
                limit = f"{_MAX_DATA_BYTES // 2**20} MB or {_MAX_DATA_FILES:,} files"
                _log.warning("%s has over %s, so the tests don't get a copy of all of it.", folder, limit)
                break
        else:
            return files
    return {}


def _files_in(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        if Path(parent) == folder:
            folders[:] = [name for name in folders if name not in _BUILT and not name.startswith(".")]
        yield from (file for name in names if (file := Path(parent, name)).is_file())
