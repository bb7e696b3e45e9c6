"""Carries out a driving job's attempts, each as a generator task that talks to its pool's scheduler."""

import time
import uuid
from typing import NamedTuple, cast

import ray
from ray.exceptions import RayError

from farm.driving.campaign.campaign import Campaign
from farm.driving.campaign.paths import needed_by
from farm.driving.campaign.sandboxing import is_built_in, needs_sandbox, with_sandboxed_agents
from farm.driving.scheduling.outage import stall_of
from farm.driving.scheduling.slots import nodes_to_avoid
from farm.engine.campaign.identity import key_of
from farm.engine.campaign.runs import RunKey
from farm.engine.recovery.attempts import Attempt, AttemptId, Ended, Ending, Lost
from farm.engine.recovery.ports import ActorsLost, Outlook, Stall
from farm.engine.results import layout
from farm.engine.results.runs import RunRecord
from farm.engine.results.store import is_uri
from farm.engine.scheduling.backlog import Group
from farm.engine.scheduling.run_limit import RunLimit
from farm.engine.scheduling.starting_runs import UNKNOWN_NEED_BYTES
from farm_actors.cluster import nodes
from farm_actors.cluster.autoscaler import ComingNodes
from farm_actors.cluster.shipping import ship
from farm_actors.cluster.start import is_local
from farm_actors.driving.installs import Installs, Options
from farm_actors.driving.messages import Closed, RunRequest
from farm_actors.driving.placement import is_only_computing, placement_of
from farm_actors.driving.reaping import reap
from farm_actors.driving.scheduler import JobView
from farm_actors.jobs import named_actors, tasks
from farm_actors.jobs.driver import Job, MetricsClient

# Ray starts to kill workers at 5%, and runs that have just begun are still growing.
FREE_MEMORY_SHARE = 0.15


class _Task(NamedTuple):
    attempt_id: AttemptId
    scratch_name: str
    pool: int


