"""What a standing farm knows of its jobs beyond their events: those that wait, and those of earlier days."""

from collections.abc import Collection
from typing import Any, NamedTuple

from farm.operations.monitoring.jobs import OUTCOMES, RUN_STATUSES


class SubmittedJob(NamedTuple):
    """A job as its farm lists it. `last_seen` is its entry in the status when its driver last ended.

    A `private` job is an author's: the pages that need no token show neither its roads nor its messages.
    Of a `hidden` one, a competition's final, they show only how far it is.
    """

    id: str
    campaign: str
    track: str
    status: str
    private: bool
    size: float
    submitted_at: float
    last_seen: dict[str, Any]
    error: str | None = None
    hidden: bool = False


def with_submitted(
    live: list[dict[str, Any]], submitted: list[SubmittedJob], hidden: Collection[str]
) -> list[dict[str, Any]]:
    """The status entries of all jobs, oldest first. A `hidden` job that is no longer listed has none."""
    by_id = {job["id"]: job for job in live}
    entries = [
        _entry(job, by_id.pop(job.id, None)) | (_concealed(job) if job.hidden else {}) for job in submitted
    ]
    return [*(job for job in by_id.values() if job["id"] not in hidden), *entries]


def _entry(job: SubmittedJob, live: dict[str, Any] | None) -> dict[str, Any]:
    if live is None:
        status = job.status
        if status == "running":
            status = "resuming" if job.last_seen else "queued"
        now = {"status": status, "time_left_s": None, "queued": 0, "held_up": False}
        return _untouched(job) | job.last_seen | now | ({"cause": job.error} if job.error else {})
    # A driver closes its job as cancelled when the farm stops, and as done before the report is written.
    is_over = live["status"] not in ("running", "paused")
    return live | {"status": job.status} if is_over or job.status == "interrupted" else live


def _concealed(job: SubmittedJob) -> dict[str, Any]:
    blank = _untouched(job)
    return {key: blank[key] for key in ("size", "tests", "obes", "runs", "tools")} | {"hidden": True}


def _untouched(job: SubmittedJob) -> dict[str, Any]:
    return {
        "id": job.id,
        "campaign": job.campaign,
        "track": job.track,
        "location": "",
        "opened_at": job.submitted_at,
        "elapsed_s": 0.0,
        "progress": float(job.status == "done"),
        "size": job.size,
        "trouble": None,
        "cause": None,
        "tests": dict.fromkeys(OUTCOMES, 0),
        "obes": 0,
        "runs": dict.fromkeys(RUN_STATUSES, 0),
        "flush_age_s": None,
        "disk_free_bytes": None,
        "tools": [],
    }
