"""Attempts that are Ray tasks, alike for every track: waiting, cancelling, and reading their failures."""

import time
from collections.abc import Collection

import ray
from ray.exceptions import NodeDiedError, OutOfMemoryError, RayError, RayTaskError

from farm.engine.recovery.attempts import Ending, Lost
from farm_actors.cluster import nodes

_CANCEL_PATIENCE_S = 10.0


def finished(calls: Collection[ray.ObjectRef], timeout_s: float) -> list[ray.ObjectRef]:
    """Wait up to this long for a task to end, and return all that have."""
    if not calls:
        time.sleep(timeout_s)
    elif ray.wait(list(calls), timeout=timeout_s)[0]:
        return ray.wait(list(calls), num_returns=len(calls), timeout=0)[0]
    return []


def cancel(calls: Collection[ray.ObjectRef]) -> None:
    """Have tasks dropped, or their workers killed, without waiting for it.

    Ray 2.61 aborts a process that cancels its own task just as that ends. A request from another process is
    handled on the thread that takes the tasks' answers, so the two can't cross.
    """
    if calls:
        _cancel.options(**nodes.on(nodes.own_id())).remote(list(calls))


@ray.remote(num_cpus=0)
def _cancel(calls: list[ray.ObjectRef]) -> None:
    for call in calls:
        ray.cancel(call, force=True)  # noqa: TID251
    # The owner ignores the request for a task that nobody refers to any more.
    ray.wait(calls, num_returns=len(calls), timeout=_CANCEL_PATIENCE_S, fetch_local=False)


def ending_of(error: RayError, node_was_silent: bool) -> Ending:
    """How an attempt ended whose task gave no answer. The loss of its node is never its tool's doing."""
    if isinstance(error, NodeDiedError) or (node_was_silent and not isinstance(error, RayTaskError)):
        return "abandoned"
    cause = str(error) if isinstance(error, RayTaskError) else f"Ray reports {type(error).__name__}."
    return Lost(cause, out_of_memory=isinstance(error, OutOfMemoryError))