class DrivingExecutor:
    """The driving track's `RunExecutor`."""

    def __init__(self, job: Job, metrics: MetricsClient) -> None:
        self._job, self._metrics, self._ask = job, metrics, metrics.ask
        campaign = cast(Campaign, job.plan.campaign)
        self._campaign = with_sandboxed_agents(campaign) if job.sandbox_agents else campaign
        tools = {name: tool for name, tool in campaign.tools.items() if name not in job.plan.finished_tools}
        self._sandboxed = {name for name in job.sandbox_tools & tools.keys() if needs_sandbox(tools[name])}
        self._built_in = {name for name, tool in tools.items() if is_built_in(tool)}
        self._placements = {
            name: placement_of(job.id, name, tool, campaign.simulators(), name in self._sandboxed)
            for name, tool in tools.items()
        }
        self._files = ship(path for tool in tools.values() for path in needed_by(tool))
        self._agents = ship(path for setup in campaign.setups.values() for path in needed_by(setup))
        self._tasks: dict[ray.ObjectRef, _Task] = {}
        self._installs, self._coming = Installs(), ComingNodes()
        self._specs = {pool: campaign.simulator_of(setup) for setup, pool in job.pools.items()}
        self._avoid: list[str] = []
        self._unreachable: frozenset[str] = frozenset()
        self.run_limit = RunLimit(campaign.parallel_runs, time.monotonic, is_only_computing(campaign))

    def group_of(self, key: RunKey) -> Group:
        return Group(self._placements[key.tool].group)

    def open(self) -> None:
        job = self._job
        self._schedulers = {pool: named_actors.find(job.farm_id, f"scheduler{pool}") for pool in self._specs}
        for pool, scheduler in self._schedulers.items():
            # A scheduler outlives its metrics actor by a moment.
            if self._ask(scheduler.metrics_actor.remote()) != self._metrics.actor:
                raise ActorsLost("The scheduler is being replaced.")
            self._ask(scheduler.open_job.remote(job.id, job.owner, job.max_share, self._agents))
            if self._campaign.reuse_drives:
                stored = job.plan.manifest["identities"]
                identities = {name: key_of(stored[name]) for name, own in job.pools.items() if own == pool}
                driven = self._ask(self._metrics.actor.driven.remote(job.id, list(identities)))
                self._ask(scheduler.reuse_drives.remote(job.id, identities, driven))

    def start(self, attempt: Attempt, alone: bool, installed: Options | None = None) -> None:
        key, location = attempt.id.key, self._job.plan.location
        tool, placement = self._campaign.tools[key.tool], self._placements[key.tool]
        pool = self._job.pools[key.setup]
        options = installed or placement.options | nodes.off(self._avoid)
        if placement.packages and not installed:
            self._installs.hold(attempt, placement.packages, options)
            return
        request = RunRequest(
            attempt_id=attempt.id,
            tool=tool,
            setup=self._campaign.setups[key.setup].conditions,
            seed=self._campaign.seed_of(key),
            stored=attempt.stored,
            restart_if_diverged=self._campaign.on_divergence == "restart",
            files=self._files.only(needed_by(tool)),
            own_folder=None if is_uri(location) else f"{location}/{layout.own_folder(key)}",
            scratch_name=f"run-{uuid.uuid4().hex[:12]}",
            free_memory_share=0.0 if alone else FREE_MEMORY_SHARE,
            expected_bytes=tool.memory or (0 if key.tool in self._built_in else UNKNOWN_NEED_BYTES),
            scheduler=self._schedulers[pool],
            metrics=self._metrics.actor,
            sandboxed=key.tool in self._sandboxed,
        )
        call = placement.task.options(**options).remote(request)
        self._tasks[call] = _Task(attempt.id, request.scratch_name, pool)

    def collect(self, timeout_s: float) -> list[Ended]:
        calls = tasks.finished([*self._tasks, *self._installs.calls], timeout_s)
        ready, not_installed = self._installs.release(calls, self._job.reach.may_explain(None))
        for attempt, options in ready:
            self.start(attempt, not self._tasks, options)
        ended = self._close_runs([call for call in calls if call in self._tasks])
        return not_installed + [self._read(call, closed) for call, closed in ended]

    def look(self) -> Outlook:
        calls = {pool: one.job_view.remote(self._job.id) for pool, one in self._schedulers.items()}
        views = {pool: self._ask(call) for pool, call in calls.items()}
        if not is_local():
            excluded = {node for view in views.values() for node in view.excluded_nodes}
            self._avoid = nodes_to_avoid(excluded, nodes.alive(), {})
        overdue = [call for call, task in self._tasks.items() if task.attempt_id in views[task.pool].overdue]
        stopped = (*self._kill(self._close_runs(overdue)), *self._leave_silent_nodes(views))
        # A pool that no run waits for holds nothing up.
        in_use = {task.pool for task in self._tasks.values()} or views.keys()
        stall = next(filter(None, (self._stall(pool, views[pool]) for pool in in_use)), None)
        halted = {setup: why for view in views.values() for setup, why in view.halted.items()}
        return Outlook(sum(view.simulators for view in views.values()), stopped, stall, halted)

    def stop(self) -> list[Ended]:
        never_begun = [Ended(attempt.id, RunRecord("cancelled")) for attempt in self._installs.cancel()]
        return never_begun + self._kill(self._close_runs(list(self._tasks)))

    def abandon(self) -> None:
        self._installs.cancel()
        tasks.cancel(self._tasks)
        self._tasks.clear()

    def close(self) -> None:
        for scheduler in self._schedulers.values():
            self._ask(scheduler.close_job.remote(self._job.id))

    def _leave_silent_nodes(self, views: dict[int, JobView]) -> list[Ended]:
        """Give up the attempts on nodes that are cut off, and any that may be bound for a silent one."""
        reach = self._job.reach
        unreachable = reach.unreachable & {node for view in views.values() for node in view.excluded_nodes}
        is_news, self._unreachable = bool(unreachable - self._unreachable), unreachable
        places = {call: views[task.pool].nodes.get(task.attempt_id) for call, task in self._tasks.items()}
        stuck = [call for call, node in places.items() if (node in reach.cut_off if node else is_news)]
        return self._kill([(call, one._replace(ending="abandoned")) for call, one in self._close_runs(stuck)])

    def _stall(self, pool: int, view: JobView) -> Stall | None:
        spec = self._specs[pool]
        return stall_of(view.outage, spec.resources(), spec.wait_timeout, self._coming.seen_ago_s)

    def _close_runs(self, calls: list[ray.ObjectRef]) -> list[tuple[ray.ObjectRef, Closed]]:
        """Have the scheduler pass on the tasks' last tests, and say what it knows of each."""
        closed: list[tuple[ray.ObjectRef, Closed]] = []
        for pool, scheduler in self._schedulers.items():
            if own := [call for call in calls if self._tasks[call].pool == pool]:
                attempts = [self._tasks[call].attempt_id.attempt for call in own]
                closed += zip(own, self._ask(scheduler.close_runs.remote(attempts)), strict=True)
        return closed

    def _read(self, call: ray.ObjectRef, closed: Closed) -> Ended:
        task = self._tasks.pop(call)
        try:
            return _ended(task, closed, ray.get(call))._replace(worker_is_free=True)
        except RayError as error:
            node = closed.worker.node if closed.worker else None
            ending = closed.ending or tasks.ending_of(error, self._job.reach.may_explain(node))
        if isinstance(ending, Lost) and (printed := self._reap(task, closed)):
            ending = ending._replace(cause=f"{ending.cause} Its last output:\n{printed}")
        return _ended(task, closed, ending)

    def _kill(self, runs: list[tuple[ray.ObjectRef, Closed]]) -> list[Ended]:
        ended = []
        for call, closed in runs:
            task = self._tasks.pop(call)
            # First, because only a living worker leads to all that it has started.
            self._reap(task, closed)
            ended.append(_ended(task, closed, closed.ending or RunRecord("cancelled")))
        tasks.cancel([call for call, _ in runs])
        return ended

    def _reap(self, task: _Task, closed: Closed) -> str:
        is_reachable = closed.worker and closed.worker.node not in self._job.reach.unreachable
        return reap(closed.worker, task.scratch_name) if closed.worker and is_reachable else ""


def _ended(task: _Task, closed: Closed, ending: Ending) -> Ended:
    if isinstance(ending, RunRecord):
        generation_s = max(ending.generation_s, closed.generation_s)
        ending = ending._replace(generation_s=generation_s, diverged=ending.diverged or closed.diverged)
    return Ended(task.attempt_id, ending, closed.worker.node if closed.worker else "")
