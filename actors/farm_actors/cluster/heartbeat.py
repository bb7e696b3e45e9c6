"""Notices that an actor has died or frozen."""

import time
from concurrent.futures import Future
from typing import Any

from ray.actor import ActorHandle
from ray.exceptions import RayError

from farm.engine.recovery.liveness import Liveness

SILENCE_LIMIT_S = 20.0


class Heartbeat:
    """Pings an actor, and keeps its last `answer`."""

    def __init__(self, actor: ActorHandle, every_s: float = 1.0) -> None:
        self.actor = actor
        self.answer: Any = None
        self._liveness = Liveness(every_s, SILENCE_LIMIT_S, time.monotonic)
        self.note_life = self._liveness.note_life
        self.first_ping = actor.ping.remote()
        self._ping: Future[object] | None = self.first_ping.future()

    def failure(self) -> str | None:
        """What became of the actor, or None while it is well."""
        if self._ping and self._ping.done():
            try:
                self.answer, self._ping = self._ping.result(), None
            except RayError as error:
                return f"died.\n{error}"
            self._liveness.note_answer()
        verdict = self._liveness.check()
        if verdict == "ping":
            self._ping = self.actor.ping.remote().future()
        return f"gave no sign of life for {SILENCE_LIMIT_S:g} s." if verdict == "frozen" else None
