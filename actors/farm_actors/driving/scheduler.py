"""The scheduler actor: the policy of `farm.driving.scheduling`, on an event loop."""

import asyncio
import pickle
import time
from contextlib import closing
from typing import NamedTuple

import ray
from ray.actor import ActorHandle

from farm.driving.generators.link import pack_reply
from farm.driving.scenario.roads.points import pack_points
from farm.driving.scenario.setup import Setup
from farm.driving.scheduling.fair_share import JobShare
from farm.driving.scheduling.ledger import Ledger
from farm.driving.scheduling.pool import Exclusion, PoolView
from farm.driving.scheduling.reuse import KnownDrives
from farm.driving.scheduling.runs import ActiveRun
from farm.driving.scheduling.scheduler import Scheduler
from farm.driving.simulators.spec import SimulatorSpec
from farm.engine.recovery.attempts import AttemptId, Ending, Progress
from farm.engine.recovery.faults import Fault
from farm_actors.cluster import local_sockets
from farm_actors.cluster.shipping import ShippedFiles
from farm_actors.driving.messages import Closed, Worker
from farm_actors.driving.outbox import Outbox
from farm_actors.driving.simulator_connection import SimulatorConnection


class JobView(NamedTuple):
    """What a job's executor needs to know."""

    overdue: list[AttemptId]
    # The node of each attempt that has begun.
    nodes: dict[AttemptId, str]
    simulators: int
    outage: Fault | None
    excluded_nodes: list[str]
    halted: dict[str, str]


