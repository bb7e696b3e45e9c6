"""Connects a job's driver to the actors that store its results."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import ray
from ray.actor import ActorHandle
from ray.exceptions import RayActorError

from farm.engine.campaign.runs import RunKey
from farm.engine.planning.plan import Plan
from farm.engine.recovery.attempts import Attempt, AttemptId
from farm.engine.recovery.faults import Fault
from farm.engine.recovery.ports import ActorsLost, JobEnd, StopOverdue
from farm.engine.results.runs import RunRecord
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
    plan: Plan
    # For each setup of a driving job, the number of its simulator's pool.
    pools: dict[str, int]
    max_share: float = 1.0
    patient: bool = False
    owner: str = ""
    # Set for an author's job. In a competition the agents are the operator's.
    sandbox_tools: bool = False
    sandbox_agents: bool = False
    # On a farm that has partitions, their number. Each is a pool, and any may take any run.
    partitions: int = 0


class MetricsClient:
    """The driver's `RunStore`. Executors use its `ask`, and hand the `writer_of` its run to each task."""

    def __init__(self, job: Job, stop: threading.Event, show: Show) -> None:
        self._job, self._stop, self._show = job, stop, show
        self._redo = job.plan.redo
        self._partitions: dict[RunKey, int] = {}
        self._going: list[set[RunKey]] = [set() for _ in range(job.partitions or 1)]

    def partition_of(self, key: RunKey) -> int:
        """A run goes to the partition that has the fewest, and stays there, where its latest tests are."""
        if key not in self._partitions:
            self._partitions[key] = self._going.index(min(self._going, key=len))
        return self._partitions[key]

    def writer_of(self, key: RunKey) -> ActorHandle:
        """The actor that stores a run."""
        return self.writers[self.partition_of(key)]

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
        job = self._job
        self.actor = named_actors.find(job.farm_id, "metrics")
        self._helpers = [named_actors.find(job.farm_id, f"writer{n}") for n in range(job.partitions)]
        self.writers = self._helpers or [self.actor]
        (unfinished,) = self._open([self.actor])
        self._redo = []
        # Only the writer of a run hears that it has ended.
        others = [set(runs) for runs in self._open(self._helpers)]
        return [key for key in unfinished if all(key in runs for runs in others)]

    def begin_run(self, key: RunKey, afresh: bool) -> Attempt | None:
        self._going[self.partition_of(key)].add(key)
        return self.ask(self.writer_of(key).begin_run.remote(self._job.id, key, afresh))

    def put_off_run(self, attempt_id: AttemptId) -> None:
        self.writer_of(attempt_id.key).put_off_run.remote(attempt_id)

    def warn(self, attempt_id: AttemptId, node: str, message: str) -> None:
        self.writer_of(attempt_id.key).log.remote(attempt_id, node, "warning", [message])

    def end_run(self, attempt_id: AttemptId, node: str, record: RunRecord) -> int | None:
        self._going[self.partition_of(attempt_id.key)].discard(attempt_id.key)
        return self.ask(self.writer_of(attempt_id.key).end_run.remote(attempt_id, node, record))

    def flush(self) -> Fault | None:
        return self._first([actor.flush.remote(self._job.id) for actor in (*self._helpers, self.actor)])

    def write_trouble(self) -> Fault | None:
        return self._first([one.write_trouble.remote(self._job.id) for one in (*self._helpers, self.actor)])

    def close_job(self, end: JobEnd) -> str | None:
        unwritten = self._first([actor.close_job.remote(self._job.id, end) for actor in self._helpers])
        return (
            self.ask(self.actor.close_job.remote(self._job.id, "failed" if unwritten else end)) or unwritten
        )

    def show_status(self) -> None:
        self._show(self.ask(self.actor.status.remote()))

    def _open(self, actors: list[ActorHandle]) -> list[list[RunKey]]:
        job, plan = self._job, self._job.plan
        calls = [actor.open_job.remote(job.id, plan.location, plan.manifest, self._redo) for actor in actors]
        answers = [self.ask(call) for call in calls]
        for answer in answers:
            if isinstance(answer, Exception):
                raise answer
        return answers

    def _first(self, calls: list[ray.ObjectRef]) -> Any:
        """Wait for all calls, and return the first answer that is not None."""
        return next(filter(None, [self.ask(call) for call in calls]), None)
