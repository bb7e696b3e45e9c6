from typing import NamedTuple

from farm.driving.scheduling.outage import stall_of
from farm.driving.scheduling.pool import PoolView
from farm.driving.scheduling.slots import IDLE_RELEASE_S, Slots, Vacancy, nodes_to_avoid
from farm.engine.recovery.faults import Fault

BUSY = PoolView(lost={}, parked=[], demand=0, jobs=1, excluded={})


class Node(NamedTuple):
    id: str
    name: str
    room: int

    def room_for(self, needs):
        return self.room


HEAD, OTHER = Node("h", "head", 1), Node("o", "other", 2)


def filled(clock):
    slots = Slots(None, {}, clock)
    for slot in slots.due(BUSY, [HEAD, OTHER]):
        slot.filled, slot.node = True, {"h": "head", "o": "other"}[slot.pinned_to]
    return slots


def test_every_node_is_filled_and_slots_go_with_their_node():
    slots = filled(lambda: 0)

    gone = slots.vacate(BUSY, [OTHER], "other", {})

    assert gone == [Vacancy("sim-1", "Simulator sim-1 went with its node.", for_good=True)]
    assert list(slots.by_name) == ["sim-2", "sim-3"]


def test_slot_waits_after_failed_starts():
    now = 0
    slots = filled(lambda: now)

    slots.vacate(BUSY._replace(lost={"sim-1": 3}), [HEAD, OTHER], "head", {})

    assert not slots.due(BUSY, [HEAD, OTHER])
    now = 9
    assert [slot.name for slot in slots.due(BUSY, [HEAD, OTHER])] == ["sim-1"]


def test_idle_farm_frees_every_node_but_the_head():
    now = 0
    slots = filled(lambda: now)

    now = IDLE_RELEASE_S + 1
    slots.vacate(BUSY._replace(jobs=0), [HEAD, OTHER], "head", {})

    assert list(slots.by_name) == ["sim-1"]


def test_excluded_nodes_are_avoided_unless_there_is_no_other():
    assert nodes_to_avoid(["other"], [HEAD, OTHER], {}) == ["o"]
    assert nodes_to_avoid(["other"], [OTHER], {}) == []


def test_outage_is_an_error_after_its_timeout_unless_nodes_are_coming():
    def stall(seconds, ago_s=61):
        return stall_of(Fault("", seconds=seconds), {"GPU": 1}, 60, lambda: ago_s)

    assert stall(5) is None
    assert stall(30).error is stall(90, ago_s=0).error is stall(90, ago_s=59).error is None
    assert "GPU 1" in stall(90).error
