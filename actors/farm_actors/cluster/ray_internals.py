"""Everything that the farm uses of Ray's private parts, and the reason why Ray's version is pinned.

To move to another Ray, check this file against it; ruff keeps those parts out of every other. Ray is imported
inside the functions, because it reads its settings on import.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

COMMAND = [sys.executable, "-m", "ray.scripts.scripts"]
"""The `ray` command of this Python."""

_KEY_SPACE = "farm"


def reload_settings(several_nodes: bool) -> None:
    """Have Ray read its variables again: a notebook may have imported it, or used another cluster."""
    from ray._private import ray_constants
    from ray._raylet import AuthenticationTokenLoader, Config

    ray_constants.ENABLE_RAY_CLUSTER = several_nodes
    Config.initialize("")
    AuthenticationTokenLoader.instance().reset_cache()


def local_options(folder: Path, cpus: int) -> dict[str, Any]:
    """The private arguments of `ray.init` for a local farm that keeps its files in `folder`."""
    config = {
        # Only Ray's own dashboard reads task events, and they cost a tenth of every call.
        "task_events_report_interval_ms": 0,
        # Ray would start one run's worker at a time. All at once could outrun the memory.
        "max_pending_lease_requests_per_scheduling_category": min(cpus, 8),
    }
    return {"_temp_dir": str(folder), "_system_config": config}


@contextmanager
def lean_local_start() -> Iterator[None]:
    """Hold this around `ray.init`, so that it starts only the processes that a local farm needs."""
    from ray._private import parameter, services
    from ray._private.node import Node

    # One node has nothing to autoscale, the farm collects its tools' output itself, and it needs no
    # dashboard. Each of these processes costs a second or two of every start.
    unneeded = ["start_monitor", "start_log_monitor", "start_api_server"]
    with ExitStack() as undo:

        def replace(owner: object, name: str, value: object) -> None:
            undo.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, value)

        for name in unneeded:
            replace(Node, name, lambda *args, **options: None)
        # The agent that runs jobs has a fixed port, which another farm on this machine may hold.
        replace(parameter, "RayParams", partial(parameter.RayParams, dashboard_agent_listen_port=0))
        if os.name == "posix":
            # `timeout` and shells signal our whole process group, and Ray has to outlive the last flush.
            replace(services, "ConsolePopen", partial(services.ConsolePopen, process_group=0))
        yield


def silence_worker_deaths() -> None:
    """Stop Ray from printing each worker's death; the farm reports it itself, with its context."""
    from ray._private.worker import global_worker

    global_worker.threads_stopped.set()
    global_worker.gcs_error_subscriber.close()


def container_cpus() -> float:
    """The CPUs of this machine, or of its container."""
    from ray._private.utils import get_num_cpus

    return get_num_cpus(override_docker_cpu_warning=True)


def free_memory_share() -> float:
    """How much of this machine's memory, or its container's, is free, as Ray's memory monitor counts it."""
    from ray._common.utils import get_system_memory
    from ray._private.utils import estimate_available_memory

    return estimate_available_memory() / get_system_memory()


def put_key(key: str) -> None:
    """Put a key in the cluster's key-value store."""
    from ray.experimental import internal_kv

    internal_kv._internal_kv_put(key, b"", namespace=_KEY_SPACE)


def take_keys(prefix: str) -> list[str]:
    """Remove the keys with a prefix, and return them. One that is put in meanwhile may be lost."""
    from ray.experimental import internal_kv

    if keys := internal_kv._internal_kv_list(prefix, namespace=_KEY_SPACE):
        internal_kv._internal_kv_del(prefix, del_by_prefix=True, namespace=_KEY_SPACE)
    return [key.decode() for key in keys]


def has_pending_nodes(timeout_s: int) -> bool:
    """Whether the autoscaler is starting nodes."""
    import ray
    from ray.autoscaler.v2.sdk import get_cluster_status

    status = get_cluster_status(ray.get_runtime_context().gcs_address, timeout=timeout_s)
    return bool(status.pending_launches or status.pending_nodes)


def refused_bundles(timeout_s: int) -> int:
    """The size of the request that the autoscaler can't meet, or 0. Ray's parsed status leaves this out."""
    from ray.core.generated.autoscaler_pb2 import GetClusterStatusReply
    from ray.experimental.internal_kv import internal_kv_get_gcs_client

    reply = GetClusterStatusReply.FromString(internal_kv_get_gcs_client().get_cluster_status(timeout_s))
    refusals = reply.autoscaling_state.infeasible_cluster_resource_constraints
    return sum(request.count for refusal in refusals for request in refusal.resource_requests)
