"""What is wrong with the farm right now, in words. Most problems have an alert of the same name."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from farm.core.wording import count_of, duration, size
from farm.operations.monitoring.jobs import RECENT_S, JobTally
from farm.operations.monitoring.pool import NodeTally, PoolTally

# The alerting rules are built from the same limits.
STALLED_AFTER_S = 900
STARVED_AFTER_S = 300
UNWRITTEN_AFTER_S = 60
SILENT_AFTER_S = 60
CRASH_LOOP_RESTARTS = 3
HANGING_AFTER_S = 30
HANGING_FACTOR = 10
MAX_ERROR_RATIO = 0.1
MIN_ERRORS = 3
MIN_DISK_RATIO = 0.05
MIN_DISK_BYTES = 2**30
AMPLE_DISK_BYTES = 50 * 2**30

_LATELY = f"in the last {RECENT_S / 60:.0f} min"


class Problem(NamedTuple):
    """`name` is also the heading of its entry in the runbook."""

    severity: Literal["critical", "warning"]
    name: str
    message: str
    node: str | None = None
    job: str | None = None


def find_problems(jobs: Iterable[JobTally], pool: PoolTally, now: float) -> list[Problem]:
    """The worst first."""
    jobs = list(jobs)
    problems = list(_of_pool(pool, now)) if any(not job.end for job in jobs) else []
    for node in sorted(pool.nodes.values(), key=lambda node: _harm(node, now), reverse=True):
        problems += _of_node(node, now)
    for job in jobs:
        problems += _of_job(job, now)
        problems += _of_storage(job, now)
    return sorted(problems, key=lambda problem: problem.severity != "critical")


def _harm(node: NodeTally, now: float) -> tuple[int, float]:
    return node.states["lost"] + node.states["quarantined"], node.recent_restarts.total(now)


def _too_many(errors: float, drives: float) -> bool:
    return errors >= MIN_ERRORS and errors > MAX_ERROR_RATIO * drives


def _of_pool(pool: PoolTally, now: float) -> Iterator[Problem]:
    states = pool.states()
    out_of_service = states["lost"] + states["quarantined"] + states["drained"]
    if now - pool.observed_at > SILENT_AFTER_S:
        silence = duration(now - pool.observed_at)
        yield Problem("critical", "FarmSchedulerSilent", f"The scheduler has been silent for {silence}")
    elif hanging_s := _all_hanging_s(pool):
        message = f"Every busy simulator has been on one drive for {duration(hanging_s)} or more"
        yield Problem("critical", "FarmCampaignStalled", message)
    elif pool.starved_since is None:
        return
    elif out_of_service and out_of_service == states.total():
        yield Problem("critical", "FarmPoolIdle", "Roads are queued, and no simulator is in service")
    elif now - pool.starved_since > STARVED_AFTER_S:
        wait = duration(now - pool.starved_since)
        yield Problem("critical", "FarmPoolIdle", f"Roads are queued, and nothing was driven for {wait}")


def _all_hanging_s(pool: PoolTally) -> float | None:
    """The age of the youngest drive, if even that is far older than drives here get."""
    youngest_s = min((one.state_age_s for one in pool.simulators if one.state == "busy"), default=0.0)
    return youngest_s if youngest_s > max(HANGING_AFTER_S, HANGING_FACTOR * pool.usual_drive_s()) else None


def _of_node(node: NodeTally, now: float) -> Iterator[Problem]:
    for state in ("lost", "quarantined"):
        if count := node.states[state]:
            message = f"{node.name}: {count} of {count_of(node.states.total(), 'simulator')} {state}"
            yield Problem("warning", "FarmSimulatorLost", message, node.name)
    if restarts := round(node.recent_restarts.total(now)):
        name = "FarmSimulatorCrashLooping" if restarts >= CRASH_LOOP_RESTARTS else "FarmSimulatorRestarted"
        message = f"{node.name}: {count_of(restarts, 'simulator restart')} {_LATELY}"
        yield Problem("warning", name, message, node.name)
    errors, drives = node.recent_errors.total(now), node.recent_drives.total(now)
    if _too_many(errors, drives):
        message = f"{node.name}: {errors:.0f} of {drives:.0f} drives ended in error {_LATELY}"
        yield Problem("warning", "FarmHighErrorRate", message, node.name)


def _of_job(job: JobTally, now: float) -> Iterator[Problem]:
    name = job.label
    if job.end == "failed":
        yield Problem("warning", "FarmJobFailed", f"{name}: the job failed", job=job.id)
    elif job.trouble:
        yield Problem("warning", "FarmJobFailed", f"{name}: {job.trouble}", job=job.id)
    if job.end:
        return
    if not job.paused and now - job.advanced_at > STALLED_AFTER_S:
        message = f"{name}: no test has finished for {duration(now - job.advanced_at)}"
        yield Problem("critical", "FarmCampaignStalled", message, job=job.id)
    errors, drives = job.recent_errors.total(now), job.recent_drives.total(now)
    if _too_many(errors, drives):
        message = f"{name}: {errors:.0f} of {drives:.0f} drives ended in error {_LATELY}"
        yield Problem("warning", "FarmHighErrorRate", message, job=job.id)


def _of_storage(job: JobTally, now: float) -> Iterator[Problem]:
    if job.end:
        return
    name = job.label
    if job.flush_error or now - job.flushed_at > UNWRITTEN_AFTER_S:
        cause = job.flush_error or f"nothing for {duration(now - job.flushed_at)}"
        message = f"{name}: results are not being written ({cause})"
        yield Problem("critical", "FarmResultsNotWritten", message, job=job.id)
    free, total = job.disk_free_bytes, job.disk_total_bytes
    if (
        free is not None
        and total
        and free < max(MIN_DISK_BYTES, min(MIN_DISK_RATIO * total, AMPLE_DISK_BYTES))
    ):
        message = f"{name}: the results disk has {size(free)} left"
        yield Problem("warning", "FarmDiskNearlyFull", message, job=job.id)
