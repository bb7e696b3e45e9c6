"""A suite as it is stored: its files by their paths."""

import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath, PureWindowsPath

from farm.core.errors import InputError

Files = Mapping[str, bytes]

MAX_BYTES = 64 * 2**20
MAX_FILES = 5000
# What JUGE adds to the folder of every suite that it has assessed.
_JUGES_OWN = re.compile(r"SBSTDummyForCoverageAndMutationCalculation\.java|timing\.txt|mutation_results\.txt")
_COMMENT = re.compile(r"//[^\r\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)


def read_files(folder: Path, pattern: str = "*") -> dict[str, bytes]:
    """The files below a folder. Links are left out, since they may lead anywhere."""
    files, total = dict[str, bytes](), 0
    for path in folder.rglob(pattern):
        if path.is_file() and not path.is_symlink():
            total += path.stat().st_size
            if total > MAX_BYTES or len(files) >= MAX_FILES:
                raise InputError(
                    f"{folder}: A suite may have {MAX_BYTES // 2**20} MB in {MAX_FILES:,} files."
                )
            files[path.relative_to(folder).as_posix().encode(errors="replace").decode()] = path.read_bytes()
    return dict(sorted(files.items()))


def read_suite(folder: Path) -> dict[str, bytes]:
    """The sources of a folder of tests, and the resources beside them. Tests run outside any module."""
    return {
        name: content
        for name, content in read_files(folder).items()
        if not (_JUGES_OWN.fullmatch(name) or name.endswith((".class", "module-info.java")))
    }


def write_files(files: Files, folder: Path) -> Path:
    """Put stored files into a folder, and return it."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        if PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts:
            raise InputError(f"The suite's file '{name}' lies outside its folder.")
        path = folder / PurePosixPath(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return folder


def sources_of_tests(files: Files) -> list[str]:
    """The files that the competition counts as test classes."""
    return [
        name for name in files if name.endswith(".java") and "scaffolding" not in PurePosixPath(name).name
    ]


def by_package(files: Files) -> dict[str, bytes]:
    """The files where Java looks for them, wherever the suite's folder began.

    A source goes to its package's folder. Any other file stays, and is also put beside the nearest source.
    """
    packages = {name: package_folder(content) for name, content in files.items() if name.endswith(".java")}
    moved = {PurePosixPath(name).parent: package for name, package in packages.items()}
    for folder, package in list(moved.items()):
        if package.parts and folder.parts[-len(package.parts) :] == package.parts:
            moved.setdefault(folder.parents[len(package.parts) - 1], PurePosixPath())
    placed = {}
    for name, content in files.items():
        path = PurePosixPath(name)
        if name in packages:
            placed[str(packages[name] / path.name)] = content
            continue
        placed[name] = content
        if above := [folder for folder in path.parents if folder in moved]:
            placed.setdefault(str(moved[above[0]] / path.relative_to(above[0])), content)
    return placed


def package_folder(source: bytes) -> PurePosixPath:
    """The folder of the package that a source declares."""
    code = _COMMENT.sub(" ", source.replace(b"\0", b"").decode(errors="ignore"))
    declared = re.match(r"\W*package\s+([\w$.\s]+);", code)
    return PurePosixPath(*re.findall(r"[\w$]+", declared[1] if declared else ""))
