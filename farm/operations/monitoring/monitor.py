"""Turns the farm's events into its status and its metrics."""

import shlex
import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from prometheus_client.core import Metric

from farm.core.wording import gist
from farm.engine.campaign.base import BaseCampaign
from farm.engine.campaign.budget import TYPICAL_TEST_S
from farm.engine.campaign.runs import RunKey
from farm.engine.results.runs import RunRecord
from farm.engine.scheduling.snapshot import RunView, Snapshot, merged
from farm.operations.monitoring.health import find_problems, held_by, is_out_of_pace
from farm.operations.monitoring.jobs import JobEnd, JobTally
from farm.operations.monitoring.metrics import (
    farm_metrics,
    job_metrics,
    pool_metrics,
    problem_metrics,
    tool_metrics,
)
from farm.operations.monitoring.news import Find, TestNews
from farm.operations.monitoring.pool import PoolTally
from farm.operations.monitoring.problems import Problem
from farm.operations.monitoring.series import Throughput
from farm.operations.monitoring.status import (
    describe_health,
    describe_job,
    describe_nodes,
    describe_simulators,
)
from farm.operations.monitoring.submitted import SubmittedJob, with_submitted

_KEPT_OBES = 6
_KEPT_ERRORS = 30
_MAX_MESSAGE = 400
_PRIVATE = "Something went wrong in this job. Its owner finds the cause in its log."


