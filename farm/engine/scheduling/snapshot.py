"""What the scheduler tells the metrics actor about the present, about once a second."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal

from farm.engine.campaign.runs import RunKey

SimulatorState = Literal[
    "starting", "idle", "busy", "drained", "quarantined", "lost", "failing", "unreachable"
]
"""One is `failing` if it can't start, or fails even a road known to be good."""


@dataclass(frozen=True)
class SimulatorView:
    """A slot in the pool. It keeps its name when its process is replaced; `node` is "" until it is placed."""

    name: str
    node: str
    state: SimulatorState
    state_age_s: float
    tests: int
    job: str | None = None
    run: RunKey | None = None


@dataclass(frozen=True)
class RunView:
    """A run that is under way."""

    job: str
    key: RunKey
    node: str
    budget_used_ratio: float
    generation_s: float
    queued: int


@dataclass(frozen=True)
class Outage:
    """A pool in which no simulator is in service or about to be, and the roads that each job has queued."""

    cause: str
    queued: dict[str, int]
    is_drained: bool = False


@dataclass(frozen=True)
class Snapshot:
    """`restarts` counts, by node, every simulator that hung, crashed or failed to start."""

    simulators: list[SimulatorView] = field(default_factory=list)
    runs: list[RunView] = field(default_factory=list)
    restarts: dict[str, int] = field(default_factory=dict)
    paused_jobs: frozenset[str] = frozenset()
    outages: list[Outage] = field(default_factory=list)
    unreachable_nodes: frozenset[str] = frozenset()


def merged(snapshots: Collection[Snapshot]) -> Snapshot:
    """The schedulers of several pools as one."""
    return Snapshot(
        [simulator for snapshot in snapshots for simulator in snapshot.simulators],
        [run for snapshot in snapshots for run in snapshot.runs],
        dict(sum((Counter(snapshot.restarts) for snapshot in snapshots), Counter())),
        frozenset(job for snapshot in snapshots for job in snapshot.paused_jobs),
        [outage for snapshot in snapshots for outage in snapshot.outages],
        frozenset(node for snapshot in snapshots for node in snapshot.unreachable_nodes),
    )
