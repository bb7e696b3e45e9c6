"""The routes that hand out results and reports, also to a browser's tab, which sends no token."""

import html
import json
import secrets
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from http import HTTPStatus
from itertools import chain
from typing import Literal, NamedTuple

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import HTMLResponse, Response, StreamingResponse

from farm.core.errors import FarmError, InputError
from farm.engine.results.layout import MANIFEST, REPORT, safe_name
from farm.operations.portal.access import Caller, Token, person_with, require_operator
from farm.operations.portal.competition_routes import describe
from farm.operations.portal.standing import Farm, OwnJob, own_job
from farm.operations.service.finals import everything_of, final_in
from farm.operations.service.jobs import StoredJob
from farm.operations.service.people import Person
from farm.operations.web import PAGE_HEADERS

router = APIRouter(tags=["Results"])

_LINK_LASTS_S = 120.0
# A report is made of an author's words, so it gets an origin of its own, away from the portal's token.
_REPORT_HEADERS = {
    "Content-Security-Policy": "sandbox allow-scripts allow-downloads",
    "Referrer-Policy": "no-referrer",
}

_NO_LINK = """<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">
<title>SDC Farm</title><link rel="stylesheet" href="../page/page.css"><header><h1>SDC Farm</h1></header>
<p class="card">{} <a href="..">Back to the portal</a></p>"""

What = Literal["report", "results"]


class _Link(NamedTuple):
    token: str
    answer: Callable[[Person], Response]
    expires_at: float


_links: dict[str, _Link] = {}


@router.get("/job/results", response_class=StreamingResponse)
def results(job: OwnJob) -> Response:
    """A job's results folder as it stands, zipped."""
    job.require_results()
    return _zipped(job.id, job.results(), str(job.path))


@router.get("/job/report", response_class=HTMLResponse)
def report(job: OwnJob) -> Response:
    """A finished job's report."""
    store = job.require_results(REPORT)
    # Its commands then name the folder that `farm fetch` makes.
    page = store.read(REPORT).decode().replace(store.location, f"results/{job.id}")
    return HTMLResponse(job.plainly(page), headers=_REPORT_HEADERS)


@router.get("/competitions/results", response_class=StreamingResponse)
def competition_results(farm: Farm, caller: Caller, name: str) -> Response:
    """For operators, a whole competition: its rules and rankings, and each job's code, log and results."""
    require_operator(caller)
    competition = farm.competitions.find(name)
    summary = "competition.json", json.dumps(describe(farm, competition, caller), indent=1).encode()
    return _zipped(
        safe_name(name), chain([summary], everything_of(competition, farm.store)), str(farm.store.path)
    )


@router.get("/competitions/report", response_class=HTMLResponse)
def competition_report(farm: Farm, caller: Caller, name: str) -> Response:
    """The report of a competition's final, for everybody once that is done."""
    return report(_published(farm, name))


@router.post("/job/link")
def link(farm: Farm, job: OwnJob, token: Token, what: What = "report") -> dict[str, str]:
    """An address at which the report or the results can be fetched without a token, for two minutes."""
    job.require_results(REPORT if what == "report" else MANIFEST)
    return _link(
        token, lambda person: (report if what == "report" else results)(own_job(farm, person, job.id))
    )


@router.post("/competitions/link")
def competition_link(
    farm: Farm, caller: Caller, token: Token, name: str, what: What = "report"
) -> dict[str, str]:
    """The same for a competition."""
    if what == "report":
        _published(farm, name).require_results(REPORT)
        return _link(token, lambda person: competition_report(farm, person, name))
    require_operator(caller)
    return _link(token, lambda person: competition_results(farm, person, name))


@router.get("/links/{key}", include_in_schema=False)
def follow(key: str, request: Request) -> Response:
    """The link's token is checked again, since it may have been revoked meanwhile."""
    try:
        given = _links.get(key)
        if not given or given.expires_at < time.monotonic():
            raise HTTPException(HTTPStatus.NOT_FOUND, "This link has expired. Open it again from the portal.")
        return given.answer(person_with(request, given.token))
    except (HTTPException, FarmError) as error:
        page = _NO_LINK.format(html.escape(getattr(error, "detail", str(error))))
        return HTMLResponse(page, getattr(error, "status_code", HTTPStatus.NOT_FOUND), PAGE_HEADERS)


def _published(farm: Farm, name: str) -> StoredJob:
    final = final_in(farm.store.of_competition(farm.competitions.find(name).name))
    if not final or final["status"] != "done":
        raise InputError(f"The final of {name} is not done, so it has no report.")
    return StoredJob(farm.store.database, final["id"])


def _link(token: str, answer: Callable[[Person], Response]) -> dict[str, str]:
    now, key = time.monotonic(), secrets.token_urlsafe(24)
    for old in [old for old, given in _links.copy().items() if given.expires_at < now]:
        _links.pop(old, None)
    _links[key] = _Link(token, answer, now + _LINK_LASTS_S)
    return {"url": f"links/{key}"}


def _zipped(name: str, files: Iterable[tuple[str, bytes]], scratch: str) -> Response:
    with ExitStack() as on_failure:
        file = on_failure.enter_context(tempfile.TemporaryFile(dir=scratch))
        with zipfile.ZipFile(file, "w") as archive:
            for path, content in files:
                archive.writestr(path, content)
        on_failure.pop_all()
    headers = {
        "Content-Length": str(file.tell()),
        "Content-Disposition": f'attachment; filename="{name}.zip"',
    }

    def chunks() -> Iterator[bytes]:
        with file:
            file.seek(0)
            yield from iter(lambda: file.read(2**20), b"")

    return StreamingResponse(chunks(), media_type="application/zip", headers=headers)
