"""Target files, through which Prometheus finds each farm on this machine and follows it when it moves.

A farm that ends in good order withdraws its file. One that dies leaves it, which is what raises the alert.
"""

import json
import os
import platform
import re
from contextlib import suppress
from pathlib import Path

import psutil
from platformdirs import user_state_path

_FOLLOWED = "followed-by-prometheus"
_PROMETHEUS = ("prometheus", "prometheus.exe")

DEFAULT_PORT = 9464


def default_folder() -> Path:
    """Holds a file for each of this user's farms, named after the process that launched it."""
    return user_state_path("sdc-farm", appauthor=False) / "targets"


def announce(metrics_address: str, ray_targets: list[str], path: str | Path | None = None) -> Path:
    """Replace this farm's target file, and return its path. Addresses are `HOST:PORT`.

    Call it from the process that launched the farm: the default file is named after the caller.
    """
    file = Path(path) if path else _own_file()
    file.parent.mkdir(parents=True, exist_ok=True)
    if not path:
        _remove_stale(file.parent)
    groups = [
        {"targets": [metrics_address], "labels": {"job": "farm"}},
        {"targets": ray_targets, "labels": {"job": "ray"}},
    ]
    draft = file.with_name(f".{file.name}.{os.getpid()}.tmp")
    draft.write_text(json.dumps(groups, indent=2) + "\n", encoding="utf-8")
    draft.replace(file)
    return file


def withdraw(path: str | Path | None = None) -> None:
    """Tell Prometheus that this farm has stopped on purpose."""
    with suppress(OSError):
        (Path(path) if path else _own_file()).unlink()


def expect_prometheus() -> None:
    """Note that a Prometheus has been configured to follow the folder, which must exist for it to watch."""
    default_folder().mkdir(parents=True, exist_ok=True)
    (default_folder().parent / _FOLLOWED).touch()


def is_followed() -> bool:
    """Whether a scrape is likely to come. A campaign can end before Prometheus has noticed it."""
    if not (default_folder().parent / _FOLLOWED).exists():
        return False
    return any(process.info["name"] in _PROMETHEUS for process in psutil.process_iter(["name"]))


def _own_file() -> Path:
    return default_folder() / f"{_host()}-{os.getpid()}.json"


def _host() -> str:
    # A cluster's machines may share the home folder, and can't see each other's processes.
    return re.sub(r"[^\w.-]", "_", platform.node())


def _remove_stale(folder: Path) -> None:
    for file in folder.glob("*.json"):
        host, _, pid = file.stem.rpartition("-")
        if host == _host() and pid.isdecimal():
            with suppress(OSError):
                if not _has_run_since(int(pid), file.stat().st_mtime):
                    file.unlink()


def _has_run_since(pid: int, moment: float) -> bool:
    try:
        # A process that began later has only inherited the number. The margin allows for coarse clocks.
        return psutil.Process(pid).create_time() < moment + 5
    except psutil.Error as error:
        return not isinstance(error, psutil.NoSuchProcess)
