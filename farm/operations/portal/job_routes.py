"""The routes for submitting, following and controlling jobs."""

from contextlib import suppress
from http import HTTPStatus
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query

from farm.core.errors import FarmError, InputError
from farm.operations.portal.access import TAKES_A_FILE, Caller, Upload
from farm.operations.portal.standing import Farm, OwnJob, own_job, shown
from farm.operations.portal.uploads import offered_setups, submission_of
from farm.operations.service.jobs import ENDED

router = APIRouter(tags=["Jobs"])

Undo = Annotated[str | None, Query(description="Any value reverses it.")]


@router.get("/status.json")
def status(farm: Farm, caller: Caller) -> dict[str, Any]:
    """The farm's health, nodes and simulators, and the jobs that you may see."""
    return farm.status_for(caller) | jobs(farm, caller)


@router.get("/jobs")
def jobs(farm: Farm, caller: Caller) -> dict[str, Any]:
    """Your jobs, or for an operator everybody's: all unfinished ones, and the latest others."""
    return {"submitted": [shown(record) for record in farm.records_for(caller)]}


@router.post("/jobs", openapi_extra=TAKES_A_FILE)
def submit(farm: Farm, caller: Caller, body: Upload, competition: str | None = None) -> dict[str, str]:
    """Queue a job as `farm submit` packs it, perhaps as an entry of a competition."""
    job = farm.intake.accept(body, caller, farm.competitions.find(competition) if competition else None)
    farm.controls.take(job)
    return {"id": job.id}


@router.get("/setups")
def setups(farm: Farm, caller: Caller) -> dict[str, Any]:
    """The setups that an uploaded generator can run under."""
    return {"setups": offered_setups(farm.settings.simulators)}


@router.post("/jobs/upload", openapi_extra=TAKES_A_FILE)
def upload(
    farm: Farm,
    caller: Caller,
    body: Upload,
    filename: Annotated[str, Query(description="Such as mine.py or mine.zip.")],
    entry: Annotated[str, Query(description="The function or class; in a zip, FILE.py:OBJECT.")] = "search",
    setup: Annotated[str | None, Query(description="One of /setups.")] = None,
    budget: str | None = None,
    repetitions: int | None = None,
    competition: str | None = None,
) -> dict[str, str]:
    """Queue a generator that is one Python file or a zipped folder."""
    changes = {"budget": budget, "repetitions": repetitions}
    job = submission_of(body, filename, entry, setup, changes, farm.settings.max_upload_bytes)
    return submit(farm, caller, job, competition)


@router.get("/job")
def describe(farm: Farm, job: OwnJob) -> dict[str, Any]:
    """One job's state and progress."""
    record, progress = job.record(), dict[str, Any]()
    with suppress(FarmError):
        progress = next((one for one in farm.controls.status()["jobs"] if one["id"] == job.id), {})
    return (progress or record["last_seen"]) | shown(record)


@router.get("/job/log")
def log(job: OwnJob, offset: str = "0") -> dict[str, Any]:
    """A job's log from a place on, and the `offset` to ask for next."""
    # The status is read first, so that the lines of an ended job are all there.
    state = job.record()["status"]
    text, next_offset = job.log_from(int(offset) if offset.isdecimal() and len(offset) < 18 else 0)
    return {"status": state, "text": text, "offset": next_offset}


@router.post("/job/cancel")
def cancel(farm: Farm, job: OwnJob) -> dict[str, Any]:
    """Stop a job. What finished can still be fetched."""
    farm.controls.cancel(job)
    return {}


@router.post("/pause")
def pause(farm: Farm, caller: Caller, job: str = "", undo: Undo = None) -> dict[str, str]:
    """Hold a job back, or let it go on. Without `job`, the only one that is under way."""
    records = [own_job(farm, caller, job).record()] if job else farm.records_for(caller)
    under_way = [record for record in records if record["status"] not in ENDED]
    if len(under_way) != 1:
        ids = ", ".join(record["id"] for record in under_way)
        raise InputError(f"Name one of the jobs under way: {ids}." if ids else "No such job is under way.")
    (record,) = under_way
    if record["paused_by"] == "operator" and not caller.is_operator:
        raise HTTPException(
            HTTPStatus.FORBIDDEN, "An operator has paused this job, and only one can let it go on."
        )
    farm.store.find(record["id"]).update(paused_by=caller.role if undo is None else None)
    farm.controls.pause(record["id"], undo is None)
    return {"id": record["id"]}
