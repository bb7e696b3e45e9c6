"""Everything that the farm uses of Ray's private parts, and the reason why Ray's version is pinned.

To move to another Ray, check this file against it; ruff keeps those parts out of every other. Ray is imported
inside the functions, because it reads its settings on import.
"""

import json
import os
import runpy
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from itertools import dropwhile
from pathlib import Path
from typing import Any

from farm_actors.cluster.environment import UNFORKED, variables

_KEY_SPACE = "farm"
_METRICS_AGENT_DELAY_S = 8
# Ray starts a worker for each CPU ahead of time. The scheduler, the metrics actor and a run need one too.
_WORKERS_WITHOUT_CPU = 3
_AGENT_PORTS = (
    "metrics_agent_port",
    "metrics_export_port",
    "dashboard_agent_listen_port",
    "runtime_env_agent_port",
)
_WORKER_MODULES = ("ray._private.workers.setup_worker", "ray._private.workers.default_worker")


def reload_settings(several_nodes: bool) -> None:
    """Have Ray read its variables again: a notebook may have imported it, or used another cluster."""
    from ray._private import ray_constants
    from ray._raylet import AuthenticationTokenLoader, Config

    ray_constants.ENABLE_RAY_CLUSTER = several_nodes
    Config.initialize("")
    AuthenticationTokenLoader.instance().reset_cache()


def local_options(folder: Path, cpus: int, memory: int | None) -> dict[str, Any]:
    """The private arguments of `ray.init` for a local farm that keeps its files in `folder`."""
    config = {
        # Only Ray's own dashboard reads task events, and they cost a tenth of every call.
        "task_events_report_interval_ms": 0,
        # Ray would start one run's worker at a time. All at once could outrun the memory.
        "max_pending_lease_requests_per_scheduling_category": min(cpus, 8),
        # `ray.init` would wait for a worker on each CPU.
        "prestart_worker_first_driver": False,
    }
    return {"_temp_dir": str(folder), "_system_config": config, "_memory": memory}


@contextmanager
def lean_local_start(reserve_port: Callable[[], int]) -> Iterator[None]:
    """Hold this around `ray.init`, so that it starts only what a local farm needs, and waits for less."""
    from ray._private import parameter, services, utils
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
        # Ray would import its dashboard's libraries to see whether they are installed. We depend on them.
        replace(utils, "get_dashboard_dependency_error", lambda: None)
        # A node that isn't told its agents' ports waits until they have loaded and chosen them.
        ports = {name: reserve_port() for name in _AGENT_PORTS}
        make_parameters = parameter.RayParams
        replace(parameter, "RayParams", lambda **options: make_parameters(**options | ports))
        if os.name == "posix":
            # `timeout` and shells signal our whole process group, and Ray has to outlive the last flush.
            replace(services, "ConsolePopen", partial(services.ConsolePopen, process_group=0))
        yield


@contextmanager
def started_through(stub: list[str], agents_too: bool) -> Iterator[None]:
    """Hold this around a node's start, so that its workers come from the fork server.

    `agents_too` needs `lean_local_start`, with reserved ports.
    """
    from ray._private import services
    from ray._raylet import DASHBOARD_AGENT_LISTEN_PORT_NAME, persist_port

    start = services.start_ray_process
    prefixes = {"--python_worker_command": [*stub, "0", "0"]}
    if agents_too:
        prefixes["--runtime_env_agent_command"] = [*stub, "0", "1"]
        # It only exports Ray's own metrics, and takes two CPU seconds to load. A short farm never has one.
        prefixes["--dashboard_agent_command"] = [*stub, str(_METRICS_AGENT_DELAY_S), "1"]

    def with_stub(argument: str) -> str:
        flag, _, value = argument.partition("=")
        if flag in ("--maximum_startup_concurrency", "--num_prestart_python_workers"):
            return f"{flag}={int(value) + _WORKERS_WITHOUT_CPU}"
        return f"{flag}={subprocess.list2cmdline(prefixes[flag])} {value}" if flag in prefixes else argument

    def start_with_stubs(command: list[str], *args: Any, **options: Any) -> Any:
        flags = dict(argument.partition("=")[::2] for argument in command)
        if agents_too and "--dashboard_agent_command" in flags:
            # The raylet would wait for the agent to name its port for Ray's Jobs API, which we don't use.
            persist_port(flags["--session_dir"], flags["--node_id"], DASHBOARD_AGENT_LISTEN_PORT_NAME, -1)
        return start(list(map(with_stub, command)), *args, **options)

    # An agent that is forked is not the raylet's child, so it has to watch the raylet through a pipe.
    with variables({"RAY_enable_pipe_based_agent_to_parent_health_check": "1"}):
        services.start_ray_process = start_with_stubs
        try:
            yield
        finally:
            services.start_ray_process = start


