"""The fork server: loads what workers need, and forks a process for each stub that calls.

Its standard input is a socket to its owner, who sends it the listening socket of one farm after another.
When the owner is gone, it ends with all its descendants.
"""

import gc
import marshal
import os
import select
import signal
import socket
import sys
import time
from contextlib import suppress
from importlib import import_module

import psutil

from farm.core.processes.killing import adopt_orphans, kill_descendants, kill_trees
from farm_actors.cluster import environment, ray_internals

_SWEEP_EVERY_S = 3.0
_MODULES = (
    "farm_actors.driving.generator_task",
    "farm_actors.driving.scheduler",
    "farm_actors.jobs.metrics",
    "farm_actors.jobs.recorders",
    "farm.operations.monitoring.server",
    "farm.driving.simulators.batch",
    "numpy.random",
    "pandas",  # PyArrow imports it at the first table that it builds.
)


def _load() -> None:
    # Ray gives a worker one thread for numerical libraries, but only after these would have read the number.
    with environment.variables({"OMP_NUM_THREADS": os.environ.get("OMP_NUM_THREADS", "1")}):
        gc.disable()
        ray_internals.import_worker_modules()
        for name in _MODULES:
            import_module(name)
        from farm.driving.compiling import compile_in_forks
        from farm.driving.simulators.warm_up import warm_up

        compile_in_forks()
        warm_up()
    # A collection writes to every object that it visits, and each fork would then have a copy of it.
    gc.freeze()
    gc.enable()


class _Orphans:
    """What dead workers have left. Each worker adopts its own orphans, so only then do they come here."""

    def __init__(self) -> None:
        self.forks: set[int] = set()
        self._found: list[psutil.Process] = []
        self._swept_at = time.monotonic()

    def sweep(self) -> None:
        """Kill those of the last sweep. Until now they could clear up, as a simulator's keeper does."""
        if time.monotonic() - self._swept_at >= _SWEEP_EVERY_S:
            self._swept_at = time.monotonic()
            if self._found:
                kill_trees(self._found)
            children = psutil.Process().children()
            self.forks &= {child.pid for child in children}
            self._found = [child for child in children if child.pid not in self.forks]


def _serve(owner: socket.socket) -> socket.socket:
    """Returns only in a fork, with the connection to its stub."""
    listeners: list[socket.socket] = []
    orphans = _Orphans()
    while True:
        orphans.sweep()
        if not (
            ready := select.select([owner, *listeners], [], [], _SWEEP_EVERY_S if listeners else None)[0]
        ):
            continue
        if owner in ready:
            message, descriptors, _, _ = socket.recv_fds(owner, 1, 1)
            if not message:
                raise ConnectionError
            listeners = [socket.socket(fileno=descriptor) for descriptor in descriptors]
            continue
        stub = listeners[0].accept()[0]
        if not (pid := os.fork()):
            return stub
        orphans.forks.add(pid)
        stub.close()


def _become(stub: socket.socket) -> None:
    """Take on the stub's streams, variables and folder, and run its command."""
    os.setpgid(0, 0)
    adopt_orphans()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for number, descriptor in enumerate(socket.recv_fds(stub, 1, 3)[1]):
        os.dup2(descriptor, number)
        os.close(descriptor)
    with stub.makefile("rb") as stream:
        command, variables, folder = marshal.loads(stream.read())
    stub.send(b"\0")
    os.environ.clear()
    os.environ.update(variables)
    os.chdir(folder)
    sys.modules["numpy.random"].seed()  # Or every worker would draw the same numbers.
    ray_internals.run_in_fork(list(command))


def _main() -> None:
    adopt_orphans()
    _load()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    stub = None
    with socket.socket(fileno=os.dup(0)) as owner, suppress(ConnectionError):
        owner.send(b"\0")
        stub = _serve(owner)
    if stub:
        _become(stub)
    else:
        kill_descendants()


if __name__ == "__main__":
    _main()
