"""Gives a job's driver the executor of the job's track."""

import threading

from farm.engine.recovery.driver import Driver
from farm.engine.recovery.ports import JobEnd
from farm.engine.results.store import shown
from farm_actors.driving.executor import DrivingExecutor
from farm_actors.jobs.driver import Job, MetricsClient, Show


def run_job(job: Job, stop: threading.Event, show: Show) -> JobEnd:
    """See a job through on a farm that is up. Returns `done` or `cancelled`."""
    metrics = MetricsClient(job, stop, show)
    executor = DrivingExecutor(job, metrics)
    return Driver(
        job.plan.campaign.name, shown(job.plan.location), metrics, executor, stop, job.patient
    ).run()
