"""The farms that this user is running on this machine, so that commands find them without an address."""

import json
import os
import socket
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
from platformdirs import user_state_path

from farm.core.processes.killing import find_process
from farm.operations.service.token import write_private


class RunningFarm(NamedTuple):
    """`location` is the results folder of a `farm run`; a standing farm has none."""

    url: str
    token: str
    location: str | None
    host: str
    pid: int
    started_at: float


def enter(url: str, token: str, location: str | None) -> Path:
    """List this process's farm, and return the file to delete when it ends."""
    running()
    entry = RunningFarm(
        url, token, location, socket.gethostname(), os.getpid(), psutil.Process().create_time()
    )
    path = _folder() / f"{entry.host}-{entry.pid}.json"
    write_private(path, json.dumps(entry._asdict()))
    return path


def running() -> list[RunningFarm]:
    """The farms that are up. The entries of dead ones are deleted."""
    entries = []
    for path in sorted(_folder().glob("*.json")):
        with suppress(OSError, ValueError, TypeError):
            entry = RunningFarm(**json.loads(path.read_text(encoding="utf-8")))
            # A cluster's machines may share the home folder.
            if entry.host != socket.gethostname():
                continue
            if find_process(entry.pid, entry.started_at):
                entries.append(entry)
            else:
                path.unlink()
    return entries


def _folder() -> Path:
    return user_state_path("sdc-farm", appauthor=False) / "farms"
