"""A generator's line to the scheduler."""

import pickle
from collections.abc import Callable
from typing import Any

from farm.driving.generators.run import RESULT_FIELDS, Reply
from farm.driving.oracle.records import Finding

# Keeps one huge batch from holding up the scheduler's other runs.
_ROADS_PER_CALL = 1000

Send = Callable[[list[bytes | None], float], bytes | None]
"""Takes roads and generation seconds to the scheduler, and waits for its pickled answer, if there is one."""


class AttemptAbandoned(BaseException):
    """The farm has given up this attempt, or its actors are gone."""


def pack_reply(findings: list[Finding], remaining: float) -> bytes:
    """The scheduler's answer as it travels: in plain tuples, which pickle faster than findings."""
    return pickle.dumps(([finding[:RESULT_FIELDS] for finding in findings], remaining))


class SchedulerLink:
    """Submits roads, and keeps what `overstay` needs to know of the answers."""

    def __init__(self, send: Send, clock: Callable[[], float], generation_s: float, remaining: float) -> None:
        self._send, self._clock = send, clock
        self.generation_s = generation_s
        self.remaining = remaining
        self.abandoned = False
        # How often the generator has been told that its budget is spent, and when it first was.
        self.refusals = 0
        self._refused_at: float | None = None

    @property
    def refused_for_s(self) -> float | None:
        """How long ago the budget ended, if it has."""
        return None if self._refused_at is None else self._clock() - self._refused_at

    def submit(self, roads: list[bytes | None], generation_s: float) -> Reply:
        """Have roads tested. Once the budget has ended, the scheduler isn't asked again."""
        self.generation_s += generation_s
        answers: list[Finding] = []
        while len(answers) < len(roads) and not self.refusals:
            part = roads[len(answers) : len(answers) + _ROADS_PER_CALL]
            fresh, self.remaining = self.read(self._send(part, generation_s * len(part) / len(roads)))
            answers += [Finding(*fields) for fields in fresh]
            if len(fresh) < len(part):
                self._refused_at = self._clock()
                break
        self.refusals += len(answers) < len(roads)
        return Reply(answers, self.remaining)

    def hang_up(self) -> None:
        """Refuse later roads, from threads that the generator left behind."""
        self.refusals += 1

    def read(self, reply: bytes | None) -> Any:
        """Unpickle an actor's answer. Without one the attempt is over."""
        if reply is None:
            self.abandoned = True
            raise AttemptAbandoned
        return pickle.loads(reply)