class Monitor:
    """The state of one farm. It is thread-safe, and ignores events of jobs that it doesn't know.

    A standing farm gives `expire_after_s`, after which ended jobs and departed nodes are forgotten.
    """

    def __init__(
        self,
        simulator: str,
        clock: Callable[[], float] = time.time,
        expire_after_s: float | None = None,
        expected_drive_s: float = TYPICAL_TEST_S,
    ) -> None:
        self._simulator, self._clock, self._expire_after_s = simulator, clock, expire_after_s
        self._is_one_off = expire_after_s is None
        self._lock = threading.Lock()
        self.paused_jobs: set[str] = set()
        self._jobs: dict[str, JobTally] = {}
        self._pool = PoolTally(clock(), expected_drive_s)
        self._submitted: list[SubmittedJob] = []
        self._private: set[str] = set()
        self._hidden: set[str] = set()
        self._snapshots: dict[int, Snapshot] = {}
        self._throughput = Throughput(clock())
        self._obes: deque[tuple[dict[str, Any], Find]] = deque(maxlen=_KEPT_OBES)
        self._errors: deque[dict[str, Any]] = deque(maxlen=_KEPT_ERRORS)

    def job_opened(self, job: str, campaign: BaseCampaign, runs: list[RunKey], location: str) -> None:
        tally = JobTally(job, campaign, runs, location, self._clock())
        with self._lock:
            seen = next((one.last_seen for one in self._submitted if one.id == job), {})
            tally.earlier_s = seen.get("elapsed_s", 0.0)
            self._jobs[job] = tally
            names = Counter(other.campaign.name for other in self._jobs.values())
            for other in self._jobs.values():
                if names[other.campaign.name] > 1:
                    other.label = f"{other.campaign.name} ({other.id})"

    def jobs_listed(self, submitted: list[SubmittedJob]) -> None:
        """Take a standing farm's list of jobs. A job is listed before it is opened."""
        with self._lock:
            self._private |= {job.id for job in submitted if job.private or job.hidden}
            self._hidden |= {job.id for job in submitted if job.hidden}
            self._submitted = [
                job._replace(error=job.error and self._told(job.id, job.error)) for job in submitted
            ]
            for job in self._submitted:
                if job.error and (tally := self._jobs.get(job.id)):
                    tally.cause = job.error

    def job_closed(self, job: str, status: JobEnd, cause: str = "") -> None:
        """Note a job's end. Whoever knows the `cause` of its failure may call again."""
        with self._lock:
            if tally := self._jobs.get(job):
                tally.close(status, self._clock())
                tally.cause = self._told(job, cause) if cause or status == "failed" else tally.cause

    def run_restored(
        self, job: str, key: RunKey, tests: dict[Any, int], obes: int, budget_used_ratio: float
    ) -> None:
        """Set a run's totals, with tests by outcome, to what the results folder holds."""
        with self._lock:
            if tally := self._jobs.get(job):
                tally.restore(key, tests, obes, budget_used_ratio)

    def run_started(self, job: str, key: RunKey) -> None:
        with self._lock:
            if tally := self._jobs.get(job):
                tally.start(key)

    def run_put_off(self, job: str, key: RunKey) -> None:
        with self._lock:
            if tally := self._jobs.get(job):
                tally.put_off(key)

    def run_ended(self, job: str, key: RunKey, record: RunRecord) -> None:
        with self._lock:
            if tally := self._jobs.get(job):
                tally.finish(key, record)
                if record.status in ("crashed", "timeout"):
                    # The last line of a traceback names the exception.
                    cause = (record.error or "").strip().rpartition("\n")[2]
                    tally.cause = self._told(job, cause)
                    self._note_error(
                        f"Run ended as {record.status}. {cause}", job, key, None, record.ended_at
                    )

    def test_recorded(self, job: str, key: RunKey, test: TestNews) -> None:
        with self._lock:
            if not (tally := self._jobs.get(job)):
                return
            now = self._clock()
            tally.record(key, test, now)
            self._throughput.add(now, test.obe is not None and job not in self._hidden)
            if test.outcome != "invalid":
                self._pool.record(test, now)
            if test.obe and job not in self._private:
                self._obes.appendleft(({"at": now, "job": job, **key._asdict()}, test.obe))
            elif test.outcome == "error":
                tally.cause = self._told(job, test.reason)
                self._note_error(f"Test ended as error. {test.reason}", job, key, test.node)

    def stage_recorded(self, job: str, key: RunKey, share: float) -> None:
        """Note that a run has stored another stage, and so this share of them."""
        with self._lock:
            if tally := self._jobs.get(job):
                tally.advance(key, share, self._clock())

    def snapshot(self, snapshot: Snapshot, pool: int = 0) -> None:
        """Take the present state of one pool's scheduler."""
        self._snapshots[pool] = snapshot
        snapshot = merged(list(self._snapshots.values()))
        # A simulator's own words may name the agent or the conditions.
        outages = [
            replace(one, cause=_PRIVATE) if one.queued.keys() & self._hidden else one
            for one in snapshot.outages
        ]
        snapshot = replace(snapshot, outages=outages)
        views: dict[str, list[RunView]] = defaultdict(list)
        for view in snapshot.runs:
            views[view.job].append(view)
        with self._lock:
            now = self._expire()
            held = held_by(self._problems(now))
            held |= {job for job, tally in self._jobs.items() if is_out_of_pace(tally, self._pool)}
            self._pool.observe(snapshot, now)
            for job, tally in self._jobs.items():
                is_paused = job in snapshot.paused_jobs or job in self.paused_jobs
                tally.observe(views[job], is_paused, job in held, now)

    def error(
        self, message: str, job: str | None = None, key: RunKey | None = None, node: str | None = None
    ) -> None:
        with self._lock:
            self._note_error(message, job, key, node)

    def flushed(
        self, job: str, error: str | None, disk_free_bytes: int | None, disk_total_bytes: int | None
    ) -> None:
        """Note an attempt to bring the results folder up to date, even with nothing to write."""
        with self._lock:
            if not (tally := self._jobs.get(job)):
                return
            tally.flush_error = error and (_PRIVATE if job in self._hidden else error[:_MAX_MESSAGE])
            tally.disk_free_bytes, tally.disk_total_bytes = disk_free_bytes, disk_total_bytes
            if error:
                self._note_error(f"Results could not be written. {error}", job, None, None)
            else:
                tally.flushed_at = self._clock()

    def status(self, drawings: bool = False) -> dict[str, Any]:
        """`/status.json`. With `drawings`, each OBE has its road and trajectory."""
        with self._lock:
            now = self._expire()
            obes, problems = list(self._obes), self._problems(now)
            held = held_by(problems)
            status = {
                "time": now,
                "simulator": self._simulator,
                "finished": self._finished(),
                "health": describe_health(problems, self._jobs, self._is_one_off),
                "restart": self._how_to_restart(),
                "stopping": any(job.status == "interrupted" for job in self._submitted),
                "jobs": with_submitted(
                    [describe_job(job, now, job.id in held) for job in self._jobs.values()],
                    self._submitted,
                    self._hidden,
                ),
                "nodes": describe_nodes(self._pool, now),
                "simulators": [
                    one | {"run": None} if one["job"] in self._hidden else one
                    for one in describe_simulators(self._pool)
                ],
                "throughput": self._throughput.describe(now),
                "errors": [dict(error) for error in self._errors],
            }
        return status | {"obes": [place | obe.describe(drawings) for place, obe in obes]}

    def collect(self) -> list[Metric]:
        """`/metrics`, as a prometheus-client collector gives it."""
        with self._lock:
            now = self._expire()
            jobs, problems = self._jobs.values(), self._problems(now)
            return [
                *farm_metrics(self._simulator, self._finished()),
                *tool_metrics(job for job in jobs if job.id not in self._hidden),
                *problem_metrics(problems, self._jobs),
                *job_metrics(jobs, now, held_by(problems)),
                *pool_metrics(self._pool, now),
            ]

    def _how_to_restart(self) -> str:
        if not self._is_one_off:
            return "start `farm serve` again"
        return f"run `{shlex.join(['farm', 'resume', *(job.location for job in self._jobs.values())])}`"

    def _problems(self, now: float) -> list[Problem]:
        return find_problems(self._jobs.values(), self._pool, now, self._is_one_off)

    def _told(self, job: str | None, message: str) -> str:
        """What the page, which needs no token, may say of a job's error."""
        return _PRIVATE if job in self._private else gist(message)

    def _finished(self) -> bool:
        """Whether this is a one-off farm that has nothing left to do, and so will soon stop answering."""
        jobs = self._jobs.values()
        return self._is_one_off and bool(jobs) and all(job.end for job in jobs)

    def _note_error(
        self, message: str, job: str | None, key: RunKey | None, node: str | None, at: float | None = None
    ) -> None:
        if job in self._hidden:
            message, key = _PRIVATE, None
        error = {
            "message": self._told(job if key else None, message),
            "job": job,
            "run": key and str(key),
            "node": node,
        }
        # Repeats are counted, so that one noisy fault can't push the others off the list.
        earlier = next((seen for seen in self._errors if error.items() <= seen.items()), None)
        if earlier:
            self._errors.remove(earlier)
        self._errors.appendleft(
            error | {"at": at or self._clock(), "count": earlier["count"] + 1 if earlier else 1}
        )

    def _expire(self) -> float:
        now = self._clock()
        if self._expire_after_s is not None:
            before = now - self._expire_after_s
            self._jobs = {j: t for j, t in self._jobs.items() if t.closed_at is None or t.closed_at >= before}
            self._pool.forget(before)
        return now
