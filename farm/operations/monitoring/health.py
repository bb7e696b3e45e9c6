"""Finds the problems that a farm has right now, and puts them into words."""

from collections.abc import Collection, Iterator

from farm.core.wording import count_of, duration, gist, size
from farm.engine.scheduling.snapshot import Outage
from farm.operations.monitoring.jobs import RECENT_S, JobTally
from farm.operations.monitoring.pool import NodeTally, PoolTally
from farm.operations.monitoring.problems import Problem

_STALLED_AFTER_S = 900
_STARVED_AFTER_S = 300
_UNWRITTEN_AFTER_S = 60
_SILENT_AFTER_S = 60
_CRASH_LOOP_RESTARTS = 3
_HANGING_AFTER_S = 30
# A hang spoils the pace long before it is worth a word.
_OUT_OF_PACE_AFTER_S = 3
_MAX_ERROR_RATIO = 0.1
_MIN_ERRORS = 3
_MIN_DISK_RATIO = 0.05
_MIN_DISK_BYTES = 2**30
_AMPLE_DISK_BYTES = 50 * 2**30

_OUT_OF_ORDER = ("lost", "failing", "quarantined")
_LATELY = f"in the last {RECENT_S / 60:.0f} min"


def find_problems(jobs: Collection[JobTally], pool: PoolTally, now: float, is_one_off: bool) -> list[Problem]:
    """The worst first. Once a one-off farm's job has ended, only how it ended matters."""
    unended = [job for job in jobs if not job.end]
    problems = list(_of_pool(pool, unended, now)) if unended else []
    if unended or not (is_one_off and jobs):
        problems += (
            Problem("FarmNodeUnreachable", f"{n} can't be reached", n) for n in sorted(pool.unreachable)
        )
        for node in sorted(pool.nodes.values(), key=lambda node: _harm(node, now), reverse=True):
            problems += _of_node(node, unended, now)
    for job in unended:
        problems += _of_storage(job, now)
        problems += _of_job(job, now, is_held=job.id in held_by(problems))
    for job in jobs:
        problems += _of_ending(job, is_one_off)
    return sorted(problems, key=lambda problem: problem.severity != "critical")


def held_by(problems: list[Problem]) -> set[str]:
    """The jobs that stand still."""
    return {job for problem in problems for job in problem.holds}


def is_out_of_pace(job: JobTally, pool: PoolTally) -> bool:
    """Whether a job's drives hang, even if not yet for long enough to be a problem."""
    return job.uses_pool and pool.hanging_s(_OUT_OF_PACE_AFTER_S) is not None


def _harm(node: NodeTally, now: float) -> tuple[int, float]:
    return sum(node.states[state] for state in _OUT_OF_ORDER), node.recent_restarts.total(now)


def _too_many(errors: float, drives: float) -> bool:
    return errors >= _MIN_ERRORS and errors > _MAX_ERROR_RATIO * drives


def _of_pool(pool: PoolTally, jobs: list[JobTally], now: float) -> Iterator[Problem]:
    held = frozenset(job.id for job in jobs if job.uses_pool)
    if now - pool.observed_at > _SILENT_AFTER_S:
        silence = duration(now - pool.observed_at)
        yield Problem("FarmSchedulerSilent", f"The scheduler has been silent for {silence}", holds=held)
    elif pool.outages:
        yield from (_of_outage(outage, pool) for outage in pool.outages)
    elif hanging_s := pool.hanging_s(_HANGING_AFTER_S):
        message = f"Every busy simulator has been on one drive for {duration(hanging_s)} or more"
        yield Problem("FarmDrivesHang", message, holds=held)
    elif pool.starved_since is not None and now - pool.starved_since > _STARVED_AFTER_S:
        wait = duration(now - pool.starved_since)
        yield Problem("FarmPoolIdle", f"Roads are queued, and nothing was driven for {wait}", holds=held)


