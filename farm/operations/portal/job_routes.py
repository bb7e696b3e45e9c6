"""The routes for submitting, following and controlling jobs."""

from contextlib import suppress
from http import HTTPStatus
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query

from farm.core.errors import FarmError, InputError
from farm.engine.track import hosting_of
from farm.operations.portal.access import TAKES_A_FILE, Caller, Upload
from farm.operations.portal.standing import Farm, OwnJob, own_job, shown
from farm.operations.service import uploads
from farm.operations.service.jobs import ENDED, StoredJob, paged

router = APIRouter(tags=["Jobs"])

_SEARCHED = ("id", "campaign", "owner", "status", "competition", "track")

Undo = Annotated[str | None, Query(description="Any value reverses it.")]


@router.get("/status.json")
def status(farm: Farm, caller: Caller) -> dict[str, Any]:
    """The farm's health, nodes and simulators, and the jobs that you may see."""
    return farm.status_for(caller) | jobs(farm, caller)


@router.get("/jobs")
def jobs(
    farm: Farm,
    caller: Caller,
    search: Annotated[str, Query(description="Words of its id, name, owner, status or competition.")] = "",
    page: Annotated[int, Query(ge=1)] = 1,
) -> dict[str, Any]:
    """Your jobs, or an operator's view of all: the unfinished, 50 others a page, and how many are `older`."""
    found = [
        record
        for record in farm.records_for(caller)
        if (text := " ".join(record[key] or "" for key in _SEARCHED).casefold())
        and all(word in text for word in search.casefold().split())
    ]
    listed, older = paged(found, page)
    return {"submitted": [shown(record, caller) for record in listed], "older": older}


@router.post("/jobs", openapi_extra=TAKES_A_FILE)
def submit(farm: Farm, caller: Caller, body: Upload, competition: str | None = None) -> dict[str, str]:
    """Queue a job as `farm submit` packs it, perhaps as an entry of a competition."""
    return _queued(farm, farm.intake.accept(body, caller, competition or None))


@router.get("/setups")
def setups(farm: Farm, caller: Caller) -> dict[str, Any]:
    """The presets that an uploaded tool can run under, and the `forms` of their uploads."""
    offered = {
        name: (one, hosting_of(one))
        for name, one in uploads.offered_presets(farm.settings.simulators).items()
    }
    return {
        "setups": {name: hosting.describe_setups(one) for name, (one, hosting) in offered.items()},
        "forms": {name: hosting.form._asdict() for name, (_, hosting) in offered.items() if hosting.form},
    }


@router.post("/jobs/upload", openapi_extra=TAKES_A_FILE)
def upload(
    farm: Farm,
    caller: Caller,
    body: Upload,
    filename: Annotated[str, Query(description="Such as mine.py or mine.zip.")],
    entry: Annotated[
        str | None, Query(description="What to start, such as search or FILE.py:OBJECT.")
    ] = None,
    setup: Annotated[str | None, Query(description="One of /setups.")] = None,
    budget: str | None = None,
    repetitions: int | None = None,
    competition: str | None = None,
) -> dict[str, str]:
    """Queue a tool that is one file or a zipped folder."""
    given = uploads.Upload(body, filename, entry, setup, {"budget": budget, "repetitions": repetitions})
    return _queued(farm, farm.intake.accept(given, caller, competition or None))


@router.get("/job")
def describe(farm: Farm, caller: Caller, job: OwnJob) -> dict[str, Any]:
    """One job's state and progress."""
    record, progress = job.record(), dict[str, Any]()
    with suppress(FarmError):
        progress = next((one for one in farm.controls.status()["jobs"] if one["id"] == job.id), {})
    return (progress or record["last_seen"]) | shown(record, caller)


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


def _queued(farm: Farm, job: StoredJob) -> dict[str, str]:
    farm.controls.take(job)
    return {"id": job.id}
