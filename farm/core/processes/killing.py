"""Kills process trees that the farm didn't start itself, such as a Ray worker with a tool's children.

They are found through their parents, so an orphan is missed unless its forebear has called `adopt_orphans`.
"""

import ctypes
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress

import psutil

# A start time is derived from the boot time, which moves a little when the clock is adjusted.
_SAME_START_S = 2
_PR_SET_CHILD_SUBREAPER = 36
_ROUNDS = 5


def find_process(pid: int, started_at: float) -> psutil.Process | None:
    """The living process with this id, unless it started at another time and has only inherited the id."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        is_same = abs(process.create_time() - started_at) < _SAME_START_S
        if is_same and process.status() != psutil.STATUS_ZOMBIE:
            return process
    return None


def with_descendants(roots: Iterable[psutil.Process]) -> list[psutil.Process]:
    """Those of the processes that still run, then all that they have started."""
    children = defaultdict(list)
    for process in psutil.process_iter(["ppid"]):
        children[process.info["ppid"]].append(process)
    family = dict.fromkeys(process for process in roots if process.is_running())
    unvisited = list(family)
    while unvisited:
        born = [child for child in children[unvisited.pop().pid] if child not in family]
        family |= dict.fromkeys(born)
        unvisited += born
    return list(family)


def kill_trees(roots: Iterable[psutil.Process]) -> None:
    """Kill the processes and their descendants. psutil spares any that has only inherited an id."""
    for process in with_descendants(roots):
        with suppress(psutil.Error):
            process.kill()


def kill_tree(pid: int, started_at: float) -> None:
    """Kill a process that is known by its id and start time, and its descendants."""
    if process := find_process(pid, started_at):
        kill_trees([process])


def adopt_orphans() -> None:
    """On Linux, become the parent of any descendant that loses its own, as one that forks twice does."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def kill_descendants(sparing: Collection[psutil.Process] = ()) -> None:
    """Kill all that this process has started, also what those start meanwhile."""
    for _ in range(_ROUNDS):
        if not (children := [child for child in psutil.Process().children() if child not in sparing]):
            return
        kill_trees(children)
        psutil.wait_procs(children, timeout=1)
