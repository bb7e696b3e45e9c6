"""Notices that an actor has died or frozen."""

import time
from concurrent.futures import Future

from ray.actor import ActorHandle
from ray.exceptions import RayError

SILENCE_LIMIT_S = 20.0
# A longer gap between two checks means that the checker slept, as a laptop does, not the actor.
_LONGEST_GAP_S = 6.0


class Heartbeat:
    """The silence counts only once the actor has answered, since it may wait long for a node."""

    def __init__(self, actor: ActorHandle, every_s: float = 1.0) -> None:
        self.actor = actor
        self.answer: object = None
        self._every_s = every_s
        self._ping: Future[object] | None = actor.ping.remote().future()
        self._answered = False
        self._checked_at = time.monotonic()
        self._silent_s = 0.0

    def note_life(self) -> None:
        """Take a sign of life other than an answer."""
        self._silent_s = 0.0

    def failure(self) -> str | None:
        """What became of the actor, or None while it is well."""
        now = time.monotonic()
        self._silent_s += min(now - self._checked_at, _LONGEST_GAP_S)
        self._checked_at = now
        if self._ping is None:
            if self._silent_s >= self._every_s:
                self._ping, self._silent_s = self.actor.ping.remote().future(), 0.0
        elif self._ping.done():
            try:
                self.answer = self._ping.result()
            except RayError as error:
                return f"died.\n{error}"
            self._ping, self._answered, self._silent_s = None, True, 0.0
        elif self._answered and self._silent_s > SILENCE_LIMIT_S:
            return f"gave no sign of life for {SILENCE_LIMIT_S:g} s."
        return None
