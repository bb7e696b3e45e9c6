"""Follows a farm's processes from outside."""

import re
from collections import defaultdict
from contextlib import suppress

import psutil

_TITLE = re.compile(r"ray::(?:\S*:)?(\w+?)Actor")


class Family:
    """A process and all that it starts."""

    def __init__(self, pid: int) -> None:
        self._root = psutil.Process(pid)

    def actors(self) -> dict[psutil.Process, str]:
        """The actors' processes, each with its kind, such as `Scheduler`."""
        found = {}
        for process in self._root.children(recursive=True):
            with suppress(psutil.Error):
                if title := _TITLE.match(" ".join(process.cmdline())):
                    found[process] = title[1]
        return found

    def cpu_s(self) -> float:
        """The CPU time of all processes, and of the children that they have waited for."""
        total = 0.0
        for process in [self._root, *self._root.children(recursive=True)]:
            with suppress(psutil.Error):
                total += sum(process.cpu_times()[:4])
        return total

    def memory_bytes(self) -> int:
        """The proportional set size of all processes, in which a page that several share counts once."""
        total = 0
        for process in [self._root, *self._root.children(recursive=True)]:
            with suppress(psutil.Error):
                total += process.memory_full_info().pss
        return total


class ActorClock:
    """The CPU time that a farm's actors take from now on. One that has ended counts up to the last `read`."""

    def __init__(self, family: Family) -> None:
        self._kinds = family.actors()
        self._latest: dict[psutil.Process, float] = {}
        self.read()
        self._first = dict(self._latest)

    def read(self) -> None:
        """Take each living actor's time."""
        for process in self._kinds:
            with suppress(psutil.Error):
                self._latest[process] = sum(process.cpu_times()[:2])

    def seconds(self) -> dict[str, float]:
        """The time by kind of actor."""
        spent = defaultdict[str, float](float)
        for process, first in self._first.items():
            spent[self._kinds[process]] += self._latest[process] - first
        return spent
