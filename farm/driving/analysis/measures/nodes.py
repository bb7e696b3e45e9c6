"""Results by machine, so that a sick one can't skew a ranking unseen."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from farm.driving.analysis.measures.runs import StoredRun

# In standard deviations. High, since every node of a large cluster gets its chance of a false alarm.
_SUSPECT_DEVIATION = 4.0
_OUTCOMES = ("fail", "error")


@dataclass
class Tally:
    """An outcome's count on one node, and what the same runs' rates on all nodes lead one to expect."""

    seen: int = 0
    expected: float = 0.0
    variance: float = 0.0

    @property
    def is_suspect(self) -> bool:
        """Whether chance is a poor explanation. The added 1 keeps a handful of cases from counting."""
        return abs(self.seen - self.expected) > _SUSPECT_DEVIATION * math.sqrt(self.variance + 1)


@dataclass
class NodeResults:
    """What one simulator version on one node returned."""

    node: str
    version: str
    tests: int
    failures: Tally
    errors: Tally


def results_by_node(runs: Iterable[StoredRun]) -> list[NodeResults]:
    """Tools fail at different rates, so each node is held against the runs that it happened to serve."""
    tests: dict[tuple[str, str], int] = defaultdict(int)
    tallies: dict[tuple[tuple[str, str], str], Tally] = defaultdict(Tally)
    for run in runs:
        driven = np.array([node is not None for node in run.column("node")], dtype=bool)
        outcomes, nodes, versions = (
            run.column(name)[driven] for name in ("outcome", "node", "simulator_version")
        )
        # An error has no version: it goes with the last that its node reported.
        latest = {node: version for node, version in zip(nodes, versions, strict=True) if version}
        versions = np.array(
            [version or latest.get(node, "") for node, version in zip(nodes, versions, strict=True)]
        )
        for place in set(zip(nodes.tolist(), versions.tolist(), strict=True)):
            here = (nodes == place[0]) & (versions == place[1])
            count = int(here.sum())
            tests[place] += count
            for outcome in _OUTCOMES:
                rate, tally = float((outcomes == outcome).mean()), tallies[place, outcome]
                tally.seen += int((outcomes[here] == outcome).sum())
                tally.expected += count * rate
                tally.variance += count * rate * (1 - rate) * (1 - count / len(outcomes))
    return [
        NodeResults(*place, count, tallies[place, "fail"], tallies[place, "error"])
        for place, count in sorted(tests.items())
    ]
