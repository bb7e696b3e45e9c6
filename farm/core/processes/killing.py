"""Kills process trees that the farm didn't start itself, such as a Ray worker with a tool's children.

They are found through their parents, so an orphan is missed; a `ProcessTree` has no such gap.
"""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

import psutil

# A start time is derived from the boot time, which moves a little when the clock is adjusted.
_SAME_START_S = 2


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


def kill_descendants() -> None:
    """Kill all that this process has started."""
    if children := psutil.Process().children():
        kill_trees(children)
