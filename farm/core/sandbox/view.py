"""What a sandbox shows of the machine: its programs, the farm's Python, and little else."""

import os
import site
import sys
from importlib.util import find_spec
from pathlib import Path

_PROGRAMS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
_SETTINGS = ("/etc/alternatives", "/etc/fonts", "/etc/ld.so.cache", "/etc/localtime")
_INHERITED = ("LANG", "LC_ALL", "LD_LIBRARY_PATH", "TZ")


def farm_packages() -> list[Path]:
    """The folders of the packages that a generator or an agent may import, without their neighbours."""
    specs = map(find_spec, ("farm", "farm_generators"))
    return [Path(spec.origin).parent for spec in specs if spec and spec.origin]


def shared_paths() -> list[Path]:
    """The files and folders that every sandbox may read."""
    prefixes = dict.fromkeys((sys.base_prefix, sys.prefix))
    python = [Path(prefix, name) for prefix in prefixes for name in ("bin", "lib", "lib64", "pyvenv.cfg")]
    # An environment's Python may be a link into a folder that is itself known by a link.
    installed = Path(sys.executable).resolve().parents[1]
    python += [installed / "bin", installed / "lib"]
    if Path(sys.executable).is_symlink():
        python.append((Path(sys.executable).parent / Path(sys.executable).readlink()).parent)
    libraries = [*site.getsitepackages(), *([site.getusersitepackages()] if site.ENABLE_USER_SITE else [])]
    paths = dict.fromkeys([*map(Path, (*_PROGRAMS, *_SETTINGS, *libraries)), *python, *farm_packages()])
    return [path for path in paths if path.exists() and paths.keys().isdisjoint(path.parents)]


def is_shared(path: Path) -> bool:
    """Whether every sandbox could read a path."""
    return any(path.resolve().is_relative_to(shared.resolve()) for shared in shared_paths())


def variables() -> dict[str, str]:
    """A sandbox's environment. It is built from nothing, since the farm's own holds secrets."""
    return {name: os.environ[name] for name in _INHERITED if name in os.environ} | {
        "HOME": "/tmp",
        "MPLBACKEND": "agg",
        "PATH": f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin",
        "PYTHONHASHSEED": "0",
        "PYTHONIOENCODING": "utf-8",
        "PYTHONUSERBASE": site.getuserbase(),
    }
