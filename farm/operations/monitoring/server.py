"""The metrics port: `/metrics`, `/status.json` and the live page. Nothing here changes the farm."""

import json
import time
from pathlib import Path

from prometheus_client import CollectorRegistry
from prometheus_client.exposition import choose_encoder
from starlette.applications import Starlette
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from farm.operations.monitoring.monitor import Monitor
from farm.operations.monitoring.runbook import runbook_html
from farm.operations.web import PAGE_HEADERS, WebServer

PAGE_FOLDER = Path(__file__).with_name("page")


class MonitorServer:
    """Serves in a daemon thread from construction. Port 0 picks one; a taken port raises OSError.

    `last_scrape_at` is the monotonic time at which the latest answered `GET /metrics` began, and
    `last_look_at` that of the latest `/status.json`.
    """

    def __init__(self, monitor: Monitor, host: str, port: int) -> None:
        self._monitor, self._registry = monitor, CollectorRegistry()
        self._registry.register(monitor)
        self.last_scrape_at: float | None = None
        self.last_look_at: float | None = None
        server = WebServer(host, port)
        self.port, self.close = server.port, server.close
        routes = [
            Route("/metrics", self._metrics),
            Route("/status.json", self._status),
            Route("/runbook.html", lambda request: HTMLResponse(runbook_html())),
            Mount("/", StaticFiles(directory=PAGE_FOLDER, html=True, follow_symlink=True)),
        ]
        server.start(GZipMiddleware(Starlette(routes=routes), compresslevel=1), PAGE_HEADERS)

    def _metrics(self, request: Request) -> Response:
        began = time.monotonic()
        encode, content_type = choose_encoder(request.headers.get("Accept", ""))
        body = encode(self._registry)
        if request.method == "GET":
            self.last_scrape_at = began
        return Response(body, headers={"Content-Type": content_type})

    def _status(self, request: Request) -> Response:
        self.last_look_at = time.monotonic()
        status = self._monitor.status(drawings=True)
        return Response(json.dumps(status, separators=(",", ":")), media_type="application/json")