def run_command(arguments: list[str]) -> None:
    """Be the `ray` command."""
    from ray.scripts.scripts import cli

    cli(arguments)


def import_worker_modules() -> None:
    """Import what any worker would, without starting anything."""
    for name in _WORKER_MODULES:
        import_module(name)


def run_in_fork(command: list[str]) -> None:
    """Carry out one of the raylet's Python commands in this process, which has imported Ray already."""
    from ray._private.runtime_env.context import RuntimeEnvContext
    from ray._private.utils import update_envs
    from ray._private.workers import setup_worker
    from ray._raylet import Config

    arguments = list(dropwhile(lambda word: not word.endswith(".py"), command))
    if arguments[0] == setup_worker.__file__:
        options, arguments = setup_worker.parser.parse_known_args(arguments[1:])
        context = RuntimeEnvContext.deserialize(options.serialized_runtime_env_context or "{}")
        if context.command_prefix or context.py_executable != sys.executable or UNFORKED in context.env_vars:
            context.exec_worker(arguments, setup_worker.Language.PYTHON)
        update_envs(context.env_vars)
    sys.argv = list(dropwhile(lambda word: not word.endswith(".py"), arguments))
    Config.initialize("")
    runpy.run_path(sys.argv[0], run_name="__main__")


def shut_down_at_once() -> None:
    """Like `ray.shutdown`, but without asking a local node's processes to end first, which takes a second."""
    import ray
    from ray._private import worker

    if node := worker._global_node:
        kill_all = node.kill_all_processes
        node.kill_all_processes = lambda **options: kill_all(**options | {"allow_graceful": False})
    ray.shutdown()


def silence_worker_deaths() -> None:
    """Stop Ray from printing each worker's death; the farm reports it itself, with its context."""
    from ray._private.worker import global_worker

    global_worker.threads_stopped.set()
    global_worker.gcs_error_subscriber.close()


def container_cpus() -> float:
    """The CPUs of this machine, or of its container."""
    from ray._private.utils import get_num_cpus

    return get_num_cpus(override_docker_cpu_warning=True)


def container_memory() -> tuple[int, int]:
    """The free and the total bytes of this machine, or its container, as Ray's memory monitor counts them."""
    from ray._common.utils import get_system_memory
    from ray._private.utils import estimate_available_memory

    return estimate_available_memory(), get_system_memory()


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
    """Whether either of Ray's autoscalers is starting nodes. KubeRay and `ray up` may run the older one."""
    import ray
    from ray._private.ray_constants import DEBUG_AUTOSCALING_STATUS
    from ray.autoscaler.v2.sdk import get_cluster_status
    from ray.experimental.internal_kv import internal_kv_get_gcs_client

    status = get_cluster_status(ray.get_runtime_context().gcs_address, timeout=timeout_s)
    stored = internal_kv_get_gcs_client().internal_kv_get(
        DEBUG_AUTOSCALING_STATUS.encode(), timeout=timeout_s
    )
    older = json.loads(stored or "{}").get("autoscaler_report", {})
    launches = older.get("pending_launches", {}).values()
    return bool(
        status.pending_launches or status.pending_nodes or older.get("pending_nodes") or any(launches)
    )


def refused_bundles(timeout_s: int) -> int:
    """The size of the request that the autoscaler can't meet, or 0. Ray's parsed status leaves this out."""
    from ray.core.generated.autoscaler_pb2 import GetClusterStatusReply
    from ray.experimental.internal_kv import internal_kv_get_gcs_client

    reply = GetClusterStatusReply.FromString(internal_kv_get_gcs_client().get_cluster_status(timeout_s))
    refusals = reply.autoscaling_state.infeasible_cluster_resource_constraints
    return sum(request.count for refusal in refusals for request in refusal.resource_requests)
