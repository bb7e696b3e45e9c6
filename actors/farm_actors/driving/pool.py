"""Starts and ends the simulator actors."""

import time

import ray
from ray.actor import ActorHandle

from farm.driving.campaign.paths import needed_by
from farm.driving.scheduling.pool import PoolView
from farm.driving.scheduling.slots import PlannedSlot, Slots, nodes_to_avoid
from farm.driving.simulators.spec import MAX_INSTANCES, SimulatorSpec
from farm_actors.cluster import nodes
from farm_actors.cluster.autoscaler import AutoscalerRequest
from farm_actors.cluster.heartbeat import Heartbeat
from farm_actors.cluster.keepalive import PING_EVERY_S, KeepaliveReader
from farm_actors.cluster.nodes import Node
from farm_actors.cluster.shipping import ship
from farm_actors.cluster.start import is_local
from farm_actors.driving.simulator import remote_simulator


class PoolManager:
    """Keeps an actor in each slot that `Slots` plans, and tells the scheduler of every change."""

    def __init__(self, spec: SimulatorSpec, prefix: str, sharing: int) -> None:
        self._spec = spec
        self._files = ship(needed_by(spec))
        self._slots = Slots(spec.fixed_instances(), spec.resources(), time.monotonic, prefix, sharing)
        self._heartbeats: dict[str, Heartbeat] = {}
        self._unreachable: frozenset[str] = frozenset()
        self._keepalives = KeepaliveReader()
        self._demand = AutoscalerRequest(self._slots.footprint)

    def introduce(self, scheduler: ActorHandle) -> None:
        """Hand the living actors to a new scheduler."""
        for name, heartbeat in self._heartbeats.items():
            scheduler.attach.remote(name, heartbeat.actor, heartbeat.answer or "", [heartbeat.first_ping])

    def tend(self, scheduler: ActorHandle, view: PoolView, alive: list[Node]) -> None:
        """Replace actors that failed, and follow the cluster's size. Call a few times a second."""
        head = next(node.name for node in alive if node.id == nodes.own_id())
        for vacancy in self._slots.vacate(view, alive, head, self._failures(view.unreachable)):
            scheduler.detach.remote(*vacancy)
            if heartbeat := self._heartbeats.pop(vacancy.name, None):
                ray.kill(heartbeat.actor)
        for slot in self._slots.due(view, alive):
            unwanted = view.excluded.keys() | view.unreachable
            self._fill(slot, scheduler, nodes_to_avoid(unwanted, alive, self._spec.resources()))
        if not self._spec.fixed_instances() and not is_local():
            self._demand.update(min(view.demand, MAX_INSTANCES))

    def close(self, patience_s: float) -> None:
        """End every actor, giving its simulator a moment to shut down in good order."""
        actors = [heartbeat.actor for heartbeat in self._heartbeats.values() if heartbeat.answer]
        ray.wait([actor.stop.remote() for actor in actors], num_returns=len(actors), timeout=patience_s)
        for heartbeat in self._heartbeats.values():
            ray.kill(heartbeat.actor)
        self._demand.withdraw()

    def _failures(self, unreachable: frozenset[str]) -> dict[str, str]:
        is_news, self._unreachable = bool(unreachable - self._unreachable), unreachable
        failures, beating = {}, self._keepalives.take()
        for name, slot in self._slots.by_name.items():
            if not (heartbeat := self._heartbeats.get(name)):
                continue
            if name in beating:
                heartbeat.note_life()
            if failure := heartbeat.failure():
                failures[name] = failure
            elif is_news and not heartbeat.answer and not slot.pinned_to:
                failures[name] = "may be on its way to a node that can't be reached."
            slot.node = heartbeat.answer or ""
        return failures

    def _fill(self, slot: PlannedSlot, scheduler: ActorHandle, avoid: list[str]) -> None:
        placement = nodes.on(slot.pinned_to) if slot.pinned_to else nodes.off(avoid)
        options = placement | nodes.reserving(self._spec.resources())
        keepalive_key = self._keepalives.key_for(slot.name)
        actor = remote_simulator.options(**options).remote(
            self._spec, slot.number, self._files, keepalive_key
        )
        heartbeat = self._heartbeats[slot.name] = Heartbeat(actor, every_s=PING_EVERY_S)
        slot.filled = True
        scheduler.attach.remote(slot.name, actor, "", [heartbeat.first_ping])
