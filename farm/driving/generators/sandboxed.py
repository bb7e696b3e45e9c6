"""Runs an author's tool in a sandbox, and answers the few requests that `in_sandbox` makes.

The requests are the author's words. So geometry is done inside, and the clock that counts is the one here.
"""

import base64
import json
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from functools import cache, partial
from pathlib import Path
from typing import IO, Any

from farm.core.errors import BudgetExhausted, FarmError
from farm.core.interpreters.packages import sandboxed_python
from farm.core.sandbox.outputs import copy_plain_files
from farm.core.sandbox.tree import DEFAULT_MEMORY_BYTES, Sandbox, SandboxedTree
from farm.core.sandbox.view import farm_packages
from farm.driving.campaign.tool import Tool
from farm.driving.generators.guest.client import MARK
from farm.driving.generators.requirements import requirements_of
from farm.driving.generators.run import Result, Run, start_up_is_over
from farm.driving.generators.working_copy import keeping
from farm.driving.scenario.roads.points import Points, unpack_points
from farm.engine.bundle import copy_folder

_START = (
    "import sys; sys.path += sys.argv[1:]; del sys.argv[1:]; "
    "from farm.driving.generators.in_sandbox import main; main()"
)
_RUN_DIR = Path("/run/dir")
_COMPILED = Path(__file__).parents[1] / "scenario" / "roads" / "__pycache__"
_MAX_REQUEST_BYTES = 32 * 2**20
_START_UP_S = 600.0
_EXIT_GRACE_S = 3.0


def launch_in_sandbox(tool: Tool, run: Run, files: Iterable[str]) -> None:
    """As `launch`, but the tool sees only `files`, and whatever it raises arrives as a `FarmError`."""
    python, environment = sandboxed_python(requirements_of(tool))
    with ExitStack() as stack:
        scratch = Path(tempfile.mkdtemp(prefix="farm-tool-"))
        stack.callback(shutil.rmtree, scratch, ignore_errors=True)
        paths = list(map(Path, files))
        writable = _private_folders(filter(Path.is_dir, paths), scratch)
        readable = [*environment, *filter(Path.is_file, paths)]
        sandbox = Sandbox(readable, writable, memory_bytes=tool.memory or DEFAULT_MEMORY_BYTES)
        command = [
            str(python),
            "-P",
            "-u",
            "-c",
            _START,
            *(str(package.parent) for package in farm_packages()),
        ]
        pipe = subprocess.PIPE
        tree = SandboxedTree(command, sandbox, stdin=pipe, stdout=pipe, stderr=pipe)
        printing = threading.Thread(target=_pass_on, args=(tree.stderr,), daemon=True)
        printing.start()
        lock = threading.Lock()

        @cache
        def end_once() -> None:
            tree.close()
            printing.join(1.0)
            for note in copy_plain_files(writable[_RUN_DIR], lambda: run.dir):
                print(note, file=sys.stderr)

        def end() -> None:
            with lock:  # The task's watchdog may call it too.
                end_once()

        with keeping(end):
            _Requests(tool, run, tree).serve()


def _private_folders(folders: Iterable[Path], scratch: Path) -> dict[Path, Path]:
    """What the tool may write to: `run.dir`, and copies of its folders and of Numba's cache."""
    private = {_RUN_DIR: scratch / "dir"}
    private[_RUN_DIR].mkdir()
    # Numba ignores a cache that it can't write to, and would compile for every run.
    for number, folder in enumerate([*folders, *filter(Path.is_dir, [_COMPILED])]):
        private[folder] = scratch / str(number)
        copy_folder(folder, private[folder])
    return private


class _Requests:
    def __init__(self, tool: Tool, run: Run, tree: SandboxedTree) -> None:
        self._tool, self._run, self._tree = tool, run, tree
        self._start_up = threading.Timer(_START_UP_S, tree.kill)
        self._start_up.daemon = True
        self._has_begun = False

    def serve(self) -> None:
        assert self._tree.stdout
        self._start_up.start()
        try:
            for line in iter(partial(self._tree.stdout.readline, _MAX_REQUEST_BYTES), b""):
                if len(line) == _MAX_REQUEST_BYTES:
                    raise FarmError(f"The tool submitted over {_MAX_REQUEST_BYTES // 2**20} MB at once.")
                if MARK in line and not self._answer(line.partition(MARK)[2]):
                    return
        except (ValueError, TypeError, LookupError, RecursionError) as error:
            raise FarmError(f"The tool sent the farm something that is no request: {error!r:.200}") from None
        finally:
            self._start_up.cancel()
            self._tree.stdout.close()
        self._tree.wait(_EXIT_GRACE_S)
        ending = self._tree.ending or ("was stopped" if self._has_begun else "did not load in time")
        raise FarmError(f"The tool {ending}; its output is in the log.")

    def _answer(self, line: bytes) -> bool:
        """Returns whether the tool goes on."""
        request, arguments = json.loads(line)
        if request == "end":
            self._send(None)
            self._tree.wait(_EXIT_GRACE_S)
            if arguments["error"]:
                raise FarmError(f"The tool raised in its sandbox:\n{arguments['error']}".rstrip())
            return False
        known: dict[str, Any] = {
            "job": self._job,
            "begin": self._begin,
            "history": self._history,
            "submit": self._submit,
        }
        self._send(known[request](**arguments))
        return True

    def _send(self, value: Any) -> None:
        assert self._tree.stdin
        with suppress(OSError):  # `serve` reports its death.
            self._tree.stdin.write(json.dumps({"value": value}).encode() + b"\n")
            self._tree.stdin.flush()

    def _job(self) -> dict[str, Any]:
        tool, setup = self._tool.model_dump(mode="json"), self._run.setup.model_dump(mode="json")
        return {"tool": tool, "setup": setup, "seed": self._run.seed, "dir": str(_RUN_DIR)}

    def _begin(self) -> None:
        """Only the first counts, or a tool could set back its clock."""
        if not self._has_begun:
            self._has_begun = True
            self._start_up.cancel()
            start_up_is_over(self._run)

    def _history(self) -> list[Any]:
        return [[_text(test.road_points.tobytes()), _values(test)] for test in self._run.history]

    def _submit(self, roads: list[str | None]) -> list[Any]:
        self._begin()
        results: list[Result] = []
        with suppress(BudgetExhausted):
            results = self._run.execute_many(map(_points, roads))
        return [list(map(_values, results)), self._run.remaining]


def _points(text: str | None) -> Points | None:
    return None if text is None else unpack_points(base64.b64decode(text))


def _values(result: Result) -> list[Any]:
    figures = result.max_oob, result.min_oob_distance, result.duration_s
    return [result.outcome, result.reason, *figures, _text(result._packed_trace)]


def _text(data: bytes | None) -> str | None:
    return None if data is None else base64.b64encode(data).decode()


def _pass_on(printed: IO[bytes]) -> None:
    with printed:
        for line in iter(partial(printed.readline, 2**16), b""):
            sys.stderr.write(line.decode(errors="replace"))
