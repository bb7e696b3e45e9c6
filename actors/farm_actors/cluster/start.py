"""The one place where Ray is started or joined. Ray is imported only once its settings are in force."""

import logging
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager, nullcontext, suppress
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import psutil

from farm.core.errors import FarmError
from farm.core.processes.killing import kill_trees
from farm_actors.cluster import allotment, environment, network, ray_internals
from farm_actors.cluster.cleanup import CleanupProcess
from farm_actors.cluster.forking.owner import ForkServer, fork_server, stub_command
from farm_actors.cluster.signals import handlers_kept, is_under_slurm, spared_by_slurm

# Prometheus can't have a local farm's throwaway token. Ray's metrics ports are read-only and on loopback.
_OPEN_METRICS = {"RAY_AUTH_SKIP_METRICS": "1"}
# Every worker pays for Ray's own statistics, and a local farm may have a hundred on a few cores.
_FEWER_STATISTICS = {
    "RAY_event_stats": "0",
    "RAY_metrics_report_interval_ms": "30000",
    "RAY_report_worker_backlog_interval_ms": "10000",
    "REPORTER_UPDATE_INTERVAL_MS": "10000",
}
_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_local = False


def is_local() -> bool:
    """Whether this process started Ray, in which case there is one node and no autoscaler."""
    return _local


def _is_connected() -> bool:
    """Whether this process has started Ray or joined a cluster."""
    return "ray" in sys.modules and sys.modules["ray"].is_initialized()


def prepare_local_start() -> ForkServer | None:
    """Begin to load what a local farm's workers will need, unless Ray is up already."""
    return None if _is_connected() else fork_server()


@contextmanager
def connect(
    address: str | None = None,
    *,
    cpus: int | None = None,
    gpus: int | None = None,
    token: str | None = None,
) -> Iterator[None]:
    """Join the cluster at `address`, or start a one-node cluster on loopback and end it afterwards.

    Inside another `connect`, or where the caller has started Ray, it does nothing.
    """
    if _is_connected():
        yield
        return
    several_nodes = address is not None and address.rpartition(":")[0] not in _LOOPBACK
    settings = environment.ray_settings(several_nodes)
    # A local farm stays on loopback, where a cluster's certificates don't hold.
    settings |= network.tls_settings_of_node(address) if address else {"RAY_USE_TLS": "0"}
    forks = prepare_local_start() if address is None else None
    with (
        environment.private_folder() as (folder, cleanup),
        environment.variables(settings),
        ExitStack() as stack,
    ):
        if token or address is None:
            stack.enter_context(environment.variables(environment.token_settings(folder, token)))
        ray_internals.reload_settings(several_nodes)
        if address is None:
            _start(
                stack,
                folder,
                cleanup,
                forks,
                cpus or allotment.allotted_cpus(),
                gpus,
            )
        else:
            _join(stack, address)
        yield


@contextmanager
def start_node(arguments: list[str], token: str, tls: dict[str, str]) -> Iterator[subprocess.Popen[str]]:
    """Run one node of a cluster of several, given the arguments of `ray start`, and end it afterwards.

    The caller has to read what it prints.
    """
    with environment.private_folder() as (folder, cleanup):
        settings = environment.ray_settings(several_nodes=True) | environment.private_home(folder) | tls
        is_spared = is_under_slurm() and "--head" in arguments
        command = [sys.executable, "-P", "-u", "-m", f"{__package__}.node_process", *arguments]
        # In a folder that they share, two nodes that start together take the same name for their sockets.
        command.append(f"--temp-dir={folder}")
        with (
            environment.variables({**settings, **environment.token_settings(folder, token)}),
            spared_by_slurm() if is_spared else nullcontext(),
        ):
            process = subprocess.Popen(
                command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
            )
        cleanup.watch([psutil.Process(process.pid)])
        try:
            yield process
        finally:
            if is_spared and process.poll() is None:
                kill_trees([psutil.Process(process.pid)])
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(timeout=10)


def _start(
    stack: ExitStack,
    folder: Path,
    cleanup: CleanupProcess,
    forks: ForkServer | None,
    cpus: int,
    gpus: int | None,
) -> None:
    global _local
    others = set(psutil.Process().children())
    socket_path, memory = folder / "forks", allotment.memory_options()
    if forks:
        stack.enter_context(forks.serving(socket_path))
    stack.callback(_shut_down)
    try:
        # Ray puts the working folder on its workers' import path, where a user's files would shadow modules.
        with (
            environment.variables(environment.private_home(folder) | _OPEN_METRICS | _FEWER_STATISTICS),
            chdir(folder),
            spared_by_slurm(),
            ray_internals.lean_local_start(lambda: _reserve_port(stack) if forks else 0),
            ray_internals.started_through(stub_command(socket_path), agents_too=True)
            if forks
            else nullcontext(),
        ):
            _init(
                address="local",
                num_cpus=cpus,
                num_gpus=allotment.allotted_gpus() if gpus is None else gpus,
                # A simulator may ask for nodes that advertise its name. Here there is only this one.
                resources=dict.fromkeys(entry_points(group="sdc_farm.simulators").names, 1),
                object_store_memory=memory["object_store_memory"],
                include_dashboard=False,
                **ray_internals.local_options(folder, cpus, memory.get("memory")),
            )
    except Exception as error:
        # Ray raises a bare Exception when its node isn't up within 30 s.
        raise FarmError(f"Ray did not start; is the machine overloaded? {error}") from error
    finally:
        cleanup.watch(set(psutil.Process().children()) - others)
    _local = True


def _reserve_port(stack: ExitStack) -> int:
    """A port that Linux gives to nobody else, and that a server of ours can still listen on."""
    holder = stack.enter_context(socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder.getsockname()[1]


def _join(stack: ExitStack, address: str) -> None:
    if address != "auto" and (refusal := network.refusal_of(address, timeout_s=10)):
        raise FarmError(f"No Ray head answers at {address}: {refusal}")
    stack.callback(_shut_down)
    try:
        _init(address=address)
    except (ConnectionError, RuntimeError, ValueError) as error:
        raise FarmError(f"Could not join the Ray cluster at {address} from this machine: {error}") from None


def _init(**options: Any) -> None:
    import ray

    with handlers_kept():
        ray.init(logging_level=logging.ERROR, log_to_driver=False, namespace="farm", **options)
    ray_internals.silence_worker_deaths()


def _shut_down() -> None:
    global _local
    _local = False
    ray_internals.shut_down_at_once()
