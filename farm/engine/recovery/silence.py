"""When a node's silence is an outage, and what happens to the runs that are there."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

# Well within the time that the scheduler gives a silent generator, and the heartbeat a silent simulator.
UNREACHABLE_AFTER_S = 5.0
# The first answer needs a new process.
_START_ALLOWANCE_S = 25.0
# By now Ray has dropped its connections, so waiting saves no run.
CUT_OFF_AFTER_S = 30.0
# Ray's errors come in for a while after the link has returned, or the node has gone.
_AFTERMATH_S = 30.0
# A node that went in silence is still named as the cause of an outage for this long.
_REMEMBERED_S = 600.0
# A longer gap between two updates means that this process slept, not the node.
_LONGEST_GAP_S = 3.0


@dataclass
class _Node:
    name: str
    silent_s: float = -_START_ALLOWANCE_S
    is_gone: bool = False
    troubled_at: float = -math.inf


def unreachable_message(names: Collection[str]) -> str:
    """Names the nodes of an outage."""
    return f"Node {', '.join(sorted(names))} can't be reached: check the machine, its link and its firewall."


class Silences:
    """Follows the answers of the cluster's other nodes. `unreachable` has the names of the silent ones."""

    def __init__(self, clock: Callable[[], float], warn: Callable[[str], None]) -> None:
        self._clock, self._warn = clock, warn
        self._nodes: dict[str, _Node] = {}
        self._updated_at = clock()
        self.unreachable: frozenset[str] = frozenset()
        # Those whose runs are to start again elsewhere.
        self.cut_off: frozenset[str] = frozenset()

    def update(self, alive: Mapping[str, str], answered: Collection[str]) -> None:
        """Call every second, with the nodes' names by id, and the ids that have answered since."""
        now = self._clock()
        gap_s, self._updated_at = min(now - self._updated_at, _LONGEST_GAP_S), now
        known = {node_id: _Node(name) for node_id, name in alive.items()} | self._nodes
        for node_id, node in known.items():
            node.silent_s = 0.0 if node_id in answered else node.silent_s + gap_s * (node_id in alive)
            if node_id in alive and node.silent_s > UNREACHABLE_AFTER_S:
                node.troubled_at = now
            node.is_gone = node_id not in alive
        # A node that joins again has a new id.
        back = {known[node_id].name for node_id in answered}
        self._nodes = {
            node_id: node
            for node_id, node in known.items()
            if not node.is_gone or (node.name not in back and now - node.troubled_at < _REMEMBERED_S)
        }
        silent = frozenset(node.name for node in self._nodes.values() if node.silent_s > UNREACHABLE_AFTER_S)
        if lost := silent - self.unreachable:
            self._warn(f"{unreachable_message(lost)} Nothing is charged for the wait.")
        for name in (self.unreachable - silent) & back:
            self._warn(f"Node {name} answers again.")
        self.unreachable = silent
        self.cut_off = frozenset(n.name for n in self._nodes.values() if n.silent_s > CUT_OFF_AFTER_S)

    def may_explain(self, name: str | None) -> bool:
        """Whether the network may be why a task was lost on this node, or with None on an unknown one."""
        since = self._clock() - _AFTERMATH_S
        return any(node.troubled_at > since and name in (None, node.name) for node in self._nodes.values())
