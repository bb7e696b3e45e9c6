"""A standing farm's routes."""

from typing import Any, Protocol

from farm.core.errors import InputError
from farm.operations.service.jobs import ENDED, JobFolder, JobStore
from farm.operations.service.server import Controls, Routes, control_routes

_LISTED_JOBS = 50


class JobControls(Controls, Protocol):
    """What carries jobs out."""

    def take(self, job: JobFolder) -> None: ...

    def cancel(self, job: JobFolder) -> None: ...

    def progress_of(self, job: str) -> dict[str, Any]: ...


def job_routes(store: JobStore, controls: JobControls) -> Routes:
    """The control routes, and those for jobs."""

    def unfinished_job(named: str | None) -> str:
        jobs = [store.find(named)] if named else store.all()
        ids = [job.id for job in jobs if job.read()["status"] not in ENDED]
        if len(ids) != 1:
            raise InputError(
                f"Name one of the jobs under way: {', '.join(ids)}." if ids else "No such job is under way."
            )
        return ids[0]

    def submit(query: dict[str, str], body: bytes) -> dict[str, Any]:
        job = store.accept(body)
        controls.take(job)
        return {"id": job.id}

    def listing(query: dict[str, str], body: bytes) -> dict[str, Any]:
        return {"submitted": [job.read() for job in store.all()[-_LISTED_JOBS:]]}

    def describe(query: dict[str, str], body: bytes) -> dict[str, Any]:
        record = store.find(query.get("job")).read()
        return controls.progress_of(record["id"]) | record

    def log(query: dict[str, str], body: bytes) -> dict[str, Any]:
        job, offset = store.find(query.get("job")), query.get("offset", "0")
        # The status is read first, so that the lines of an ended job are all there.
        status = job.read()["status"]
        text, next_offset = job.log_from(int(offset) if offset.isdecimal() else 0)
        return {"status": status, "text": text, "offset": next_offset}

    def cancel(query: dict[str, str], body: bytes) -> dict[str, Any]:
        controls.cancel(store.find(query.get("job")))
        return {}

    return control_routes(controls, unfinished_job) | {
        ("GET", "/status.json"): lambda query, body: controls.status() | listing(query, body),
        ("GET", "/jobs"): listing,
        ("POST", "/jobs"): submit,
        ("GET", "/job"): describe,
        ("GET", "/job/log"): log,
        ("GET", "/job/results"): lambda query, body: store.find(query.get("job")).zipped_results(),
        ("POST", "/job/cancel"): cancel,
    }
