"""The supervisor's part for driving: owns one pool of simulators, and its scheduler actor."""

from collections.abc import Sequence

import ray
from ray.actor import ActorHandle

from farm.core.errors import InputError, suggest
from farm.driving.scheduling.pool import Exclusion
from farm.driving.simulators.spec import SimulatorSpec
from farm_actors.cluster import nodes
from farm_actors.cluster.heartbeat import Heartbeat
from farm_actors.driving.pool import PoolManager
from farm_actors.driving.scheduler import remote_scheduler
from farm_actors.jobs.named_actors import answer_to, options_for


class SchedulerKeeper:
    """Starts schedulers, and tells each what its predecessor knew: simulators, drains and pauses."""

    def __init__(
        self, farm_id: str, specs: Sequence[SimulatorSpec], number: int, drained: Sequence[str]
    ) -> None:
        """Keep the pool of `specs[number]`, which shares the nodes with those that reserve the same."""
        self._farm_id, self._spec, self._number = farm_id, specs[number], number
        needs = self._spec.resources().keys()
        sharing = sum(bool(needs & spec.resources().keys()) for spec in specs) or 1
        self.pool = PoolManager(self._spec, f"sim-{number + 1}." if len(specs) > 1 else "sim-", sharing)
        self._excluded: dict[str, Exclusion] = dict.fromkeys(drained, "drained")
        self._paused: set[str] = set()

    def start(self, metrics: ActorHandle) -> None:
        """Start a scheduler that reports to this metrics actor."""
        options = options_for(self._farm_id, f"scheduler{self._number}")
        actor = remote_scheduler.options(**options).remote(self._spec, metrics, self._number)
        for node, why in self._excluded.items():
            actor.set_excluded.remote(node, why)
        for job in self._paused:
            actor.set_paused.remote(job, True)
        self.pool.introduce(actor)
        self.scheduler = Heartbeat(actor)

    def kill(self) -> None:
        """End the scheduler. The simulators live on."""
        ray.kill(self.scheduler.actor)

    def tend(self, alive: list[nodes.Node], unreachable: frozenset[str]) -> None:
        """Keep the pool at its size. Call a few times a second."""
        view = answer_to(self.scheduler.actor.pool_view.remote(unreachable))
        self._excluded = view.excluded
        self.pool.tend(self.scheduler.actor, view, alive)

    def drain(self, node: str, undo: bool) -> None:
        """Take a node out of the pool after its current tests, or take it back."""
        known = {node.name for node in nodes.alive()} | self._excluded.keys()
        if node not in known:
            raise InputError(f"The farm has no node '{node}'. {suggest(node, known)}")
        self._excluded = answer_to(
            self.scheduler.actor.set_excluded.remote(node, None if undo else "drained")
        )

    def pause(self, job: str, paused: bool) -> None:
        """Hold a job's roads back, or let them go on."""
        (self._paused.add if paused else self._paused.discard)(job)
        self.scheduler.actor.set_paused.remote(job, paused)
