"""The simulators, the nodes that they are on, and the health of both."""

from collections import Counter, OrderedDict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Literal, NamedTuple

from farm.driving.scenario.setup import Setup
from farm.driving.scheduling.runs import Drive
from farm.driving.scheduling.triage import Probe
from farm.engine.recovery.faults import Fault
from farm.engine.recovery.silence import unreachable_message
from farm.engine.scheduling.snapshot import Outage, SimulatorState, SimulatorView

# A node leaves the pool at this many strikes. Four good drives make up for one.
QUARANTINE_STRIKES = 3.0
_CREDIT_PER_DRIVE = 0.25
_STARTS_BEFORE_DOUBT = 2
_LONGEST_BACKOFF_S = 8.0
# Longer than any wait between two tries of a simulator that fails.
_RETRY_WITHIN_S = 30.0

Exclusion = Literal["drained", "quarantined"]


@dataclass(eq=False, slots=True)
class Lease:
    """Roads that one simulator is driving: tests, or else one probe."""

    member: "Member"
    drives: list[Drive]
    started_at: float
    probe: Probe | None = None

    def roads(self) -> list[tuple[str, Setup, bytes]]:
        """Each road, after its job and its setup."""
        if self.probe:
            return [(self.probe.job, self.probe.setup, self.probe.road)]
        return [(drive.run.attempt_id.job, drive.run.setup, drive.road) for drive in self.drives]


@dataclass(eq=False, slots=True)
class Member:
    """One slot of the pool. While it `must_pass` a probe it is sick, and gets no tests."""

    name: str
    since: float
    node: str = ""
    state: SimulatorState = "starting"
    lease: Lease | None = None
    tests: int = 0
    failed_starts: int = 0
    must_pass: Probe | None = None
    failed_probes: int = 0
    probe_at: float = 0.0
    works: bool = False


class PoolView(NamedTuple):
    """What `Slots` plans from: `lost` slots with their failed starts, those `parked` on excluded nodes."""

    lost: dict[str, int]
    parked: list[str]
    demand: int
    jobs: int
    excluded: dict[str, Exclusion]
    unreachable: frozenset[str] = frozenset()


