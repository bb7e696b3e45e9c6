"""Makes the interpreter for a `pip:` key: the farm's own Python, with more packages in front of its own."""

import hashlib
import os
import re
import shutil
import site
import sys
import sysconfig
import venv
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from farm.core import kept_folders
from farm.core.errors import InputError
from farm.core.interpreters.finding import find_python
from farm.core.interpreters.installer import DOWNLOADS, install, resolve
from farm.core.text import read_text

_MAX_INCLUDE_DEPTH = 8
_MAX_SANDBOXED_BYTES = 20 * 2**30
# A name, with extras, versions and a marker. It leaves no room for an option, a path or an address.
_PLAIN = re.compile(
    r"(?!.* -)[a-z0-9][\w.-]* *(\[[\w., -]*\])? *([<>=!~][\w.*+!<>=~, ]*)?(;[\w.*<>=!~()'\" -]*)?",
    re.ASCII | re.IGNORECASE,
)
_ARCHIVE = re.compile(r"\.(whl|zip|tar|t[gbxl]z|gz|bz2|xz|lz|lzma)\b", re.IGNORECASE)
_LOCAL_PATH = re.compile(r"(?:^|[\s=]|file://)((?:/|[A-Z]:\\)[^\s\[;#]+)")


def requirements(pip: list[str] | str | None, within: Path | None = None) -> list[str]:
    """The lines for pip: a list as it is, or a requirements file with the files that it includes.

    With `within`, no file outside that folder is read.
    """
    return _lines(Path(pip), 0, within) if isinstance(pip, str) else list(pip or ())


def require_plain(lines: list[str]) -> None:
    """Raise `InputError` for a line that is more than a package of the index."""
    for line in lines:
        if len(line) > 500 or not _PLAIN.fullmatch(line) or _ARCHIVE.search(line):
            raise InputError(
                f"pip: {line!r:.100} can't be installed in a sandbox. "
                "Name packages and versions, such as shapely>=2, without options, paths or addresses."
            )


def sandboxed_python(lines: list[str]) -> tuple[Path, list[Path]]:
    """An interpreter with these requirements for a sandbox alone, and what that must be able to read."""
    if not lines:
        return Path(sys.executable), []
    require_plain(lines)
    python = python_with(lines, sandboxed=True)
    return python, [python.parents[1]]


def python_with(lines: list[str], sandboxed: bool = False) -> Path:
    """An interpreter that has these requirements. Each machine installs them once, into the user's cache."""
    identity = [sys.executable, sys.version, _link_to_farm(), *lines]
    digest = hashlib.sha256("\n".join(identity).encode()).hexdigest()[:16]
    folder = user_cache_path("sdc-farm") / ("sandboxed" if sandboxed else "environments") / digest
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        with suppress(FileNotFoundError):
            os.utime(folder)
        complete = folder / "complete"
        if not complete.exists() or complete.stat().st_mtime < _last_change(lines):
            shutil.rmtree(folder, ignore_errors=True)
            _install(folder, lines, sandboxed)
            complete.touch()
            if sandboxed:
                kept_folders.trim(folder.parent, _MAX_SANDBOXED_BYTES)
    return find_python(folder)


def _link_to_farm() -> str:
    """A `.pth` file that adds the farm's own packages, editable ones too, behind an environment's."""
    folders = [site.getusersitepackages()] * bool(site.ENABLE_USER_SITE) + site.getsitepackages()
    return "\n".join(f"import site; site.addsitedir({folder!a})" for folder in folders)


def _last_change(lines: list[str]) -> float:
    """When a wheel or a source folder that the lines name by its path was last changed."""
    files: set[Path] = set()
    for path in (Path(found) for line in lines for found in _LOCAL_PATH.findall(line)):
        files |= {path, *path.glob("*.*"), *path.rglob("*.py")}
    return max(
        (max(file.stat().st_mtime, file.stat().st_ctime) for file in files if file.is_file()), default=0
    )


def _install(folder: Path, lines: list[str], sandboxed: bool) -> None:
    venv.create(folder, symlinks=os.name == "posix")
    libraries = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    (libraries / "farm.pth").write_text(_link_to_farm(), encoding="utf-8")
    try:
        install(folder, lines, resolve(lines, sandboxed), sandboxed)
    except InputError:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    shutil.rmtree(folder / DOWNLOADS, ignore_errors=True)


def _lines(path: Path, depth: int, within: Path | None) -> list[str]:
    if within and not path.resolve().is_relative_to(within):
        raise InputError(f"pip: {path} is not among the job's files.")
    if not path.is_file():
        raise InputError(f"{path}: no such requirements file. For packages, write a list: pip: [{path.name}]")
    if depth > _MAX_INCLUDE_DEPTH:
        raise InputError(f"{path}: requirements files include each other in a circle.")
    lines = []
    for written in read_text(path).replace("\\\n", " ").splitlines():
        line = re.sub(r"(^|\s)#.*", "", written).strip()
        if included := re.fullmatch(r"(?:-r|--requirement)[=\s]*(.+)", line):
            lines += _lines(path.parent / included[1], depth + 1, within)
        elif line:
            lines.append(line)
    return lines
