"""Starts this process's fork server, and keeps it from one local farm to the next."""

import atexit
import os
import select
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from farm.core.processes.killing import kill_trees
from farm_actors.cluster import environment
from farm_actors.cluster.signals import spared_by_slurm


def stub_command(path: Path) -> list[str]:
    """The beginning of a command that has the server at `path` run the rest."""
    return [sys.executable, "-I", "-S", str(Path(__file__).with_name("stub.py")), str(path)]


class ForkServer:
    """The owner's handle on the server's process."""

    def __init__(self, variables: dict[str, str]) -> None:
        self._loaded_with = _read_on_import(variables)
        self._socket, theirs = socket.socketpair()
        with theirs, spared_by_slurm():
            self._process = psutil.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.server"],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                # What keeps it from loading shows again in the workers that start without it.
                stderr=subprocess.DEVNULL,
                env=variables,
                cwd="/",
                process_group=0,  # Out of reach of Ctrl-C.
            )
        atexit.register(self.close)

    def can_serve(self, variables: dict[str, str]) -> bool:
        """Whether it still runs, and has loaded as it would under these variables."""
        return self._process.poll() is None and _read_on_import(variables) == self._loaded_with

    def wait_until_loaded(self, timeout_s: float | None) -> bool:
        """Whether it has loaded everything, which after an install includes compiling. Also if it died."""
        return bool(select.select([self._socket], [], [], timeout_s)[0])

    @contextmanager
    def serving(self, path: Path) -> Iterator[None]:
        """Fork for the stubs that call at `path`, and end all those forks afterwards."""
        with socket.socket(socket.AF_UNIX) as listener, suppress(ConnectionError):
            listener.bind(str(path))
            listener.listen(socket.SOMAXCONN)
            socket.send_fds(self._socket, [b"\0"], [listener.fileno()])
        try:
            yield
        finally:
            with suppress(ConnectionError, psutil.Error):
                self._socket.send(b"\0")
                kill_trees(self._process.children())

    def close(self) -> None:
        """End it, with all that it has forked."""
        atexit.unregister(self.close)
        kill_trees([self._process])
        self._process.wait()
        self._socket.close()


_server: ForkServer | None = None


def _read_on_import(variables: dict[str, str]) -> dict[str, str]:
    """Those that a fork can't change any more. It takes all others from its stub."""
    prefixes = ("PYTHONPATH", "PYTHONHASHSEED", "LD_", "NUMBA_", "OMP_", "OPENBLAS_", "MKL_")
    # Ray reads on import which GPUs it may hand out.
    suffixes = ("_VISIBLE_DEVICES", "_DEVICE_SELECTOR")
    return {k: v for k, v in variables.items() if k.startswith(prefixes) or k.endswith(suffixes)}


def fork_server(several_nodes: bool = False) -> ForkServer | None:
    """The fork server, started if need be; None where there can be none. Call early: it loads meanwhile."""
    global _server
    if sys.platform != "linux":
        return None
    variables = {**os.environ, **environment.ray_settings(several_nodes), **environment.import_path()}
    if _server and not _server.can_serve(variables):
        _server.close()
        _server = None
    _server = _server or ForkServer(variables)
    return _server
