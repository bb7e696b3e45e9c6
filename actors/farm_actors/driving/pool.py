"""Keeps the pool of simulator actors at its size, as actors die and nodes come and go."""

import time
from collections import Counter
from dataclasses import dataclass
from itertools import count

import ray
from ray.actor import ActorHandle

from farm.driving.campaign.paths import needed_by
from farm.driving.simulators.spec import MAX_INSTANCES, SimulatorSpec
from farm_actors.cluster import nodes
from farm_actors.cluster.autoscaler import AutoscalerRequest
from farm_actors.cluster.heartbeat import Heartbeat
from farm_actors.cluster.keepalive import PING_EVERY_S, KeepaliveReader
from farm_actors.cluster.nodes import Node
from farm_actors.cluster.shipping import ship
from farm_actors.cluster.start import is_local
from farm_actors.driving.scheduler import PoolView
from farm_actors.driving.simulator import remote_simulator

# After this long without a job, other nodes are freed, so that the autoscaler can stop them.
IDLE_RELEASE_S = 600.0
_LONGEST_BACKOFF_S = 15.0


@dataclass
class _Slot:
    number: int
    pinned_to: str | None
    heartbeat: Heartbeat | None = None
    not_before: float = 0.0

    @property
    def name(self) -> str:
        return f"sim-{self.number + 1}"


class PoolManager:
    """A fixed pool is spread by Ray, and waits for room. Otherwise every node is filled."""

    def __init__(self, spec: SimulatorSpec) -> None:
        self._spec = spec
        self._files = ship(needed_by(spec))
        self._footprint = spec.resources() if {"CPU", "GPU"} & spec.resources().keys() else {"CPU": 1.0}
        self._slots: dict[int, _Slot] = {}
        self._keepalives = KeepaliveReader()
        self._needed_at = time.monotonic()
        self._demand = AutoscalerRequest(self._footprint)

    def introduce(self, scheduler: ActorHandle) -> None:
        """Hand the living actors to a new scheduler."""
        for slot in self._slots.values():
            if slot.heartbeat:
                scheduler.attach.remote(slot.name, slot.heartbeat.actor, slot.heartbeat.answer or "")

    def tend(self, scheduler: ActorHandle, view: PoolView, alive: list[Node]) -> None:
        """Call a few times a second."""
        now = time.monotonic()
        if view.jobs:
            self._needed_at = now
        idle = now - self._needed_at > IDLE_RELEASE_S
        self._retire(scheduler, view, alive, idle)
        self._add_slots([node for node in alive if node.name not in view.excluded], idle)
        for slot in self._slots.values():
            if slot.heartbeat is None and now >= slot.not_before:
                self._fill(slot, scheduler, self._to_avoid(view, alive))
        if not self._spec.fixed_instances() and not is_local():
            self._demand.update(min(view.demand, MAX_INSTANCES))

    def close(self, patience_s: float) -> None:
        """End every actor, giving its simulator a moment to shut down in good order."""
        actors = [
            slot.heartbeat.actor for slot in self._slots.values() if slot.heartbeat and slot.heartbeat.answer
        ]
        ray.wait([actor.stop.remote() for actor in actors], num_returns=len(actors), timeout=patience_s)
        for slot in self._slots.values():
            self._empty(slot)
        self._demand.withdraw()

    def _retire(self, scheduler: ActorHandle, view: PoolView, alive: list[Node], idle: bool) -> None:
        ids = {None, *(node.id for node in alive)}
        here = next(node.name for node in alive if node.id == nodes.own_id())
        stranded = len(view.parked) == len(self._slots) and self._to_avoid(view, alive)
        beating = self._keepalives.take()
        for slot in list(self._slots.values()):
            if slot.heartbeat and slot.name in beating:
                slot.heartbeat.note_life()
            failure = slot.heartbeat and slot.heartbeat.failure()
            gone = slot.pinned_to not in ids
            unneeded = idle and (slot.heartbeat is None or slot.heartbeat.answer != here)
            if gone:
                failure = "went with its node."
            if (
                failure
                or unneeded
                or (slot.heartbeat and slot.name in view.lost)
                or (stranded and not slot.pinned_to)
            ):
                scheduler.detach.remote(
                    slot.name, failure and f"Simulator {slot.name} {failure}", gone or unneeded
                )
                self._empty(slot)
                failed_starts = view.lost.get(slot.name, 0)
                slot.not_before = time.monotonic() + min(failed_starts**2, _LONGEST_BACKOFF_S)
                if gone or unneeded:
                    del self._slots[slot.number]

    def _add_slots(self, usable: list[Node], idle: bool) -> None:
        places: list[str | None]
        if idle:
            return
        if instances := self._spec.fixed_instances():
            places = [None] * (instances - len(self._slots))
        else:
            filled = Counter(slot.pinned_to for slot in self._slots.values())
            places = [
                node.id for node in usable for _ in range(node.room_for(self._footprint) - filled[node.id])
            ]
        free_numbers = (number for number in count() if number not in self._slots)
        for place, number in zip(places, free_numbers, strict=False):
            self._slots[number] = _Slot(number, place)

    def _to_avoid(self, view: PoolView, alive: list[Node]) -> list[str]:
        """The excluded nodes, unless no other could hold a simulator."""
        others = [node for node in alive if node.name not in view.excluded]
        needs = self._spec.resources()
        has_room = any(not needs or node.room_for(needs) for node in others)
        return [node.id for node in alive if node.name in view.excluded] if has_room else []

    def _fill(self, slot: _Slot, scheduler: ActorHandle, avoid: list[str]) -> None:
        placement = nodes.on(slot.pinned_to) if slot.pinned_to else nodes.off(avoid)
        options = placement | nodes.reserving(self._spec.resources())
        keepalive_key = self._keepalives.key_for(slot.name)
        actor = remote_simulator.options(**options).remote(
            self._spec, slot.number, self._files, keepalive_key
        )
        slot.heartbeat = Heartbeat(actor, every_s=PING_EVERY_S)
        scheduler.attach.remote(slot.name, actor)

    def _empty(self, slot: _Slot) -> None:
        if slot.heartbeat:
            ray.kill(slot.heartbeat.actor)
            slot.heartbeat = None
