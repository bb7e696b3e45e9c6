"""A job's runs that wait to start."""

from collections import deque
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from farm.engine.campaign.runs import RunKey


class Group(NamedTuple):
    """Runs that may follow each other in a worker. With `one_at_a_time` they have to."""

    name: str
    one_at_a_time: bool = False


class Backlog:
    """Hands out runs in the campaign's order, except that a free worker gets a run of its own group."""

    def __init__(self, keys: Iterable[RunKey], group_of: Callable[[RunKey], Group]) -> None:
        self._group_of = group_of
        self._groups: dict[Group, deque[tuple[int, RunKey]]] = {}
        for rank, key in enumerate(keys):
            self._groups.setdefault(group_of(key), deque()).append((rank, key))
        self._free_workers: list[Group] = []

    def __bool__(self) -> bool:
        return any(self._groups.values())

    def put_first(self, key: RunKey) -> None:
        """Take back a run that has to start again."""
        self._groups[self._group_of(key)].appendleft((-1, key))

    def drop_setup(self, setup: str) -> None:
        """Forget the runs under a setup."""
        for group, waiting in self._groups.items():
            self._groups[group] = deque(entry for entry in waiting if entry[1].setup != setup)

    def note_free_worker(self, key: RunKey) -> None:
        """Prefer a run for the worker that ran `key`, since another has to import the tool anew."""
        self._free_workers.append(self._group_of(key))

    def take(self, running: Collection[RunKey]) -> RunKey | None:
        """The next run that may start beside those that are running."""
        ready = {
            group: waiting
            for group, waiting in self._groups.items()
            if waiting and not (group.one_at_a_time and group in map(self._group_of, running))
        }
        while self._free_workers:
            if waiting := ready.get(self._free_workers.pop()):
                return waiting.popleft()[1]
        return min(ready.values(), key=lambda waiting: waiting[0]).popleft()[1] if ready else None
