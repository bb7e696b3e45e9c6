"""Running totals of the simulator pool, by node."""

from collections import Counter
from dataclasses import dataclass, field
from typing import get_args

from farm.engine.scheduling.snapshot import Outage, SimulatorState, SimulatorView, Snapshot
from farm.operations.monitoring.jobs import RECENT_S
from farm.operations.monitoring.news import TestNews
from farm.operations.monitoring.series import Histogram, Recent

STATES: tuple[str, ...] = get_args(SimulatorState)
UNPLACED = "unplaced"
_HANGING_FACTOR = 10


@dataclass
class NodeTally:
    """One machine's simulators and their record."""

    name: str
    seen_at: float
    states: Counter[str] = field(default_factory=Counter)
    restarts: int = 0
    simulation: Histogram = field(default_factory=Histogram)
    recent_restarts: Recent = field(default_factory=lambda: Recent(RECENT_S))
    recent_drives: Recent = field(default_factory=lambda: Recent(RECENT_S))
    recent_errors: Recent = field(default_factory=lambda: Recent(RECENT_S))


class PoolTally:
    """The simulators of the latest snapshot, and what each node has been through."""

    def __init__(self, now: float, expected_drive_s: float) -> None:
        self._expected_drive_s = expected_drive_s
        self.simulators: list[SimulatorView] = []
        self.nodes: dict[str, NodeTally] = {}
        self.outages: list[Outage] = []
        self.unreachable: frozenset[str] = frozenset()
        self.observed_at = now
        self.starved_since: float | None = None  # work has been queued, and no simulator busy
        self._reported_restarts: dict[str, int] | None = None

    def usual_drive_s(self) -> float:
        """The mean clock time of the drives so far, or before the first what the simulators expect."""
        drives = sum(node.simulation.buckets()[-1][1] for node in self.nodes.values())
        return (
            sum(node.simulation.sum_s for node in self.nodes.values()) / drives
            if drives
            else self._expected_drive_s
        )

    def hanging_s(self, at_least_s: float) -> float | None:
        """The age of the youngest drive, if even that is far older than drives here get."""
        youngest_s = min((one.state_age_s for one in self.simulators if one.state == "busy"), default=0.0)
        return youngest_s if youngest_s > max(at_least_s, _HANGING_FACTOR * self.usual_drive_s()) else None

    def record(self, test: TestNews, now: float) -> None:
        self.starved_since = None
        node = self._node(test.node, now)
        node.recent_drives.add(now)
        node.simulation.observe(test.simulation_s)
        if test.outcome == "error":
            node.recent_errors.add(now)

    def observe(self, snapshot: Snapshot, now: float) -> None:
        self.simulators, self.observed_at = snapshot.simulators, now
        self.outages, self.unreachable = snapshot.outages, snapshot.unreachable_nodes
        for node in self.nodes.values():
            node.states.clear()
        for simulator in snapshot.simulators:
            self._node(simulator.node, now).states[simulator.state] += 1
        self._count_restarts(snapshot.restarts, now)
        for node in self.nodes.values():
            # That is a problem of its own, and once it is over, so are the restarts that it caused.
            if any(node.states[state] for state in ("failing", "quarantined", "unreachable")):
                node.recent_restarts.clear()
        queued = any(run.queued and run.job not in snapshot.paused_jobs for run in snapshot.runs)
        if not queued or self.outages or any(simulator.state == "busy" for simulator in snapshot.simulators):
            self.starved_since = None
        elif self.starved_since is None:
            self.starved_since = now

    def forget(self, before: float) -> None:
        """Drop the nodes that left before this time."""
        self.nodes = {name: n for name, n in self.nodes.items() if n.states or n.seen_at >= before}

    def _count_restarts(self, reported: dict[str, int], now: float) -> None:
        for name, count in reported.items():
            before = (self._reported_restarts or {}).get(name, 0)
            # A count that fell comes from a new scheduler, which began at zero.
            if fresh := count - before if count >= before else count:
                node = self._node(name, now)
                node.restarts += fresh
                # The first report may reach back long before this monitor began.
                if self._reported_restarts is not None:
                    node.recent_restarts.add(now, fresh)
        self._reported_restarts = dict(reported)

    def _node(self, name: str | None, now: float) -> NodeTally:
        name = name or UNPLACED
        if name not in self.nodes:
            self.nodes[name] = NodeTally(name, now)
        node = self.nodes[name]
        node.seen_at = now
        return node
