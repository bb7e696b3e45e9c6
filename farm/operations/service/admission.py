"""Which queued job a standing farm starts next, and whether the machine can carry one now."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

# A job's start is its dear part: it loads workers. One that is older than this mostly waits for simulators.
STARTING_S = 15.0
_MOST_RUNNING = 16
_LEAST_FREE_MEMORY = 0.2


class RunningJob(NamedTuple):
    """A job whose driver is at work, and for how long it has been."""

    owner: str
    age_s: float
    paused: bool = False


def next_to_start(
    queued: Sequence[str], running: Sequence[RunningJob], cpus: int, free_memory: float
) -> int | None:
    """A place in `queued`, which has each waiting job's owner in the order submitted; None to wait.

    As many jobs may be starting as there are CPUs. The owner with the fewest running jobs goes first.
    """
    active = [job for job in running if not job.paused]
    starting = sum(job.age_s < STARTING_S for job in active)
    if not queued or starting >= max(2, cpus) or (active and free_memory < _LEAST_FREE_MEMORY):
        return None
    counts = Counter(job.owner for job in running)
    first = min(range(len(queued)), key=lambda place: counts[queued[place]])
    # However many jobs one owner has, another's first never waits for them to end.
    return first if len(running) < max(_MOST_RUNNING, cpus) or not counts[queued[first]] else None
