"""A job's runs that wait for a task, and what has happened to them so far."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

from farm.engine.campaign.runs import RunKey

MAX_LOSSES = 3


@dataclass
class History:
    """One run across its attempts."""

    started_at: float | None = None
    attempts: int = 0
    afresh: bool = False
    # Why the last attempt's process was lost, until the next attempt has counted it.
    loss: str | None = None
    _losses: int = 0
    _most_tests: int = 0

    def is_hopeless(self, stored_tests: int) -> bool:
        """Count the last loss, if any, and say whether it is the third with no progress between them."""
        if stored_tests > self._most_tests:
            self._most_tests, self._losses = stored_tests, 0
        self._losses += self.loss is not None
        return self._losses >= MAX_LOSSES


class Backlog:
    """Runs go in the campaign's order, but a worker that is free gets a run that it may take."""

    def __init__(self, keys: Iterable[RunKey], group_of: dict[str, str]) -> None:
        self._group_of = group_of
        self._groups: dict[str, deque[tuple[int, RunKey]]] = {}
        for rank, key in enumerate(keys):
            self._groups.setdefault(group_of[key.tool], deque()).append((rank, key))
        self._free_workers: list[str] = []

    def __bool__(self) -> bool:
        return any(self._groups.values())

    def put_first(self, key: RunKey) -> None:
        """Take back a run that has to start again."""
        self._groups[self._group_of[key.tool]].appendleft((-1, key))

    def note_free_worker(self, key: RunKey) -> None:
        """Starting a worker costs about a second, so the one that ran `key` should be used again."""
        self._free_workers.append(self._group_of[key.tool])

    def take(self) -> RunKey:
        """The next run to start."""
        while self._free_workers:
            if waiting := self._groups[self._free_workers.pop()]:
                return waiting.popleft()[1]
        return min(filter(None, self._groups.values()), key=lambda waiting: waiting[0]).popleft()[1]
