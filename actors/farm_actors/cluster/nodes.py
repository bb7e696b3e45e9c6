"""The cluster's nodes: their names, their room, and running something on one of them."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NamedTuple

import ray

from farm_actors.cluster.environment import restore_user_home

_NODE_ID = "ray.io/node-id"


class Node(NamedTuple):
    """A machine of the cluster. `name` is the one given to `ray start --node-name`, or else the host's."""

    id: str
    name: str
    address: str
    resources: dict[str, float]
    metrics_port: int

    def room_for(self, needs: dict[str, float]) -> int:
        """How many times the node's resources cover the needs."""
        return min(int(self.resources.get(name, 0) / amount + 1e-6) for name, amount in needs.items())


def alive() -> list[Node]:
    """The nodes that are up."""
    return [
        Node(
            node["NodeID"],
            node["NodeManagerHostname" if node["NodeName"] == node["NodeManagerAddress"] else "NodeName"],
            node["NodeManagerAddress"],
            node["Resources"],
            node["MetricsExportPort"],
        )
        for node in ray.nodes()
        if node["Alive"]
    ]


def own_id() -> str:
    """The id of this process's node."""
    return ray.get_runtime_context().get_node_id()


def own() -> Node:
    """This process's node."""
    return next(node for node in alive() if node.id == own_id())


def session_folder() -> Path:
    """A folder on this node that goes when the cluster does."""
    context = ray.get_runtime_context()
    return Path(context.get_temp_dir(), context.get_session_name(), "farm")


def on(node_id: str) -> dict[str, Any]:
    """Ray's options for placing something on one node."""
    return {"label_selector": {_NODE_ID: node_id}}


def off(node_ids: Collection[str]) -> dict[str, Any]:
    """Ray's options for spreading things over all nodes but some."""
    selector = {"label_selector": {_NODE_ID: f"!in({','.join(sorted(node_ids))})"}} if node_ids else {}
    return {"scheduling_strategy": "SPREAD", **selector}


def reserving(needs: dict[str, float]) -> dict[str, Any]:
    """Ray's options for reserving resources that go by Ray's names."""
    custom = dict(needs)
    standard = {
        "num_cpus": custom.pop("CPU", 0),
        "num_gpus": custom.pop("GPU", 0),
        "memory": custom.pop("memory", None),
    }
    return standard | {"resources": custom}


@ray.remote(num_cpus=0, max_retries=0)
def _call(function: Callable[..., Any], *args: Any) -> Any:
    restore_user_home()
    return function(*args)


def call_on(node_id: str, function: Callable[..., Any], *args: Any) -> ray.ObjectRef:
    """Start a call of a function on one node."""
    return _call.options(**on(node_id)).remote(function, *args)


def call_everywhere(function: Callable[..., Any], *args: Any) -> dict[str, Any]:
    """Call a function on each node; the results go by node name."""
    calls = {node.name: call_on(node.id, function, *args) for node in alive()}
    return {name: ray.get(call) for name, call in calls.items()}
