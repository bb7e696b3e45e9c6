"""Where simulators are started, and when they are replaced or let go, as they die and nodes come and go."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import count, repeat
from typing import NamedTuple, Protocol

from farm.driving.scheduling.pool import PoolView

# After this long without a job, other nodes are freed, so that the autoscaler can stop them.
IDLE_RELEASE_S = 600.0
_LONGEST_BACKOFF_S = 15.0


class Node(Protocol):
    """A machine of the cluster."""

    @property
    def id(self) -> str: ...

    @property
    def name(self) -> str: ...

    def room_for(self, needs: dict[str, float]) -> int: ...


@dataclass
class PlannedSlot:
    """A place for one simulator. `node` is the name of the node that its process last answered from."""

    number: int
    pinned_to: str | None
    prefix: str = "sim-"
    filled: bool = False
    node: str = ""
    not_before: float = 0.0

    @property
    def name(self) -> str:
        """What the scheduler and the dashboards call it."""
        return f"{self.prefix}{self.number + 1}"


class Vacancy(NamedTuple):
    """A slot whose process has to go, after a `failure` or without. With `for_good` the slot goes too."""

    name: str
    failure: str | None
    for_good: bool


class Slots:
    """Plans the pool: a `fixed` number of slots on any nodes, or else as many as fill every node.

    Where `sharing` pools reserve room, each fills its part of a node. `prefix` begins its slots' names.
    """

    def __init__(
        self,
        fixed: int | None,
        needs: dict[str, float],
        clock: Callable[[], float],
        prefix: str = "sim-",
        sharing: int = 1,
    ) -> None:
        self._fixed, self._needs, self._clock = fixed, needs, clock
        self._prefix, self._sharing = prefix, sharing
        self.footprint = needs if {"CPU", "GPU"} & needs.keys() else {"CPU": 1.0}
        self.by_name: dict[str, PlannedSlot] = {}
        self._needed_at = clock()

    def vacate(
        self, view: PoolView, alive: Sequence[Node], head: str, failures: dict[str, str]
    ) -> list[Vacancy]:
        """Empty the slots whose process failed or isn't needed. `head` names the node that is never freed."""
        if view.jobs:
            self._needed_at = self._clock()
        ids = {None, *(node.id for node in alive)}
        stranded = len(view.parked) == len(self.by_name) and nodes_to_avoid(view.excluded, alive, self._needs)
        vacancies = []
        for name, slot in list(self.by_name.items()):
            gone = slot.pinned_to not in ids
            failure = "went with its node." if gone else failures.get(name)
            for_good = gone or (self._is_idle() and slot.node != head)
            if (
                failure
                or for_good
                or (slot.filled and name in view.lost)
                or (stranded and not slot.pinned_to)
            ):
                vacancies.append(Vacancy(name, failure and f"Simulator {name} {failure}", for_good))
                slot.filled, slot.node = False, ""
                slot.not_before = self._clock() + min(view.lost.get(name, 0) ** 2, _LONGEST_BACKOFF_S)
            if for_good:
                del self.by_name[name]
        return vacancies

    def due(self, view: PoolView, alive: Sequence[Node]) -> list[PlannedSlot]:
        """The slots for the caller to fill now. After failed starts a slot waits a while."""
        if not self._is_idle():
            # On a drained node they start no simulator, and show that it is there.
            self._grow([node for node in alive if view.excluded.get(node.name) != "quarantined"])
        now = self._clock()
        return [slot for slot in self.by_name.values() if not slot.filled and now >= slot.not_before]

    def _is_idle(self) -> bool:
        return self._clock() - self._needed_at > IDLE_RELEASE_S

    def _grow(self, usable: list[Node]) -> None:
        places: list[str | None]
        if self._fixed:
            places = [None] * (self._fixed - len(self.by_name))
        else:
            taken = Counter(slot.pinned_to for slot in self.by_name.values())
            places = [node.id for node in usable for _ in range(self._room_on(node) - taken[node.id])]
        numbers = {slot.number for slot in self.by_name.values()}
        free_numbers = (number for number in count() if number not in numbers)
        for slot in map(PlannedSlot, free_numbers, places, repeat(self._prefix)):
            self.by_name[slot.name] = slot

    def _room_on(self, node: Node) -> int:
        room = node.room_for(self.footprint)
        return min(room, max(1, room // self._sharing))


def nodes_to_avoid(excluded: Collection[str], alive: Sequence[Node], needs: dict[str, float]) -> list[str]:
    """The ids of the excluded nodes, unless no other has room for a process with these needs."""
    has_room = any(not needs or node.room_for(needs) for node in alive if node.name not in excluded)
    return [node.id for node in alive if node.name in excluded] if has_room else []
