"""The environment that Ray's own processes start in."""

import json
import os
import secrets
import site
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from farm_actors.cluster.cleanup import CleanupProcess

UNFORKED = "FARM_UNFORKED"
"""Set in a task's runtime environment, it gives the task a worker that has imported nothing yet."""

_USER_HOME = "FARM_USER_HOME"
_NICENESS = "RAY_worker_niceness"
_HOME_VARIABLES = ("HOME", "USERPROFILE")
# Ray makes sockets deep inside its folder, and a socket's path may have about 100 bytes.
_LONGEST_TEMP_ROOT = 22


@contextmanager
def private_folder() -> Iterator[tuple[Path, CleanupProcess]]:
    """A folder, for this user alone, for Ray's home, logs and sockets, and the cleanup that deletes it."""
    root = tempfile.gettempdir()
    short_root = "/tmp" if os.name == "posix" and len(root) > _LONGEST_TEMP_ROOT else root
    # Ray opens its folder to every user, so that lies inside a closed one.
    (folder := Path(tempfile.mkdtemp(prefix="farm", dir=short_root), "r")).mkdir()
    with closing(CleanupProcess(folder.parent)) as cleanup:
        yield folder, cleanup


def ray_settings(several_nodes: bool) -> dict[str, str]:
    """Variables that every process which uses Ray needs, before it imports Ray."""
    return {
        "RAY_USAGE_STATS_ENABLED": "0",
        # With 0, Ray keeps to loopback on every system, and no other node can join.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": str(int(several_nodes)),
        # Under `uv run`, Ray would otherwise upload the working folder and start workers through uv.
        "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
        # Calls to a dead actor fail unread; the farm reports the death itself.
        "RAY_IGNORE_UNHANDLED_ERRORS": "1",
        # Or gRPC complains at exit of each connection to a node that was lost.
        "GRPC_VERBOSITY": os.environ.get("GRPC_VERBOSITY", "NONE"),
    }


def token_settings(folder: Path, token: str | None) -> dict[str, str | None]:
    """Variables that turn authentication on, with the given token or a new one."""
    path = folder / "token"
    path.write_text(token or secrets.token_hex(32))
    return {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN_PATH": str(path), "RAY_AUTH_TOKEN": None}


def private_home(folder: Path) -> dict[str, str]:
    """Variables that give a starting node `folder` as its home.

    A Ray head asks cloud metadata addresses where it is, even with usage statistics off, unless its home
    folder has this file.
    """
    (folder / "ray_bootstrap_config.yaml").write_text("{}\n")
    home = Path.home()
    return {
        **dict.fromkeys(_HOME_VARIABLES, str(folder)),
        # Ray runs its workers at low priority, where a busy machine would starve the scheduler.
        _NICENESS: os.environ.get(_NICENESS, "0"),
        _USER_HOME: json.dumps({name: os.environ.get(name) for name in _HOME_VARIABLES}),
        # Python's user packages, and pip's settings and cache, stay where the user has them.
        "PYTHONUSERBASE": site.getuserbase(),
        "XDG_CONFIG_HOME": os.environ.get("XDG_CONFIG_HOME", str(home / ".config")),
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(home / ".cache")),
        **import_path(),
    }


def import_path() -> dict[str, str]:
    """`PYTHONPATH`, if it is set, as a process in another folder needs it."""
    entries = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    path = os.pathsep.join(str(Path(entry).resolve()) for entry in entries)
    return {"PYTHONPATH": path} if path else {}


def restore_user_home() -> None:
    """Give a worker, and so the user's code in it, the real home folder back."""
    _apply(json.loads(os.environ.get(_USER_HOME, "{}")))


@contextmanager
def variables(values: Mapping[str, str | None]) -> Iterator[None]:
    """Set environment variables for a while; None removes one."""
    before = {name: os.environ.get(name) for name in values}
    _apply(values)
    try:
        yield
    finally:
        _apply(before)


def _apply(values: Mapping[str, str | None]) -> None:
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
