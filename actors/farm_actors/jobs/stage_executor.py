"""Carries out the attempts of any staged track, each as one Ray task."""

import time
from typing import Any

import ray
from ray.exceptions import RayError

from farm.core.errors import InputError
from farm.engine.campaign.runs import RunKey
from farm.engine.recovery.attempts import Attempt, AttemptId, Ended
from farm.engine.recovery.ports import Outlook, Stall
from farm.engine.results.layout import INPUTS
from farm.engine.results.manifest import planned_runs
from farm.engine.results.runs import RunRecord
from farm.engine.results.store import Store
from farm.engine.scheduling.backlog import Group
from farm.engine.scheduling.run_limit import RunLimit
from farm.engine.track import StagedTrack
from farm_actors.cluster import nodes
from farm_actors.cluster.shipping import ship
from farm_actors.cluster.start import is_local
from farm_actors.jobs import tasks
from farm_actors.jobs.driver import Job, MetricsClient
from farm_actors.jobs.stage_task import run_stages


class StageExecutor:
    """The `RunExecutor` of every `StagedTrack`."""

    def __init__(self, job: Job, metrics: MetricsClient, track: StagedTrack[Any]) -> None:
        plan, self._metrics = job.plan, metrics
        self._store, self._max_share = Store(plan.location), job.max_share
        self._reach, self._avoid = job.reach, list[str]()
        runs = [key for key in planned_runs(plan.manifest) if key.tool not in plan.finished_tools]
        self._needs = {key: track.needs(plan.campaign, key) for key in runs}
        self._footprints = {tuple(needs.resources.items()) for needs in self._needs.values()}
        if is_local() and (stall := self.look().stall):
            raise InputError(stall.warning)
        self._inputs: dict[str, bytes] = {}
        shared = track.prepare(plan.campaign, self._inputs.__setitem__)
        self._work = ray.put((track, plan.campaign, shared, job.sandbox_tools))
        self._files = ship(track.files_for_stages(plan.campaign))
        self._tasks: dict[ray.ObjectRef, AttemptId] = {}
        self.run_limit = RunLimit(plan.campaign.parallel_runs, time.monotonic, one_per_worker=True)

    def group_of(self, key: RunKey) -> Group:
        queue = self._needs[key].queue
        return Group(queue or "", one_at_a_time=queue is not None)

    def open(self) -> None:
        for name, content in self._inputs.items():
            self._store.write(f"{INPUTS}/{name}", content)

    def start(self, attempt: Attempt, alone: bool) -> None:
        needs = self._needs[attempt.id.key]
        place = nodes.on(nodes.own_id()) if needs.beside_driver else nodes.off(self._avoid)
        task = run_stages.options(**nodes.reserving(dict(needs.resources)), **place)
        self._tasks[task.remote(attempt, self._work, self._files, self._metrics.actor)] = attempt.id

    def collect(self, timeout_s: float) -> list[Ended]:
        return [self._read(call) for call in tasks.finished(self._tasks, timeout_s)]

    def look(self) -> Outlook:
        alive = nodes.alive()
        self._avoid = [node.id for node in alive if node.name in self._reach.unreachable]
        room = {needs: sum(node.room_for(dict(needs)) for node in alive) for needs in self._footprints}
        workers = max(1, int(self._max_share * max(room.values(), default=1)))
        for needs in (needs for needs, count in room.items() if not count):
            asked = ", ".join(f"{name} {amount:.10g}" for name, amount in needs)
            return Outlook(
                workers, stall=Stall(f"A run asks for {asked}, which no machine of this farm has.")
            )
        return Outlook(workers)

    def stop(self) -> list[Ended]:
        ended = self.collect(0)
        ended += [Ended(attempt_id, RunRecord("cancelled")) for attempt_id in self._tasks.values()]
        self.abandon()
        return ended

    def abandon(self) -> None:
        tasks.cancel(self._tasks)
        self._tasks.clear()

    def close(self) -> None:
        """Nothing is held but tasks."""

    def _read(self, call: ray.ObjectRef) -> Ended:
        attempt_id = self._tasks.pop(call)
        try:
            return ray.get(call)
        except RayError as error:
            return Ended(attempt_id, tasks.ending_of(error, self._reach.may_explain(None)))
