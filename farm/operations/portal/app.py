"""Puts the control port's app together: for a farm of one job, or for a standing farm with its portal."""

from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.staticfiles import StaticFiles

from farm.core.errors import FarmError, InputError
from farm.operations.monitoring.server import PAGE_FOLDER
from farm.operations.portal import competition_routes, job_routes, people_routes, result_routes
from farm.operations.portal.access import OPERATORS_ONLY, Access
from farm.operations.portal.controls import FarmControls
from farm.operations.portal.job_routes import Undo
from farm.operations.portal.standing import StandingFarm
from farm.operations.web import PAGE_HEADERS

_PAGES = Path(__file__).with_name("pages")


def standing_app(farm: StandingFarm, token: str) -> FastAPI:
    """The API, its OpenAPI page at `/docs`, and the portal at `/`."""
    app = FastAPIOffline(title="SDC Farm", version=version("sdc-farm"), redoc_url=None)
    app.state.farm = farm
    _equip(app, Access(token, farm.people.holder_of, farm.settings.max_upload_bytes), farm.controls)
    for routes in (job_routes, competition_routes, result_routes, people_routes):
        app.include_router(routes.router)

    @app.get("/", include_in_schema=False)
    def portal() -> FileResponse:
        return FileResponse(_PAGES / "index.html", headers=PAGE_HEADERS | {"X-Frame-Options": "DENY"})

    for path, folder in (("/portal", _PAGES), ("/page", PAGE_FOLDER)):
        app.mount(path, StaticFiles(directory=folder, follow_symlink=True))
    return app


def one_job_app(controls: FarmControls, only_job: str, token: str) -> FastAPI:
    """What `farm status`, `pause` and `drain` need of a `farm run`."""
    app = FastAPI(openapi_url=None)
    _equip(app, Access(token), controls)

    @app.get("/status.json", dependencies=OPERATORS_ONLY)
    def status() -> dict[str, Any]:
        return controls.status()

    @app.post("/pause", dependencies=OPERATORS_ONLY)
    def pause(job: str = only_job, undo: Undo = None) -> dict[str, str]:
        if job != only_job:
            raise InputError(f"This farm has no job '{job}'; its one job is {only_job}.")
        controls.pause(job, undo is None)
        return {"id": job}

    @app.api_route("/{path:path}", methods=["GET", "POST"], dependencies=OPERATORS_ONLY)
    def anything_else() -> None:
        raise HTTPException(HTTPStatus.NOT_FOUND, "Only a standing farm (`farm serve`) does this.")

    return app


def _equip(app: FastAPI, access: Access, controls: FarmControls) -> None:
    """Give an app what every farm has: its tokens, its errors' form, and draining."""
    app.state.access = access
    for kind in (HTTPException, RequestValidationError, FarmError, OSError):
        app.add_exception_handler(kind, _refusal)
    nodes = APIRouter(tags=["Nodes"], dependencies=OPERATORS_ONLY)

    @nodes.post("/drain")
    def drain(node: str = "", undo: Undo = None) -> dict[str, Any]:
        """Take a node out of the pool after its current tests, or take it back."""
        controls.drain(node, undo is not None)
        return {}

    app.include_router(nodes)


def _refusal(request: Request, error: Exception) -> JSONResponse:
    """Every error is `{"error": message}`."""
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        error = InputError(f"{first['loc'][-1]}: {first['msg']}.")
    status = HTTPStatus.BAD_REQUEST if isinstance(error, InputError) else HTTPStatus.SERVICE_UNAVAILABLE
    return JSONResponse({"error": str(error).encode(errors="replace").decode()}, status)
