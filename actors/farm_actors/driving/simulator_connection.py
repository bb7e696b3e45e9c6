"""The scheduler actor's dealings with one simulator actor."""

import asyncio
import pickle
from collections.abc import Callable
from functools import lru_cache
from traceback import format_exc

from ray import ObjectRef
from ray.actor import ActorHandle
from ray.exceptions import RayError, RayTaskError

from farm.driving.scenario.setup import Setup
from farm.driving.scheduling.pool import Lease, Member
from farm.driving.scheduling.scheduler import Scheduler
from farm.driving.simulators.spec import SimulatorSpec
from farm_actors.cluster import local_sockets
from farm_actors.cluster.shipping import ShippedFiles


class SimulatorConnection:
    """Starts the simulator, hands it its leases under a deadline, and reports it lost. Then it is done."""

    def __init__(
        self,
        policy: Scheduler,
        member: Member,
        actor: ActorHandle,
        first_ping: ObjectRef,
        spec: SimulatorSpec,
        agents: dict[str, ShippedFiles],
        changed: Callable[[], None],
    ) -> None:
        self._policy, self._member, self._actor, self._spec = policy, member, actor, spec
        self._agents, self._changed = agents, changed
        self._is_local = False
        self._socket: local_sockets.LocalSocket | None = None
        self._has_agents_of: set[str] = set()
        self._ended_jobs: set[str] = set()
        self._wake = asyncio.Event()
        self._task = asyncio.create_task(self._serve(first_ping))

    def wake(self) -> None:
        """Call when the policy has changed this simulator's state."""
        self._wake.set()

    def forget(self, job: str) -> None:
        """Have the actor drop a job's agents, as soon as it is not driving."""
        if job in self._has_agents_of:
            self._ended_jobs.add(job)
            self._wake.set()

    def dismiss(self) -> None:
        """Stop using the actor; whatever it still answers is dropped."""
        self._task.cancel()

    async def _serve(self, first_ping: ObjectRef) -> None:
        member = self._member
        try:
            # Its owner's ping has to get through before the socket takes the actor's one thread.
            member.node = member.node or await first_ping
            while member.state != "lost":
                if self._ended_jobs:
                    self._hang_up()
                    self._has_agents_of.discard(job := self._ended_jobs.pop())
                    self._actor.forget.remote(job)
                elif member.lease:
                    await self._drive(member.lease)
                elif member.state == "starting":
                    await self._start()
                else:
                    await self._rest()
        except TimeoutError:
            doing = "drive" if member.lease else "start"
            deadline = self._spec.test_timeout if member.lease else self._spec.start_timeout
            self._lose(f"Simulator {member.name} did not {doing} within its deadline of {deadline:g} s.")
        except RayError as error:
            self._lose(
                f"Simulator {member.name} died.\n{error.cause if isinstance(error, RayTaskError) else error}"
            )
        except Exception:
            # Nobody awaits this task, so its lease would otherwise be held for ever, in silence.
            self._lose(f"The farm failed in its dealings with simulator {member.name}.\n{format_exc()}")
        finally:
            self._hang_up()

    async def _start(self) -> None:
        member = self._member
        self._hang_up()
        if member.node not in self._policy.pool.excluded:
            async with asyncio.timeout(self._spec.start_timeout):
                fault = await self._actor.start.remote()
            if fault:
                self._lose(f"Simulator {member.name} could not start: {fault.message}", fault.final)
                return
        self._is_local = local_sockets.can_reach(await self._actor.node_id.remote())
        self._policy.pool.set_state(member, "idle")
        self._changed()

    async def _drive(self, lease: Lease) -> None:
        leased = list(lease.roads())
        roads = [(job, _as_json(setup), road) for job, setup, road in leased]
        for job in {job for job, setup, _ in leased if setup.agent} - self._has_agents_of:
            self._has_agents_of.add(job)
            if job in self._agents:
                self._hang_up()
                self._actor.receive.remote(job, self._agents[job])
        async with asyncio.timeout(self._spec.test_timeout):
            reply = await self._ask(pickle.dumps(roads))
        self._policy.complete(lease, *pickle.loads(reply))
        self._changed()

    async def _rest(self) -> None:
        member, pool = self._member, self._policy.pool
        self._wake.clear()
        if member.state != "idle":
            # Out of the pool: free the machine for whoever is going to look at it.
            self._hang_up()
            await self._actor.stop.remote()
        await self._wake.wait()
        if member.state in ("drained", "quarantined") and member.node not in pool.excluded:
            pool.set_state(member, "starting")

    async def _ask(self, lease: bytes) -> bytes:
        if not self._is_local:
            return await self._actor.drive.remote(lease)
        self._socket = self._socket or await self._connect()
        self._socket.send(lease)
        if (reply := await self._socket.receive()) is None:
            await self._serving  # Ray knows what became of the actor.
            raise ConnectionError("It has hung up.")
        return reply

    async def _connect(self) -> local_sockets.LocalSocket:
        path, accepted = local_sockets.listen()
        self._serving = self._actor.serve.remote(path)
        ended = asyncio.wrap_future(self._serving.future())
        ended.add_done_callback(asyncio.Future.exception)  # Or asyncio would log an error that nobody read.
        try:
            await asyncio.wait([accepted, ended], return_when=asyncio.FIRST_COMPLETED)
        finally:
            is_connected = not accepted.cancel()
        if not is_connected:
            await ended
            raise ConnectionError("It could not reach the scheduler.")
        return accepted.result()

    def _hang_up(self) -> None:
        """Let the actor take Ray's calls again."""
        if self._socket:
            self._socket.close()
            self._socket = None

    def _lose(self, message: str, final: bool = False) -> None:
        self._policy.lose(self._member, message, final)
        self._changed()


@lru_cache(maxsize=1024)
def _as_json(setup: Setup) -> str:
    return setup.model_dump_json()
