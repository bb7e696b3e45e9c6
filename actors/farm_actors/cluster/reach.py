"""Notices within seconds that a node can't be reached, so that no tool or road is blamed for it.

Ray takes a minute to declare a silent node dead, and never does where a firewall lets only its own health
checks through. So while a job runs, each other node has an actor that is asked to fetch an object from here.
"""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager

import ray
from ray.actor import ActorHandle

from farm.engine.recovery.silence import Silences
from farm_actors.cluster import nodes

_ASK_EVERY_S = 1.0


@ray.remote(num_cpus=0, max_restarts=-1)
class _Echo:
    def fetch(self, references: list[ray.ObjectRef]) -> None:
        """Needs calls to get through in both directions, and objects too."""
        ray.get(references)


class Reach(Silences):
    """Which nodes answer. One thread calls `tend`, and any may read."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        super().__init__(time.monotonic, warn)
        self._jobs: set[object] = set()
        self._echoes: dict[str, tuple[ActorHandle, Future[None]]] = {}
        self._asked_at = 0.0

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Hold this while a job runs. Without one, no actor may keep the autoscaler from stopping a node."""
        self._jobs.add(job := object())
        try:
            yield
        finally:
            self._jobs.remove(job)

    def tend(self, alive: list[nodes.Node]) -> None:
        """Call a few times a second."""
        if time.monotonic() - self._asked_at < _ASK_EVERY_S:
            return
        self._asked_at = time.monotonic()
        others = {node.id: node.name for node in alive if node.id != nodes.own_id() and self._jobs}
        for gone in self._echoes.keys() - others.keys():
            ray.kill(self._echoes.pop(gone)[0])
        answered = [node_id for node_id in others if self._has_answered(node_id)]
        self.update(others, answered)

    def close(self) -> None:
        """End the actors."""
        for actor, _ in self._echoes.values():
            ray.kill(actor)

    def _has_answered(self, node_id: str) -> bool:
        """Also ask again, unless the last question is still on its way."""
        actor, call = self._echoes.get(node_id, (None, None))
        if call and not call.done():
            return False
        actor = actor or _Echo.options(**nodes.on(node_id)).remote()  # type: ignore[attr-defined]
        self._echoes[node_id] = actor, actor.fetch.remote([ray.put(None)]).future()
        return bool(call and not call.exception())
