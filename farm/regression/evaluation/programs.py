"""A tool whose server the farm starts itself: anew for each run, in a copy of its folder."""

import socket
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from subprocess import PIPE, STDOUT
from typing import Self

from pydantic import ByteSize

from farm.core.errors import InputError
from farm.core.interpreters.packages import python_with, sandboxed_python
from farm.core.processes.tree import ProcessTree
from farm.core.sandbox.disk import Disk
from farm.core.sandbox.limits import Limits
from farm.core.sandbox.tree import Sandbox, SandboxedTree
from farm.core.wording import crash_site
from farm.engine.bundle import bundle, copy_folder
from farm.engine.campaign.environment import Environment
from farm.engine.campaign.paths import Convert
from farm.engine.track import StageInput
from farm.regression.case import CallFailed, RegressionTool

_BRIDGE = Path(__file__).parents[1] / "wire" / "bridge.py"
_HOME = Path("/run/tool")
_KEPT_LINES, _MAX_LINE = 200, 4000


class Program(Environment):
    """`program` is a Python file or an executable that serves on `-p PORT`, as in the competitions."""

    program: str
    # The folder that it works in and that is shipped, where that is not the program's own.
    root: str | None = None
    memory: ByteSize = ByteSize(Limits().memory_bytes)

    @property
    def folder(self) -> Path:
        """All that belongs to the tool."""
        return Path(self.root or Path(self.program).parent)

    def needed_files(self) -> list[str]:
        """Its folder, and a list of packages that lies elsewhere."""
        is_apart = isinstance(self.pip, str) and not Path(self.pip).is_relative_to(self.folder)
        return [str(self.folder), *[str(self.pip)] * is_apart]

    def with_paths(self, convert: Convert) -> Self:
        """With its paths converted."""
        pip = convert(self.pip) if isinstance(self.pip, str) else self.pip
        return self.replacing(program=convert(self.program), root=self.root and convert(self.root), pip=pip)

    def source(self) -> bytes:
        """Its folder's content. Raises `InputError` if it can't be started."""
        if not Path(self.program).is_file() or not Path(self.program).is_relative_to(self.folder):
            raise InputError(f"{self.program}: there is no such file in {self.folder}.")
        if self.python:
            raise InputError("Use `pip`, or as the program a script that starts your own Python.")
        return bundle(self.folder)


@contextmanager
def started(tool: Program, timeout_s: float, given: StageInput) -> Iterator[RegressionTool]:
    """A connection to the tool's new server. Raises `CallFailed` if that ends first, or is late."""
    from farm.regression.wire.client import RemoteTool

    with ExitStack() as stack:
        tree, address = (_in_sandbox if given.sandboxed else _outside)(tool, given, stack)
        lines, output = deque[str](maxlen=_KEPT_LINES), tree.stdout
        assert output
        printed = (line.decode(errors="replace") for line in iter(lambda: output.readline(_MAX_LINE), b""))
        reader = threading.Thread(target=lines.extend, args=[printed], daemon=True)
        reader.start()
        try:
            with tree, closing(RemoteTool(address, timeout_s)) as remote:
                deadline = time.monotonic() + timeout_s
                while not remote.connects_within(0.5):
                    if not tree.is_running():
                        reader.join(5)
                        raise CallFailed("crashed", f"The server {tree.ending}. {crash_site(''.join(lines))}")
                    if time.monotonic() > deadline:
                        raise CallFailed("timeout", f"No server on the port of -p within {timeout_s:g} s.")
                yield remote
        finally:
            reader.join(5)
            output.close()
            given.log("".join(lines))


def _outside(tool: Program, given: StageInput, stack: ExitStack) -> tuple[ProcessTree, str]:
    """The server's processes, and its address for gRPC."""
    lines, home = tool.requirements(), given.scratch / "tool"
    command = _copied(tool, python_with(lines) if lines else Path(sys.executable), home, home)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    return ProcessTree([*command, "-p", str(port)], cwd=home, stdout=PIPE, stderr=STDOUT), f"127.0.0.1:{port}"


def _in_sandbox(tool: Program, given: StageInput, stack: ExitStack) -> tuple[ProcessTree, str]:
    python, readable = sandboxed_python(tool.requirements())
    limits = Limits(tool.memory)
    disk = stack.enter_context(closing(Disk(limits.disk_bytes)))
    command: list[str | Path] = [
        sys.executable,
        "-I",
        "-S",
        _BRIDGE,
        *_copied(tool, python, disk.path / "tool", _HOME),
    ]
    sandbox = Sandbox(
        readable, {_HOME: disk.path / "tool"}, limits=limits, cwd=_HOME, disk=disk, job=given.job
    )
    # Not in the run's own folder, since a socket's path must be short.
    path = f"{stack.enter_context(tempfile.TemporaryDirectory(prefix='farm-socket-'))}/tool"
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(path)
        listener.listen()
        return SandboxedTree(
            command, sandbox, stdin=listener.fileno(), stdout=PIPE, stderr=STDOUT
        ), f"unix:{path}"


def _copied(tool: Program, python: Path, copy: Path, seen_as: Path) -> list[str | Path]:
    """Copy the tool's folder, and return the command that starts it there."""
    copy_folder(tool.folder, copy)
    program = Path(tool.program).relative_to(tool.folder)
    (copy / program).chmod(0o755)
    return [python, "-u", seen_as / program] if program.suffix.lower() == ".py" else [seen_as / program]
