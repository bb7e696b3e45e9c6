"""Waiting for attempts that are Ray tasks, and reading their failures alike for every track."""

import time
from collections.abc import Collection

import ray
from ray.exceptions import NodeDiedError, OutOfMemoryError, RayError, RayTaskError

from farm.engine.recovery.attempts import Ending, Lost


def finished(calls: Collection[ray.ObjectRef], timeout_s: float) -> list[ray.ObjectRef]:
    """Wait up to this long for a task to end, and return all that have."""
    if not calls:
        time.sleep(timeout_s)
    elif ray.wait(list(calls), timeout=timeout_s)[0]:
        return ray.wait(list(calls), num_returns=len(calls), timeout=0)[0]
    return []


def ending_of(error: RayError, node_was_silent: bool) -> Ending:
    """How an attempt ended whose task gave no answer. The loss of its node is never its tool's doing."""
    if isinstance(error, NodeDiedError) or (node_was_silent and not isinstance(error, RayTaskError)):
        return "abandoned"
    cause = str(error) if isinstance(error, RayTaskError) else f"Ray reports {type(error).__name__}."
    return Lost(cause, out_of_memory=isinstance(error, OutOfMemoryError))
