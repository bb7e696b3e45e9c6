"""Runs an author's tool in a sandbox, and keeps the files that it leaves in `run.dir`."""

import sys
import threading
from collections.abc import Iterable
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path

from farm.core.interpreters.packages import sandboxed_python
from farm.core.interpreters.remote import RemoteObject
from farm.core.sandbox.disk import Disk
from farm.core.sandbox.limits import Limits
from farm.core.sandbox.outputs import copy_plain_files
from farm.core.sandbox.tree import Sandbox
from farm.core.sandbox.view import farm_packages
from farm.driving.campaign.tool import Tool
from farm.driving.generators.in_sandbox import SandboxedTool
from farm.driving.generators.interpreter import serve
from farm.driving.generators.run import Run
from farm.driving.generators.working_copy import keeping
from farm.engine.bundle import copy_folder

LIMITS = Limits()

_RUN_DIR = Path("/run/dir")
_COMPILED = Path(__file__).parents[1] / "scenario" / "roads" / "__pycache__"
_MAX_REQUEST_BYTES = 32 * 2**20
_START_UP_S = 600.0


def launch_in_sandbox(tool: Tool, run: Run, files: Iterable[str], job: str = "") -> None:
    """As `launch`, but the tool sees only `files`, and whatever it raises arrives as a `FarmError`."""
    python, environment = sandboxed_python(tool.requirements())
    limits = LIMITS._replace(memory_bytes=tool.memory or LIMITS.memory_bytes, cores=max(1, tool.cpus))
    with ExitStack() as stack:
        disk = stack.enter_context(closing(Disk(limits.disk_bytes)))
        paths = list(map(Path, files))
        writable = _private_folders(filter(Path.is_dir, paths), disk.path)
        readable = [*environment, *filter(Path.is_file, paths)]
        sandbox = Sandbox(readable, writable, limits=limits, disk=disk, job=job)
        remote = RemoteObject(
            python,
            f"{SandboxedTool.__module__}:SandboxedTool",
            tool,
            [str(package.parent) for package in farm_packages()],
            label="The tool",
            seconds=_START_UP_S,
            sandbox=sandbox,
            max_bytes=_MAX_REQUEST_BYTES,
            logged=True,
        )
        loading = threading.Timer(_START_UP_S, remote.process.kill)
        loading.daemon = True
        loading.start()
        stack.callback(loading.cancel)
        lock = threading.Lock()

        @cache
        def end_once() -> None:
            remote.close()
            for note in copy_plain_files(writable[_RUN_DIR], lambda: run.dir):
                print(note, file=sys.stderr)

        def end() -> None:
            with lock:  # The task's watchdog may call it too.
                end_once()

        with keeping(end):
            serve(remote, run, run.setup, {"dir": lambda: str(_RUN_DIR)}, loading.cancel)


def _private_folders(folders: Iterable[Path], scratch: Path) -> dict[Path, Path]:
    """What the tool may write to: `run.dir`, and copies of its folders and of Numba's cache."""
    private = {_RUN_DIR: scratch / "dir"}
    private[_RUN_DIR].mkdir()
    # Numba ignores a cache that it can't write to, and would compile for every run.
    for number, folder in enumerate([*folders, *filter(Path.is_dir, [_COMPILED])]):
        private[folder] = scratch / str(number)
        copy_folder(folder, private[folder])
    return private
