"""A job's driver: sees every run through, whatever is lost on the way."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import ray
from ray.exceptions import RayActorError, RayError

from farm.core.errors import FarmError
from farm.driving.campaign.paths import needed_by
from farm.driving.scheduling.pool import Outage
from farm.engine.planning.plan import Plan
from farm.engine.results.store import shown
from farm_actors.cluster import nodes
from farm_actors.cluster.autoscaler import nodes_are_coming
from farm_actors.cluster.shipping import ship
from farm_actors.cluster.start import is_local
from farm_actors.driving.executor import RunTasks
from farm_actors.launch.supervisor import find_actors

_log = logging.getLogger("farm")
_LOOK_EVERY_S = 0.5
_WRITE_PATIENCE_S = 60.0
_ACTORS_PATIENCE_S = 180.0
_STOP_PATIENCE_S = 5.0
# This many losses of the scheduler or the metrics actor, each soon after the last, won't end by themselves.
_MAX_QUICK_LOSSES = 5
_QUICK_S = 60.0

JobEnd = Literal["done", "cancelled", "failed"]


@dataclass(frozen=True)
class Job:
    """A plan as one farm carries it out. A `patient` job waits for simulators however long it takes."""

    id: str
    farm_id: str
    plan: Plan
    max_share: float = 1.0
    patient: bool = False


class Driver:
    """`show` gets the farm's status about twice a second."""

    def __init__(self, job: Job, stop: threading.Event, show: Callable[[dict[str, Any]], None]) -> None:
        self._job, self._stop, self._show = job, stop, show
        self._campaign = job.plan.campaign
        self._tasks = RunTasks(job.id, job.plan, self._ask)
        self._agents = ship(path for setup in self._campaign.setups.values() for path in needed_by(setup))
        self._redo = job.plan.redo
        self._simulators = 0
        self._avoid: list[str] = []
        self._warned: dict[str, str | None] = {}

    def run(self) -> JobEnd:
        """Return `done` or `cancelled`. On any error, too, what finished is stored."""
        losses, lost_at = 0, 0.0
        while True:
            try:
                return self._run_on_present_actors()
            except RayActorError as error:
                self._tasks.abandon()
                losses, lost_at = (
                    (losses + 1 if time.monotonic() - lost_at < _QUICK_S else 1),
                    time.monotonic(),
                )
                if self._stop.is_set():
                    return "cancelled"
                if losses > _MAX_QUICK_LOSSES:
                    raise FarmError(f"The farm's own actors keep dying. {self._advice()}\n{error}") from None
            except _StopOverdue:
                self._tasks.abandon()
                return "cancelled"

    def _run_on_present_actors(self) -> JobEnd:
        self._open()
        try:
            end = self._work()
        except (RayActorError, _StopOverdue):
            raise
        except BaseException:
            with suppress(RayError, FarmError, _StopOverdue):
                self._close("failed")
            raise
        self._close(end)
        return end

    def _open(self) -> None:
        job, plan = self._job, self._job.plan
        deadline = time.monotonic() + _ACTORS_PATIENCE_S
        while True:
            try:
                self._actors = find_actors(job.farm_id)
                # A scheduler outlives its metrics actor by a moment.
                self._ask(self._actors.metrics.ping.remote())
                break
            except (LookupError, RayError) as error:
                if time.monotonic() > deadline:
                    raise FarmError(
                        f"The farm's scheduler does not answer. {self._advice()}\n{error}"
                    ) from None
                if self._stop.wait(0.2):
                    raise _StopOverdue from None
        unfinished = self._ask(
            self._actors.metrics.open_job.remote(job.id, plan.location, plan.manifest, self._redo)
        )
        if isinstance(unfinished, Exception):
            raise unfinished
        self._redo = []
        self._ask(self._actors.scheduler.open_job.remote(job.id, job.max_share, self._agents))
        self._tasks.carry_on(self._actors, unfinished)

    def _work(self) -> JobEnd:
        tasks, looked_at = self._tasks, 0.0
        while not self._stop.is_set():
            if time.monotonic() - looked_at >= _LOOK_EVERY_S:
                looked_at = time.monotonic()
                self._look()
            while tasks.backlog and self._has_room() and tasks.start_next(self._avoid):
                pass
            if not (
                tasks.backlog or tasks.active or self._ask(self._actors.metrics.flush.remote(self._job.id))
            ):
                return "done"
            tasks.collect(timeout_s=0.2)
        return "cancelled"

    def _close(self, end: JobEnd) -> None:
        self._tasks.stop()
        self._ask(self._actors.scheduler.close_job.remote(self._job.id))
        unwritten = self._ask(self._actors.metrics.close_job.remote(self._job.id, end))
        self._show(self._ask(self._actors.metrics.status.remote()))
        if unwritten:
            raise FarmError(f"The last results could not be written: {unwritten}. {self._advice()}")

    def _has_room(self) -> bool:
        tasks = self._tasks
        return not self._stop.is_set() and len(tasks.active) < tasks.run_limit.limit(self._simulators)

    def _look(self) -> None:
        view = self._ask(self._actors.scheduler.job_view.remote(self._job.id))
        if view.overdue:
            self._tasks.stop(view.overdue)
        if not is_local():
            alive = nodes.alive()
            excluded = [node.id for node in alive if node.name in view.excluded_nodes]
            self._avoid = excluded if len(excluded) < len(alive) else []
        self._simulators = view.simulators
        self._check_pool(view.outage)
        self._check_writing()
        self._show(self._ask(self._actors.metrics.status.remote()))

    def _check_pool(self, outage: Outage | None) -> None:
        spec = self._campaign.simulator
        if not outage or not (outage.cause or outage.seconds > min(20.0, spec.wait_timeout)):
            self._warn("pool", None)
            return
        needs = ", ".join(f"{name} {amount:g}" for name, amount in spec.resources().items()) or "a CPU"
        cause = outage.cause or f"No node has room for one; each needs {needs}."
        out_of_time = outage.seconds > spec.wait_timeout and (is_local() or not nodes_are_coming())
        if not self._job.patient and (outage.hopeless or out_of_time):
            raise FarmError(f"No simulator is left. {cause}\n{self._advice()}")
        self._warn("pool", f"Waiting for a simulator. {cause.splitlines()[0]}")

    def _check_writing(self) -> None:
        message, seconds = self._ask(self._actors.metrics.write_trouble.remote(self._job.id)) or (None, 0.0)
        if seconds > _WRITE_PATIENCE_S and not self._job.patient:
            raise FarmError(f"Results could not be written for {seconds:.0f} s: {message}. {self._advice()}")
        self._warn(
            "writing", message and f"Results can't be written, so driving waits until they can: {message}"
        )

    def _warn(self, topic: str, message: str | None) -> None:
        """Say it once, when the trouble begins."""
        if message and not self._warned.get(topic):
            _log.warning(message)
        self._warned[topic] = message

    def _ask(self, call: ray.ObjectRef) -> Any:
        """A frozen actor is the supervisor's to replace, but it must not hold up Ctrl-C."""
        waited_s = 0.0
        while not ray.wait([call], timeout=0.2)[0]:
            waited_s += 0.2 * self._stop.is_set()
            if waited_s > _STOP_PATIENCE_S:
                raise _StopOverdue
        return ray.get(call)

    def _advice(self) -> str:
        return f"What finished is kept; `farm resume {shown(self._job.plan.location)}` carries on."


class _StopOverdue(Exception):
    """A stop was asked for, and the actors don't answer."""