def _of_outage(outage: Outage, pool: PoolTally) -> Problem:
    queued, held = f"{count_of(sum(outage.queued.values()), 'road')} queued", frozenset(outage.queued)
    if not outage.is_drained:
        message = f"No simulator works, with {queued}. {gist(outage.cause)}".strip()
        return Problem("FarmSimulatorsDown", message, holds=held)
    drained = [("NODE", name) for name, node in pool.nodes.items() if node.states["drained"]]
    return Problem(
        "FarmPoolIdle", f"Every simulator is drained, with {queued}", holds=held, words=(*drained[:1],)
    )


def _of_node(node: NodeTally, jobs: list[JobTally], now: float) -> Iterator[Problem]:
    if out := [f"{node.states[state]} {state}" for state in _OUT_OF_ORDER if node.states[state]]:
        message = f"{node.name}: of {count_of(node.states.total(), 'simulator')}, {' and '.join(out)}"
        yield Problem("FarmSimulatorLost", message, node.name)
    # What a node has been through matters only while it gets tests.
    if not jobs or node.states["drained"] == node.states.total():
        return
    if (restarts := round(node.recent_restarts.total(now))) >= _CRASH_LOOP_RESTARTS:
        message = f"{node.name}: {count_of(restarts, 'simulator restart')} {_LATELY}"
        yield Problem("FarmSimulatorCrashLooping", message, node.name)
    errors, drives = node.recent_errors.total(now), node.recent_drives.total(now)
    if _too_many(errors, drives):
        message = f"{node.name}: {errors:.0f} of {drives:.0f} drives ended in error {_LATELY}"
        worst = max(jobs, key=lambda job: job.recent_errors.total(now))
        yield Problem("FarmHighErrorRate", message, node.name, words=(("JOB", worst.id),))


def _of_job(job: JobTally, now: float, is_held: bool) -> Iterator[Problem]:
    silent_s = now - job.advanced_at
    if not job.paused and not is_held and silent_s > _STALLED_AFTER_S + job.campaign.longest_stage_s:
        message = f"{job.label}: no test has finished for {duration(silent_s)}"
        yield Problem("FarmCampaignStalled", message, job=job.id, holds=frozenset([job.id]))
    errors, drives = job.recent_errors.total(now), job.recent_drives.total(now)
    if _too_many(errors, drives):
        message = f"{job.label}: {errors:.0f} of {drives:.0f} drives ended in error {_LATELY}"
        yield Problem("FarmHighErrorRate", message, job=job.id)


def _of_ending(job: JobTally, is_one_off: bool) -> Iterator[Problem]:
    cause = f". {job.cause}" if job.cause else ""
    if job.end == "failed":
        yield Problem("FarmJobFailed", f"{job.label}: the job failed{cause}", job=job.id)
    elif job.trouble:
        tools = tuple(("TOOL", tool) for tool in dict.fromkeys(tool for tool, _ in job.tools))
        yield Problem("FarmNoResults", f"{job.label}: {job.trouble}{cause}", job=job.id, words=tools)
    elif job.end == "cancelled" and is_one_off:
        yield Problem(
            "FarmJobStopped", f"{job.label} was stopped at {int(100 * job.progress())}%", job=job.id
        )


def _of_storage(job: JobTally, now: float) -> Iterator[Problem]:
    if job.flush_error or now - job.flushed_at > _UNWRITTEN_AFTER_S:
        cause = job.flush_error or f"nothing for {duration(now - job.flushed_at)}"
        message = f"{job.label}: results are not being written ({cause})"
        yield Problem("FarmResultsNotWritten", message, job=job.id, holds=frozenset([job.id]))
    free, total = job.disk_free_bytes, job.disk_total_bytes
    if (
        free is not None
        and total
        and free < max(_MIN_DISK_BYTES, min(_MIN_DISK_RATIO * total, _AMPLE_DISK_BYTES))
    ):
        yield Problem(
            "FarmDiskNearlyFull", f"{job.label}: the results disk has {size(free)} left", job=job.id
        )
