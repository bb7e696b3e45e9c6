"""The launcher's side of the farm: it owns the actors, and replaces those that die."""

import logging
import os
import threading
import uuid
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from types import TracebackType
from typing import Any, Literal, NamedTuple

import ray
from ray.actor import ActorHandle
from ray.exceptions import RayError

from farm.core.errors import FarmError, InputError, suggest
from farm.driving.simulators.spec import SimulatorSpec
from farm.operations.monitoring import discovery
from farm.operations.monitoring.server import DEFAULT_PORT
from farm_actors.cluster import nodes
from farm_actors.cluster.heartbeat import Heartbeat
from farm_actors.driving.pool import PoolManager
from farm_actors.driving.scheduler import remote_scheduler
from farm_actors.jobs.metrics import remote_metrics

_log = logging.getLogger("farm")
_TEND_EVERY_S = 0.25
_CALL_TIMEOUT_S = 5.0
_START_TIMEOUT_S = 120.0


@dataclass(frozen=True)
class Listening:
    """Where the live page and `/metrics` are served. Without a port: the usual one if free, else any."""

    host: str = "127.0.0.1"
    port: int | None = None
    expire_after_s: float | None = None


class Actors(NamedTuple):
    """The two actors that a job talks to."""

    scheduler: ActorHandle
    metrics: ActorHandle


def find_actors(farm_id: str) -> Actors:
    """A farm's present actors. Raises `LookupError` or `RayError` while they are being replaced."""
    names = [name for name in ray.util.list_named_actors() if name.startswith(farm_id)]
    try:
        scheduler = ray.get_actor(max(names))
    except ValueError:
        raise LookupError(f"Farm {farm_id} has no scheduler.") from None
    return Actors(scheduler, ray.get(scheduler.metrics_actor.remote(), timeout=_CALL_TIMEOUT_S))


