"""Ending a generator's process from outside, and clearing up after it."""

import shutil

import ray
from ray.exceptions import RayError

from farm.core.processes.killing import kill_tree
from farm_actors.cluster import nodes
from farm_actors.driving.messages import OUTPUT_FILE, Worker, scratch_folder
from farm_actors.driving.output import tail
from farm_actors.jobs import tasks

_PATIENCE_S = 5.0


def reap(worker: Worker, scratch_name: str) -> str:
    """Kill a run's worker, by id, and return the last that it printed."""
    if worker.node_id == nodes.own_id():
        return _reap_here(worker, scratch_name)
    if worker.node_id not in {node.id for node in nodes.alive()}:
        return ""
    call = nodes.call_on(worker.node_id, _reap_here, worker, scratch_name)
    try:
        return ray.get(call, timeout=_PATIENCE_S)
    except RayError:
        tasks.cancel([call])
        return ""


def _reap_here(worker: Worker, scratch_name: str) -> str:
    scratch = scratch_folder(scratch_name)
    # Without its folder the attempt is over, and the worker may have gone on to another.
    if scratch.exists():
        kill_tree(worker.pid, worker.started_at)
    printed = tail(scratch / OUTPUT_FILE)
    shutil.rmtree(scratch, ignore_errors=True)
    return printed
