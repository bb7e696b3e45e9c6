"""A generator task's line to the scheduler actor."""

import pickle
import time
from typing import Any

import ray
from ray.actor import ActorHandle
from ray.exceptions import RayError

from farm.driving.generator.run import Answer, Reply

# Keeps one huge batch from holding up the scheduler's other runs.
_ROADS_PER_CALL = 1000


class AttemptAbandoned(BaseException):
    """The farm has given up this attempt, or its actors are gone."""


class SchedulerLink:
    """Also keeps what the task's watchdog needs to know."""

    def __init__(self, scheduler: ActorHandle, attempt: int, generation_s: float, remaining: float) -> None:
        self._submit, self._attempt = scheduler.submit, attempt
        self.generation_s = generation_s
        self.remaining = remaining
        self.abandoned = False
        # When the generator was first told that its budget is spent, and how often it has been.
        self.refused_at: float | None = None
        self.refusals = 0

    def submit(self, roads: list[bytes | None], generation_s: float) -> Reply:
        """Once the budget has ended, the scheduler isn't asked again."""
        self.generation_s += generation_s
        answers: list[Answer] = []
        while len(answers) < len(roads) and not self.refusals:
            part = roads[len(answers) : len(answers) + _ROADS_PER_CALL]
            request = pickle.dumps((self._attempt, part, generation_s * len(part) / len(roads)))
            fresh, self.remaining = self.ask(self._submit.remote(request))
            answers += fresh
            if len(fresh) < len(part):
                self.refused_at = time.monotonic()
                break
        self.refusals += len(answers) < len(roads)
        return Reply(answers, self.remaining)

    def hang_up(self) -> None:
        """Later roads, from threads that the generator left behind, are refused."""
        self.refusals += 1
        del self._submit

    def ask(self, call: ray.ObjectRef) -> Any:
        """Wait for an actor's pickled answer."""
        try:
            # `ray.get` would lend the task's CPUs to others while it waits, at two more messages a test.
            reply = call.future().result()
        except RayError:
            reply = None
        if reply is None:
            self.abandoned = True
            raise AttemptAbandoned
        return pickle.loads(reply)
