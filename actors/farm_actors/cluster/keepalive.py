"""Signs of life from actors that can't answer a ping, because their one thread is in a long call.

A second thread for pings would cost more: Ray then wakes the first a hundred times a second.
"""

import threading
import time
import uuid
from contextlib import suppress

from ray.exceptions import RayError
from ray.experimental import internal_kv

PING_EVERY_S = 5.0
_OVERDUE_S = PING_EVERY_S + 2.0
_EVERY_S = 3.0
_NAMESPACE = "farm"


class Keepalive:
    """Belongs to the actor. It stops with a frozen process, and with one that never lets go of the GIL."""

    def __init__(self, key: str) -> None:
        self._key = key
        self._pinged_at = time.monotonic()
        threading.Thread(target=self._keep_beating, name="farm-pulse", daemon=True).start()

    def note_ping(self) -> None:
        """While pings get through, no beat is needed."""
        self._pinged_at = time.monotonic()

    def _keep_beating(self) -> None:
        while True:
            time.sleep(_EVERY_S)
            if time.monotonic() - self._pinged_at > _OVERDUE_S:
                with suppress(RayError):
                    internal_kv._internal_kv_put(self._key, b"", namespace=_NAMESPACE)


class KeepaliveReader:
    """Belongs to the actors' owner, who reads all of them in two calls to Ray's key-value store."""

    def __init__(self) -> None:
        self._prefix = f"pulse/{uuid.uuid4().hex}/"

    def key_for(self, name: str) -> str:
        """What an actor's `Keepalive` needs."""
        return self._prefix + name

    def take(self) -> set[str]:
        """The names that have had a beat since the last call. Now and then one is missed."""
        keys = internal_kv._internal_kv_list(self._prefix, namespace=_NAMESPACE)
        if keys:
            internal_kv._internal_kv_del(self._prefix, del_by_prefix=True, namespace=_NAMESPACE)
        return {key.decode().removeprefix(self._prefix) for key in keys}
