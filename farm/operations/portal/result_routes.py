"""The routes that hand out a job's results and report, also to a browser's tab, which sends no token."""

import secrets
import time
from collections.abc import Iterator
from http import HTTPStatus
from typing import Literal, NamedTuple

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import HTMLResponse, Response, StreamingResponse

from farm.core.errors import FarmError
from farm.engine.results.layout import REPORT
from farm.engine.results.store import Store
from farm.operations.portal.access import Token, person_with
from farm.operations.portal.standing import Farm, OwnJob, own_job

router = APIRouter(tags=["Results"])

_LINK_LASTS_S = 120.0
# A report is made of an author's words, so it gets an origin of its own, away from the portal's token.
_REPORT_HEADERS = {
    "Content-Security-Policy": "sandbox allow-scripts allow-downloads",
    "Referrer-Policy": "no-referrer",
}


class _Link(NamedTuple):
    token: str
    job: str
    what: str
    expires_at: float


_links: dict[str, _Link] = {}


@router.get("/job/results", response_class=StreamingResponse)
def results(job: OwnJob) -> Response:
    """A job's results folder as it stands, zipped."""
    file = job.zipped_results()
    headers = {
        "Content-Length": str(file.tell()),
        "Content-Disposition": f'attachment; filename="{job.id}.zip"',
    }

    def chunks() -> Iterator[bytes]:
        with file:
            file.seek(0)
            yield from iter(lambda: file.read(2**20), b"")

    return StreamingResponse(chunks(), media_type="application/zip", headers=headers)


@router.get("/job/report", response_class=HTMLResponse)
def report(job: OwnJob) -> Response:
    """A finished job's report."""
    store = Store(job.plan().location)
    if not store.exists(REPORT):
        raise FarmError(f"Job {job.id} has no report: it is {job.record()['status']}.")
    return HTMLResponse(store.read(REPORT), headers=_REPORT_HEADERS)


@router.post("/job/link")
def link(job: OwnJob, token: Token, what: Literal["report", "results"] = "report") -> dict[str, str]:
    """An address at which the report or the results can be fetched without a token, for two minutes."""
    now, key = time.monotonic(), secrets.token_urlsafe(24)
    for old in [old for old, given in _links.copy().items() if given.expires_at < now]:
        _links.pop(old, None)
    _links[key] = _Link(token, job.id, what, now + _LINK_LASTS_S)
    return {"url": f"links/{key}"}


@router.get("/links/{key}", include_in_schema=False)
def follow(key: str, request: Request, farm: Farm) -> Response:
    """The link's token is checked again, since it may have been revoked meanwhile."""
    given = _links.get(key)
    if not given or given.expires_at < time.monotonic():
        raise HTTPException(HTTPStatus.NOT_FOUND, "This link has expired. Open it again from the portal.")
    job = own_job(farm, person_with(request, given.token), given.job)
    return report(job) if given.what == "report" else results(job)