class SchedulerActor:
    """Passes messages between generator tasks, simulators and the policy. An attempt goes by its number."""

    def __init__(self, spec: SimulatorSpec, metrics: ActorHandle, pool: int) -> None:
        # Imported here, so that the processes which only call this actor don't load Numba.
        from farm.driving.scheduling.rejection import rejection

        # Loading the compiled rules takes a while, and must not look like a freeze later.
        rejection(pack_points([(10, 10), (50, 50)]), Setup())
        self._spec, self._metrics = spec, metrics
        self._policy = Scheduler(rejection, time.monotonic)
        self._outbox = Outbox(self._policy, metrics, pool, self._wake_all)
        self._listeners: dict[int, asyncio.Task[None]] = {}
        self._connections: dict[str, SimulatorConnection] = {}
        self._agents: dict[str, ShippedFiles] = {}
        self._runs: dict[int, ActiveRun] = {}
        self._known: dict[int, Closed] = {}
        self._replies: dict[ActiveRun, asyncio.Future[bytes | None]] = {}
        self._paused: set[str] = set()
        self._stepping = False

    async def ping(self) -> None:
        """Show that the actor is alive."""

    async def metrics_actor(self) -> ActorHandle:
        """The actor that this scheduler reports to."""
        return self._metrics

    async def attach(self, name: str, actor: ActorHandle, node: str, first_ping: list[ray.ObjectRef]) -> None:
        """Fill a slot with a simulator actor. If its node isn't known yet, its first ping will tell.

        That comes in a list, or Ray would hold this call back until the ping is answered.
        """
        member = self._policy.pool.member(name)
        self._policy.pool.set_state(member, "starting")
        member.node = node
        self._connections[name] = SimulatorConnection(
            self._policy, member, actor, first_ping[0], self._spec, self._agents, self._changed
        )

    async def detach(self, name: str, failure: str | None, for_good: bool) -> None:
        """Stop using a slot's actor, because of a failure or because it isn't needed."""
        if connection := self._connections.pop(name, None):
            connection.dismiss()
        self._policy.let_go(name, failure, for_good)
        self._changed()

    async def pool_view(self, unreachable: frozenset[str]) -> PoolView:
        """The pool's state, for whoever keeps it at its size and knows which nodes can't be reached."""
        self._policy.pool.set_unreachable(unreachable)
        self._changed()
        return self._policy.pool_view()

    async def set_excluded(self, node: str, why: Exclusion | None) -> dict[str, Exclusion]:
        """Take a node out of the pool, or with None take it back. Returns all that are out."""
        if why:
            self._policy.pool.exclude(node, why)
        else:
            self._policy.pool.include(node)
        self._wake_all()
        return self._policy.pool.excluded

    async def set_paused(self, job: str, paused: bool) -> None:
        """A paused job's drives finish, and no new ones start. The job need not be open yet."""
        (self._paused.add if paused else self._paused.discard)(job)
        if share := self._policy.shares.jobs.get(job):
            share.hold("paused", paused)
        self._changed()

    async def open_job(self, job: str, owner: str, max_share: float, agents: ShippedFiles) -> None:
        """Admit a job. Runs that an earlier driver of it left are dropped."""
        await self._close_runs_of(job)
        self._policy.shares.jobs.setdefault(job, JobShare(owner=owner)).max_share = max_share
        if agents.entries:
            self._agents[job] = agents
        await self.set_paused(job, job in self._paused)

    async def reuse_drives(self, job: str, identities: dict[str, str], stored: bytes) -> None:
        """Answer a job's repeated roads from its earlier drives, beginning with those that are stored."""
        self._policy.shares.jobs[job].known = KnownDrives(identities, pickle.loads(stored))

    async def close_job(self, job: str) -> None:
        """Forget a job, once the metrics actor has all its tests."""
        await self._close_runs_of(job)
        self._policy.shares.jobs.pop(job, None)
        self._agents.pop(job, None)
        for connection in self._connections.values():
            connection.forget(job)
        await self._outbox.drain(snapshot=True)

    async def job_view(self, job: str) -> JobView:
        """How a job stands. Runs that are overdue get their ending here; the executor stops them."""
        overdue = [run for run in self._policy.overdue() if run.attempt_id.job == job]
        for run in overdue:
            await self.note_ending(run.attempt_id.attempt, run.silent_ending(time.monotonic()))
        pool, share = self._policy.pool, self._policy.shares.jobs.get(job, JobShare())
        attempts = [run.attempt_id for run in overdue]
        begun = {attempt_id: run.node for attempt_id, run in self._policy.runs.items()}
        excluded = [*pool.excluded, *pool.unreachable]
        return JobView(attempts, begun, len(pool.members), pool.outage(True), excluded, share.halted())

    async def open_run(
        self, attempt_id: AttemptId, setup: Setup, stored: Progress, worker: Worker, salvaged: bytes | None
    ) -> str | None:
        """Admit an attempt, whose budget carries on from what is stored. One on this node gets a socket."""
        if attempt_id.job not in self._policy.shares.jobs:
            return None
        ledger = Ledger(setup, stored.steps, stored.charged_s)
        run = self._policy.open_run(attempt_id, setup, ledger, stored.generation_s, worker.node)
        if salvaged:
            run.salvaged = {test.number: test for test in pickle.loads(salvaged)}
        self._runs[attempt_id.attempt], self._known[attempt_id.attempt] = run, Closed(worker)
        if not local_sockets.can_reach(worker.node_id):
            return None
        path, accepted = local_sockets.listen()
        listener = asyncio.create_task(self._listen_to(attempt_id.attempt, accepted))
        self._listeners[attempt_id.attempt] = listener
        return path

    async def submit(self, attempt: int, request: bytes) -> bytes | None:
        """Answer (roads, generation seconds) with (answers, remaining), or with None if the run is closed."""
        # A generator that was interrupted while it waited may ask again before it has had its answer.
        while (run := self._runs.get(attempt)) and run in self._replies:
            await self._replies[run]
        if not run:
            return None
        reply = self._replies[run] = asyncio.get_running_loop().create_future()
        self._policy.submit(run, *pickle.loads(request))
        self._changed()
        answers = await reply
        await self._outbox.room()
        return answers

    async def note_ending(self, attempt: int, ending: Ending) -> None:
        """Keep the last word of a run whose process is about to be killed."""
        if (known := self._known.get(attempt)) and not known.ending:
            self._known[attempt] = known._replace(ending=ending)

    async def note_divergence(self, attempt: int) -> None:
        """Keep word that a run has left its stored tests, in case it can't say so when it ends."""
        if run := self._runs.get(attempt):
            run.diverged = True

    async def close_runs(self, attempts: list[int]) -> list[Closed]:
        """Forget runs, once the metrics actor has all their tests."""
        closed = [self._close(attempt) for attempt in attempts]
        await self._outbox.drain()
        return closed

    async def _listen_to(self, attempt: int, accepted: "asyncio.Task[local_sockets.LocalSocket]") -> None:
        with closing(await accepted) as socket:
            while (request := await socket.receive()) and (answers := await self.submit(attempt, request)):
                socket.send(answers)

    async def _close_runs_of(self, job: str) -> None:
        await self.close_runs([attempt for attempt, run in self._runs.items() if run.attempt_id.job == job])

    def _close(self, attempt: int) -> Closed:
        if not (run := self._runs.pop(attempt, None)):
            return Closed()
        self._policy.close_run(run)
        if reply := self._replies.pop(run, None):
            reply.set_result(None)
        if listener := self._listeners.pop(attempt, None):
            listener.cancel()
        return self._known.pop(attempt)._replace(generation_s=run.generation_s, diverged=run.diverged)

    def _changed(self) -> None:
        # Deferred, so that roads which arrive together leave together.
        if not self._stepping:
            self._stepping = True
            asyncio.get_running_loop().call_soon(self._step)

    def _step(self) -> None:
        self._stepping = False
        for lease in self._policy.assign():
            self._connections[lease.member.name].wake()
        for run, findings in self._policy.answered:
            if reply := self._replies.pop(run, None):
                reply.set_result(pack_reply(findings, run.ledger.remaining))
        self._policy.answered.clear()

    def _wake_all(self) -> None:
        for connection in self._connections.values():
            connection.wake()
        self._changed()


remote_scheduler = ray.remote(num_cpus=0, max_concurrency=100_000)(SchedulerActor)
