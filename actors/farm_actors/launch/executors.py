"""Gives a job's driver the executor of the job's track."""

import threading

from farm.engine.recovery.driver import Driver
from farm.engine.recovery.ports import JobEnd, RunExecutor
from farm.engine.results.store import shown
from farm.engine.track import StagedTrack
from farm_actors.driving.executor import DrivingExecutor
from farm_actors.jobs.driver import Job, MetricsClient, Show
from farm_actors.jobs.stage_executor import StageExecutor


def run_job(job: Job, stop: threading.Event, show: Show) -> JobEnd:
    """See a job through on a farm that is up. Returns `done` or `cancelled`."""
    metrics = MetricsClient(job, stop, show)
    track = job.plan.track
    executor: RunExecutor = (
        StageExecutor(job, metrics, track)
        if isinstance(track, StagedTrack)
        else DrivingExecutor(job, metrics)
    )
    name, location = job.plan.campaign.name, shown(job.plan.location)
    with job.reach.watched():
        return Driver(name, location, metrics, executor, stop, job.patient, track.folder_type.unit).run()
