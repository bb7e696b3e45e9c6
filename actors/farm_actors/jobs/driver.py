"""Connects a job's driver to the actors that store its results."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import ray
from ray.exceptions import RayActorError

from farm.engine.campaign.runs import RunKey
from farm.engine.planning.plan import Plan
from farm.engine.recovery.attempts import Attempt, AttemptId
from farm.engine.recovery.faults import Fault
from farm.engine.recovery.ports import ActorsLost, JobEnd, StopOverdue
from farm.engine.results.runs import RunRecord
from farm_actors.cluster.reach import Reach
from farm_actors.jobs import named_actors

_POLL_S = 0.2
_STOP_PATIENCE_S = 5.0

Show = Callable[[dict[str, Any]], None]
"""Takes the farm's status, about twice a second."""


@dataclass(frozen=True)
class Job:
    """A plan as one farm carries it out. A `patient` job waits for workers however long it takes."""

    id: str
    farm_id: str
    reach: Reach
    plan: Plan
    # For each setup of a driving job, the number of its simulator's pool.
    pools: dict[str, int]
    max_share: float = 1.0
    patient: bool = False
    owner: str = ""
    # The names of authors' tools. In a competition the agents are the operator's.
    sandbox_tools: frozenset[str] = frozenset()
    sandbox_agents: bool = False
    # Takes the lines that the tools print, and their tracebacks.
    echo: Callable[[list[str]], None] | None = None


class MetricsClient:
    """The driver's `RunStore`. Executors use its `ask`, and hand its `actor` to their tasks."""

    def __init__(self, job: Job, stop: threading.Event, show: Show) -> None:
        self._job, self._stop, self._show = job, stop, show
        self._redo = job.plan.redo

    def ask(self, call: ray.ObjectRef) -> Any:
        """Wait for any actor's answer. A frozen one is replaced in time, but must not hold up Ctrl-C."""
        waited_s = 0.0
        while not ray.wait([call], timeout=_POLL_S)[0]:
            waited_s += _POLL_S * self._stop.is_set()
            if waited_s > _STOP_PATIENCE_S:
                raise StopOverdue
        try:
            return ray.get(call)
        except RayActorError as error:
            raise ActorsLost(str(error)) from None

    def open_job(self) -> list[RunKey]:
        job, plan = self._job, self._job.plan
        self.actor = named_actors.find(job.farm_id, "metrics")
        unfinished = self.ask(self.actor.open_job.remote(job.id, plan.location, plan.manifest, self._redo))
        if isinstance(unfinished, Exception):
            raise unfinished
        self._redo = []
        return unfinished

    def begin_run(self, key: RunKey, afresh: bool) -> Attempt | None:
        return self.ask(self.actor.begin_run.remote(self._job.id, key, afresh))

    def put_off_run(self, attempt_id: AttemptId) -> None:
        self.actor.put_off_run.remote(attempt_id)

    def warn(self, attempt_id: AttemptId, node: str, message: str) -> None:
        self.actor.log.remote(attempt_id, node, "warning", [message])

    def end_run(self, attempt_id: AttemptId, node: str, record: RunRecord) -> int | None:
        return self.ask(self.actor.end_run.remote(attempt_id, node, record))

    def flush(self) -> Fault | None:
        return self.ask(self.actor.flush.remote(self._job.id))

    def write_trouble(self) -> Fault | None:
        return self.ask(self.actor.write_trouble.remote(self._job.id))

    def close_job(self, end: JobEnd) -> str | None:
        return self.ask(self.actor.close_job.remote(self._job.id, end))

    def show_status(self) -> None:
        if self._job.echo:
            self._job.echo(self.ask(self.actor.printed.remote(self._job.id)))
        self._show(self.ask(self.actor.status.remote()))
