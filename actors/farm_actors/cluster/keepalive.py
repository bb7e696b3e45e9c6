"""Signs of life from actors that can't answer a ping, because their one thread is in a long call.

A second thread for pings would cost more: Ray then wakes the first a hundred times a second.
"""

import threading
import time
import uuid
from contextlib import suppress

from ray.exceptions import RayError

from farm_actors.cluster import ray_internals

PING_EVERY_S = 5.0
_OVERDUE_S = PING_EVERY_S + 2.0
_EVERY_S = 3.0


class Keepalive:
    """Beats for an actor while pings are overdue. It stops if the process freezes or holds the GIL."""

    def __init__(self, key: str) -> None:
        self._key = key
        self._pinged_at = time.monotonic()
        threading.Thread(target=self._keep_beating, name="farm-keepalive", daemon=True).start()

    def note_ping(self) -> None:
        """Record that a ping got through; while they do, no beat is needed."""
        self._pinged_at = time.monotonic()

    def _keep_beating(self) -> None:
        while True:
            time.sleep(_EVERY_S)
            if time.monotonic() - self._pinged_at > _OVERDUE_S:
                with suppress(RayError):
                    ray_internals.put_key(self._key)


class KeepaliveReader:
    """Reads the beats of all an owner's actors, in two calls to Ray's key-value store."""

    def __init__(self) -> None:
        self._prefix = f"keepalive/{uuid.uuid4().hex}/"

    def key_for(self, name: str) -> str:
        """The key to give the named actor's `Keepalive`."""
        return self._prefix + name

    def take(self) -> set[str]:
        """The names that have had a beat since the last call. Now and then one is missed."""
        return {key.removeprefix(self._prefix) for key in ray_internals.take_keys(self._prefix)}