class Supervisor:
    """A context manager. The scheduler and the metrics actor run on this node, where the results are."""

    def __init__(self, spec: SimulatorSpec, listening: Listening) -> None:
        self.id = f"farm-{uuid.uuid4().hex[:12]}"
        self.patience_s = 10.0
        self._spec, self._listening = spec, listening
        self._pool = PoolManager(spec)
        self._generations = count(1)
        self._port = 0
        self._announced: object = None
        self._excluded: dict[str, Literal["drained", "quarantined"]] = {}
        self._paused: set[str] = set()
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_tending, name="farm-supervisor", daemon=True)

    @property
    def page_url(self) -> str:
        """The address of the live page."""
        return f"http://{self._page_address()}/"

    def __enter__(self) -> "Supervisor":
        self._metrics = self._new_metrics()
        self._scheduler = self._new_scheduler()
        self._thread.start()
        try:
            self._listen()
        except BaseException:
            self._close()
            raise
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._close()

    def status(self) -> dict[str, Any]:
        """The state that the live page shows."""
        return self._ask(self._metrics.actor.status.remote())

    def scrape_age_s(self) -> float | None:
        """How long ago `/metrics` was last fetched."""
        return self._ask(self._metrics.actor.scrape_age_s.remote())

    def end_job(self, job: str, status: Literal["cancelled", "failed"]) -> None:
        """Close a job whose driver can't."""
        self._ask(self._scheduler.actor.close_job.remote(job))
        self._ask(self._metrics.actor.close_job.remote(job, status))

    def drain(self, node: str, undo: bool) -> None:
        """Take a node out of the pool after its current tests, or take it back."""
        known = {node.name for node in nodes.alive()} | self._excluded.keys()
        if node not in known:
            raise InputError(f"The farm has no node '{node}'. {suggest(node, known)}")
        with self._lock:
            self._ask(self._scheduler.actor.set_excluded.remote(node, None if undo else "drained"))
            self._excluded = self._ask(self._scheduler.actor.pool_view.remote()).excluded

    def pause(self, job: str, paused: bool) -> None:
        """Hold a job's roads back, or let them go on."""
        with self._lock:
            (self._paused.add if paused else self._paused.discard)(job)
            self._scheduler.actor.set_paused.remote(job, paused)

    def _close(self) -> None:
        self._closing.set()
        self._thread.join()
        discovery.withdraw()
        with suppress(RayError):
            ray.kill(self._scheduler.actor)
            self._pool.close(self.patience_s)
            ray.kill(self._metrics.actor)

    def _keep_tending(self) -> None:
        while not self._closing.is_set():
            try:
                with self._lock:
                    self._tend()
            except (RayError, FarmError) as error:
                _log.debug("An actor did not answer; its heartbeat decides: %s", error)
            except Exception as error:
                # Without this thread nothing would be replaced, and a later fault would hang the campaign.
                _log.warning("The pool could not be tended; trying again: %r", error)
                self._closing.wait(_CALL_TIMEOUT_S)
            self._closing.wait(_TEND_EVERY_S)

    def _tend(self) -> None:
        # A new metrics actor knows only what was flushed, so runs start again, on a new scheduler.
        if failure := self._metrics.failure():
            self._replace(f"The metrics actor {failure}", metrics_too=True)
        elif failure := self._scheduler.failure():
            self._replace(f"The scheduler {failure}", metrics_too=False)
        view = self._ask(self._scheduler.actor.pool_view.remote())
        self._excluded = view.excluded
        alive = nodes.alive()
        self._pool.tend(self._scheduler.actor, view, alive)
        self._announce(alive)

    def _replace(self, why: str, metrics_too: bool) -> None:
        message = f"{why.splitlines()[0]} It is being replaced."
        _log.warning(message)
        ray.kill(self._scheduler.actor)
        if metrics_too:
            ray.kill(self._metrics.actor)
            self._metrics = self._new_metrics()
        self._scheduler = self._new_scheduler()
        self._metrics.actor.note.remote(message)
        if metrics_too:
            self._listen()

    def _new_metrics(self) -> Heartbeat:
        storage = {name: value for name, value in os.environ.items() if name.startswith("AWS_")}
        options = remote_metrics.options(**nodes.on(nodes.own_id()))
        return Heartbeat(options.remote(self._spec.label, self._listening.expire_after_s, storage))

    def _new_scheduler(self) -> Heartbeat:
        name = f"{self.id}-scheduler-{next(self._generations):06d}"
        actor = remote_scheduler.options(name=name, **nodes.on(nodes.own_id())).remote(
            self._spec, self._metrics.actor
        )
        for node, why in self._excluded.items():
            actor.set_excluded.remote(node, why)
        for job in self._paused:
            actor.set_paused.remote(job, True)
        self._pool.introduce(actor)
        return Heartbeat(actor)

    def _listen(self) -> None:
        host, wanted = self._listening.host, self._listening.port
        ports = [self._port, 0] if self._port else [DEFAULT_PORT, 0] if wanted is None else [wanted]
        port = self._ask(self._metrics.actor.listen.remote(host, ports), _START_TIMEOUT_S)
        if isinstance(port, OSError):
            raise InputError(f"The metrics can't be served on {host}:{wanted}: {port.strerror}.")
        self._port = port

    def _announce(self, alive: list[nodes.Node]) -> None:
        targets = self._page_address(), sorted(f"{node.address}:{node.metrics_port}" for node in alive)
        if self._port and targets != self._announced:
            self._announced = targets
            try:
                discovery.announce(*targets)
            except OSError as error:
                _log.warning("Prometheus won't find this farm by itself: %s", error)

    def _page_address(self) -> str:
        host = self._listening.host
        host = nodes.own().address if host in ("0.0.0.0", "::") else host
        return f"[{host}]:{self._port}" if ":" in host else f"{host}:{self._port}"

    @staticmethod
    def _ask(call: ray.ObjectRef, timeout_s: float = _CALL_TIMEOUT_S) -> Any:
        try:
            return ray.get(call, timeout=timeout_s)
        except RayError as error:
            raise FarmError(f"The farm's actors don't answer: {error}") from None