class Pool:
    """Follows each simulator's state and each node's record. Excluded or unreachable nodes get no tests."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self.members: dict[str, Member] = {}
        self.idle: OrderedDict[Member, None] = OrderedDict()
        self.sick: dict[Member, None] = {}
        self.excluded: dict[str, Exclusion] = {}
        self.unreachable: frozenset[str] = frozenset()
        self.restarts: Counter[str] = Counter()
        self.size = 0
        self._working_on: Counter[str] = Counter()
        self._strikes: dict[str, float] = {}
        self._hoped_at = self._tried_at = clock()
        self._ever_worked = False
        self._cause = ""

    def member(self, name: str) -> Member:
        """A slot by name; a new one is `starting`."""
        if name not in self.members:
            self.members[name] = Member(name, self._clock())
        return self.members[name]

    def set_state(self, member: Member, state: SimulatorState) -> None:
        """A simulator that becomes idle on an excluded node takes that node's state instead."""
        if state == "idle":
            state = self.excluded.get(member.node, state)
        works = state in ("idle", "busy") and not member.must_pass and member.node not in self.unreachable
        change, member.works = works - member.works, works
        self.size += change
        if change:
            self._hoped_at, self._ever_worked = self._clock(), True
        self._working_on[member.node] += change
        self.idle.pop(member, None)
        if state == "idle":
            member.failed_starts = 0
            if works:
                self.idle[member] = None
        member.state, member.since = state, self._clock()

    def remove(self, member: Member) -> None:
        """Forget a slot that holds no lease."""
        self.set_state(member, "lost")
        del self.members[member.name]
        self.sick.pop(member, None)

    def note_probe(self, lease: Lease, failure: str | None) -> None:
        """A simulator that fails a probe gets no tests until it passes one, and waits longer each time."""
        member = lease.member
        if failure is None:
            member.must_pass, member.failed_probes = None, 0
            self.sick.pop(member, None)
            self._cause = self._cause if self.sick else ""
        elif lease.probe:
            member.must_pass, self.sick[member] = lease.probe._replace(suspect=None), None
            member.probe_at = self._clock() + min(2.0 ** min(member.failed_probes, 10), _LONGEST_BACKOFF_S)
            member.failed_probes += 1
            self._cause = f"Even a road known to be good fails, so nothing is charged meanwhile. {failure}"
            self._tried_at = max(self._tried_at, lease.started_at)
        self.set_state(member, member.state)

    def due_for_probe(self) -> list[Member]:
        """The sick simulators that have waited long enough."""
        now = self._clock()
        return [member for member in self.sick if member.state == "idle" and now >= member.probe_at]

    def idle_member(self, avoid: Collection[str]) -> Member | None:
        """An idle simulator off the given nodes; on them only if no other node works."""
        elsewhere = self._has_node_besides(avoid)
        return next((member for member in self.idle if not elsewhere or member.node not in avoid), None)

    def exclude(self, node: str, why: Exclusion) -> None:
        """Take a node out once its current tests end."""
        self.excluded[node] = why
        for member in self.members.values():
            if member.node == node and member.state in ("idle", "drained", "quarantined"):
                self.set_state(member, why)

    def include(self, node: str) -> None:
        """Take a node back, with a clean record."""
        self.excluded.pop(node, None)
        self._strikes.pop(node, None)

    def set_unreachable(self, nodes: frozenset[str]) -> None:
        """Name the nodes that are silent. What has failed there lately says nothing about them."""
        changed, self.unreachable = nodes ^ self.unreachable, nodes
        for node in changed:
            self._strikes.pop(node, None)
        for member in self.members.values() if changed else ():
            if member.node in changed:
                self.set_state(member, member.state)

    def credit(self, node: str) -> None:
        """Note a good drive."""
        if node in self._strikes:
            self._strikes[node] = max(0.0, self._strikes[node] - _CREDIT_PER_DRIVE)

    def strike(self, node: str) -> bool:
        """Note a failure that was the node's own, and say whether that took it out. The last node stays."""
        if node in self.unreachable:
            return False
        self._strikes[node] = self._strikes.get(node, 0.0) + 1
        if (
            self._strikes[node] < QUARANTINE_STRIKES
            or node in self.excluded
            or not self._has_node_besides([node])
        ):
            return False
        self.exclude(node, "quarantined")
        return True

    def note_failed_start(self, member: Member, message: str, final: bool) -> None:
        """A `final` failure would come again."""
        member.failed_starts += _STARTS_BEFORE_DOUBT if final else 1
        self._cause, self._tried_at = message, self._clock()

    def outage(self, wanted: bool) -> Fault | None:
        """Why no simulator works, or None. Call every second or so; `wanted` says whether any job is open.

        Its `seconds` count only while none is about to work, and no operator wants it so. They run up to
        the last try that failed, so that a job never gives up on an outage that is already over.
        """
        if self.size:
            return None
        members = self.members.values()
        trying = [member for member in members if member.failed_starts < _STARTS_BEFORE_DOUBT]
        drained = any(member.state == "drained" for member in members)
        starting = (m.node and m.state == "starting" and not m.must_pass for m in trying)
        now = self._clock()
        if drained or not wanted or any(starting):
            self._hoped_at = now
        cause = self._why_none_works()
        is_hopeless = bool(members) and not trying and not self._ever_worked
        is_tried = (cause and now - self._tried_at < _RETRY_WITHIN_S) or any(m.lease for m in self.sick)
        seconds = (self._tried_at if is_tried else now) - self._hoped_at
        return Fault(cause, final=is_hopeless, seconds=max(0.0, seconds))

    def views(self) -> list[SimulatorView]:
        """Every slot, for the dashboards."""
        now = self._clock()
        views = []
        for member in self.members.values():
            drives = member.lease.drives if member.lease else []
            job, key, _ = drives[0].run.attempt_id if drives else (None, None, None)
            state, age_s = self._shown_state(member), now - member.since
            views.append(SimulatorView(member.name, member.node, state, age_s, member.tests, job, key))
        return views

    def standstill(self, queued: dict[str, int]) -> Outage | None:
        """What holds up those jobs' roads, if no simulator is in service or on its way into it."""
        if self.size or not queued:
            return None
        states = {self._shown_state(member) for member in self.members.values() if member.node}
        if not states or "starting" in states:
            return None
        return Outage(self._why_none_works(), queued, states == {"drained"})

    def _why_none_works(self) -> str:
        if {member.state for member in self.members.values() if member.node} == {"drained"}:
            return "Every node is drained."
        return unreachable_message(self.unreachable) if self.unreachable else self._cause

    def _shown_state(self, member: Member) -> SimulatorState:
        if member.state in ("drained", "quarantined"):
            return member.state
        if member.node in self.unreachable:
            return "unreachable"
        return "failing" if member.must_pass or member.failed_starts else member.state

    def _has_node_besides(self, nodes: Collection[str]) -> bool:
        return any(
            count > 0 and node not in nodes and node not in self.excluded
            for node, count in self._working_on.items()
        )
