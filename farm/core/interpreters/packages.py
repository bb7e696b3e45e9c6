"""Makes the interpreter for a `pip:` key: the farm's own Python, with more packages in front of its own."""

import hashlib
import re
import shutil
import site
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from farm.core.errors import InputError
from farm.core.interpreters.finding import find_python, variables_for
from farm.core.processes.tree import ProcessTree
from farm.core.text import read_text

_MAX_INCLUDE_DEPTH = 8
_INSTALL_TIMEOUT_S = 1800


def requirements(pip: list[str] | str | None) -> list[str]:
    """The lines for pip: a list as it is, or a requirements file with the files that it includes."""
    return _lines(Path(pip), 0) if isinstance(pip, str) else list(pip or ())


def python_with(lines: list[str]) -> Path:
    """An interpreter that has these requirements. Each machine installs them once, into the user's cache."""
    digest = hashlib.sha256("\n".join([sys.executable, sys.version, *lines]).encode()).hexdigest()[:16]
    folder = user_cache_path("sdc-farm") / "environments" / digest
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not (folder / "complete").exists():
            shutil.rmtree(folder, ignore_errors=True)
            _install(folder, lines)
            (folder / "complete").touch()
    return find_python(folder)


def _install(folder: Path, lines: list[str]) -> None:
    _run(Path(sys.executable), "-m", "venv", folder)
    libraries = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    (libraries / "farm.pth").write_text("\n".join(site.getsitepackages()), encoding="utf-8")
    (folder / "requirements.txt").write_text("\n".join(lines), encoding="utf-8")
    pip = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    _run(find_python(folder), *pip, "--requirement", folder / "requirements.txt")


def _run(python: Path, *arguments: str | Path) -> None:
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        command, variables = [python, *arguments], variables_for(python)
        with ProcessTree(command, stdout=log, stderr=subprocess.STDOUT, env=variables) as tree:
            tree.wait(_INSTALL_TIMEOUT_S)
        if tree.returncode != 0:
            log.seek(0)
            raise InputError(f"pip: the packages could not be installed.\n{log.read()[-1000:].strip()}")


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
