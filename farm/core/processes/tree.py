"""Runs an outside program so that none of its processes outlives its owner."""

import errno
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Self

import psutil

_KEEPER = Path(__file__).with_name("keeper.py")

Stream = int | IO[Any] | None
"""As for `subprocess.Popen`: a file, `PIPE`, `DEVNULL` or `STDOUT`, or None for the owner's own."""


class ProcessTree:
    """A command with all its descendants, which end together.

        with ProcessTree(["java", "-jar", jar], stdout=log, stderr=subprocess.STDOUT) as tree:
            in_time = tree.wait(60)
        print(tree.returncode)

    The tree is killed when the command exits, on `close`, and when the owner dies, even by SIGKILL; then the
    folder `scratch` is deleted too. Children that call `setsid` or fork twice are included on Linux and
    Windows, but not on macOS. Ctrl-C reaches only the owner. A command that can't be run raises `OSError`.
    """

    def __init__(
        self,
        command: Sequence[str | Path],
        *,
        cwd: str | Path | None = None,
        env: Mapping[str, str] | None = None,
        stdin: Stream = subprocess.DEVNULL,
        stdout: Stream = None,
        stderr: Stream = None,
        scratch: Path | None = None,
    ) -> None:
        self._returncode: int | None = None
        (their_requests, requests), (reports, their_reports) = os.pipe(), os.pipe()
        self._requests, self._reports = os.fdopen(requests, "wb", 0), os.fdopen(reports, "rb", 0)
        try:
            handles, options = _detached_with([their_requests, their_reports])
            keeper = [sys.executable, "-I", "-S", _KEEPER, *handles, scratch.absolute() if scratch else ""]
            self._keeper = subprocess.Popen(
                [str(word) for word in (*keeper, *command)],
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                cwd=cwd,
                env=env,
                **options,
            )
        finally:
            os.close(their_requests)
            os.close(their_reports)
        self.stdin, self.stdout, self.stderr = self._keeper.stdin, self._keeper.stdout, self._keeper.stderr
        if failure := int(self._reports.readline() or errno.ECHILD):
            self.close()
            raise OSError(failure, os.strerror(failure), str(command[0]))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def is_running(self) -> bool:
        """Whether any of the tree is left."""
        return self._keeper.poll() is None

    def wait(self, seconds: float | None = None) -> bool:
        """Wait for the tree to be gone, and return whether it is."""
        with suppress(subprocess.TimeoutExpired):
            self._keeper.wait(seconds)
        return not self.is_running()

    def kill(self) -> None:
        """Have the tree killed, without waiting. Any thread may call this, any number of times."""
        with suppress(OSError, ValueError):
            self._requests.write(b"k")

    def close(self, seconds: float | None = None) -> None:
        """Kill the tree, and wait for it to be gone. What it wrote to a pipe can still be read.

        A process that is stuck in a driver can't be killed. After `seconds` it is left to the keeper.
        """
        self.kill()
        if self.wait(seconds):
            self._read_returncode()
        self._requests.close()
        self._reports.close()
        if self.stdin:
            with suppress(OSError):
                self.stdin.close()

    @property
    def returncode(self) -> int | None:
        """The command's exit code, as in `subprocess`. None while it runs, and if its owner killed it."""
        if not self.is_running():
            self._read_returncode()
        return self._returncode

    @property
    def ending(self) -> str:
        """`returncode` in words, such as "exited with code 3", or nothing."""
        if (code := self.returncode) is None:
            return ""
        name = next((known.name for known in signal.Signals if known == -code), "unnamed")
        return f"exited with code {code}" if code >= 0 else f"died of signal {-code} ({name})"

    def processes(self) -> list[psutil.Process]:
        """The tree's processes at this moment."""
        with suppress(psutil.Error):
            return psutil.Process(self._keeper.pid).children(recursive=True)
        return []

    def memory_bytes(self) -> int:
        """The resident memory of the tree."""
        total = 0
        for process in self.processes():
            with suppress(psutil.Error):
                total += process.memory_info().rss
        return total

    def _read_returncode(self) -> None:
        if not self._reports.closed and (report := self._reports.readline()):
            self._returncode = int(report)


def _detached_with(pipes: list[int]) -> tuple[list[int], dict[str, Any]]:
    """The pipes as the keeper will know them, and Popen's options to pass them on and keep Ctrl-C away."""
    if sys.platform == "win32":
        import msvcrt

        handles = [msvcrt.get_osfhandle(pipe) for pipe in pipes]
        for handle in handles:
            os.set_handle_inheritable(handle, True)
        return handles, {
            "startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": handles}),
            "creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP,
        }
    return pipes, {"pass_fds": pipes, "start_new_session": True}
