"""The launcher's side of the farm: it owns the actors, and replaces those that die."""

import logging
import threading
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from types import TracebackType
from typing import Any, Literal

import ray
from ray.exceptions import RayError

from farm.core.errors import FarmError, InputError
from farm.driving.simulators.spec import SimulatorSpec
from farm.engine.recovery.ports import JobEnd
from farm.engine.results.store import storage_variables
from farm.operations.monitoring import discovery
from farm.operations.monitoring.submitted import SubmittedJob
from farm_actors.cluster import nodes
from farm_actors.cluster.heartbeat import Heartbeat
from farm_actors.cluster.reach import Reach
from farm_actors.driving.scheduler_keeper import SchedulerKeeper
from farm_actors.jobs.metrics import remote_metrics
from farm_actors.jobs.named_actors import CALL_TIMEOUT_S, answer_to, options_for

_log = logging.getLogger("farm")
_TEND_EVERY_S = 0.25
_START_TIMEOUT_S = 120.0


@dataclass(frozen=True)
class Listening:
    """Where the live page and `/metrics` are served. Without a port: the usual one if free, else any."""

    host: str = "127.0.0.1"
    port: int | None = None
    expire_after_s: float | None = None


class Supervisor:
    """A context manager that keeps the metrics actor alive, and a pool with its scheduler for each spec."""

    def __init__(
        self, specs: Sequence[SimulatorSpec], listening: Listening, drained: Sequence[str] = ()
    ) -> None:
        self.id = f"farm-{uuid.uuid4().hex[:12]}"
        self.patience_s = 10.0
        self.reach = Reach(self._warn)
        self._label = " + ".join(dict.fromkeys(spec.label for spec in specs)) or None
        self._listening = listening
        self._pools = [SchedulerKeeper(self.id, specs, number, drained) for number in range(len(specs))]
        self._drained_before = drained
        self._paused: set[str] = set()
        self._submitted: list[SubmittedJob] = []
        self._drive_s = max((spec.typical_test_s for spec in specs), default=0.0)
        self._port = 0
        self._announced: object = None
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_tending, name="farm-supervisor", daemon=True)

    @property
    def page_url(self) -> str:
        """The address of the live page."""
        return f"http://{self._page_address()}/"

    def __enter__(self) -> "Supervisor":
        self._start_metrics()
        self._start_schedulers()
        for node in self._drained_before:
            self._warn(f"{node} was drained before the restart, and stays so until it is taken back.")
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
        return answer_to(self._metrics.actor.status.remote())

    def scrape_age_s(self) -> float | None:
        """How long ago `/metrics` was last fetched."""
        return answer_to(self._metrics.actor.scrape_age_s.remote())

    def list_jobs(self, submitted: list[SubmittedJob]) -> None:
        """Show a standing farm's jobs on the live page, also those that send it no events."""
        with self._lock:
            self._submitted = submitted
            self._metrics.actor.list_jobs.remote(submitted)

    def end_job(self, job: str, status: Literal["cancelled", "failed"]) -> None:
        """Close a job whose driver can't."""
        for keeper in self._pools:
            answer_to(keeper.scheduler.actor.close_job.remote(job))
        answer_to(self._metrics.actor.close_job.remote(job, status))

    def show_ending(self, job: str, end: JobEnd, cause: str = "") -> None:
        """Let the open live pages see how a one-off farm's job has ended, before the farm goes."""
        with suppress(FarmError):
            answer_to(self._metrics.actor.show_ending.remote(job, end, cause))

    def let_pages_look(self) -> None:
        """Give the open live pages the time to see that a standing farm is stopping."""
        with suppress(FarmError):
            answer_to(self._metrics.actor.let_pages_look.remote())

    def drain(self, node: str, undo: bool) -> None:
        """Take a node out of the pool after its current tests, or take it back."""
        if not self._pools:
            raise InputError("This farm has no simulators, so there is nothing to drain.")
        with self._lock:
            for keeper in self._pools:
                keeper.drain(node, undo)

    def pause(self, job: str, paused: bool) -> None:
        """Hold a job's roads and new runs back, or let them go on."""
        with self._lock:
            (self._paused.add if paused else self._paused.discard)(job)
            self._metrics.actor.set_paused.remote(self._paused)
            for keeper in self._pools:
                keeper.pause(job, paused)

    def _close(self) -> None:
        self._closing.set()
        self._thread.join()
        discovery.withdraw()
        with suppress(RayError):
            self.reach.close()
            for keeper in self._pools:
                keeper.kill()
                keeper.pool.close(self.patience_s)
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
                self._closing.wait(CALL_TIMEOUT_S)
            self._closing.wait(_TEND_EVERY_S)

    def _tend(self) -> None:
        if failure := self._metrics.failure():
            self._replace(f"The metrics actor {failure}", metrics_too=True)
        elif failure := next(filter(None, [keeper.scheduler.failure() for keeper in self._pools]), None):
            self._replace(f"The scheduler {failure}", metrics_too=False)
        alive = nodes.alive()
        self.reach.tend(alive)
        for keeper in self._pools:
            keeper.tend(alive, self.reach.unreachable)
        self._announce(alive)

    def _replace(self, why: str, metrics_too: bool) -> None:
        # A new metrics actor knows only what was flushed, so runs start again, on a new scheduler.
        for keeper in self._pools:
            keeper.kill()
        if metrics_too:
            ray.kill(self._metrics.actor)
            self._start_metrics()
        self._start_schedulers()
        self._warn(f"{why.splitlines()[0]} It is being replaced.")
        if metrics_too:
            self._listen()

    def _start_metrics(self) -> None:
        options = remote_metrics.options(**options_for(self.id, "metrics"))
        actor = options.remote(
            self._label, self._listening.expire_after_s, storage_variables(), self._drive_s
        )
        actor.list_jobs.remote(self._submitted)
        actor.set_paused.remote(self._paused)
        self._metrics = Heartbeat(actor)

    def _start_schedulers(self) -> None:
        for keeper in self._pools:
            keeper.start(self._metrics.actor)

    def _warn(self, message: str) -> None:
        _log.warning(message)
        self._metrics.actor.note.remote(message)

    def _listen(self) -> None:
        host, wanted = self._listening.host, self._listening.port
        ports = [self._port, 0] if self._port else [discovery.DEFAULT_PORT, 0] if wanted is None else [wanted]
        port = answer_to(self._metrics.actor.listen.remote(host, ports), _START_TIMEOUT_S)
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
