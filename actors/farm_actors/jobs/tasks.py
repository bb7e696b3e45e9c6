"""Waiting for attempts that are Ray tasks, and reading their failures alike for every track."""

import time
from collections.abc import Collection

import ray
from ray.exceptions import OutOfMemoryError, RayError, RayTaskError

from farm.engine.recovery.attempts import Lost


def finished(calls: Collection[ray.ObjectRef], timeout_s: float) -> list[ray.ObjectRef]:
    """Wait up to this long for a task to end, and return all that have."""
    if not calls:
        time.sleep(timeout_s)
    elif ray.wait(list(calls), timeout=timeout_s)[0]:
        return ray.wait(list(calls), num_returns=len(calls), timeout=0)[0]
    return []


def ending_of(error: RayError) -> Lost:
    """How an attempt ended whose task gave no answer."""
    cause = str(error) if isinstance(error, RayTaskError) else f"Ray reports {type(error).__name__}."
    return Lost(cause, out_of_memory=isinstance(error, OutOfMemoryError))
