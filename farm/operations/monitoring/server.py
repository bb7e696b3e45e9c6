"""The metrics port: `/metrics`, `/status.json` and the live page. Nothing here changes the farm."""

import gzip
import json
import os
import socket
import socketserver
import sys
import threading
import time
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from importlib.resources import files
from typing import Any

from prometheus_client import CollectorRegistry
from prometheus_client.exposition import choose_encoder, gzip_accepted

from farm.operations.monitoring.monitor import Monitor
from farm.operations.monitoring.runbook import runbook_html

DEFAULT_PORT = 9464

_PAGE = files("farm.operations.monitoring") / "page"
_POLICY = "default-src 'self'; style-src 'self' 'unsafe-inline'; base-uri 'none'; form-action 'none'"
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


class MonitorServer:
    """Serves in a daemon thread from construction. Port 0 picks one; a taken port raises OSError."""

    def __init__(self, monitor: Monitor, host: str, port: int) -> None:
        self._server = _Server(monitor, host, port)
        self.port: int = self._server.socket.getsockname()[1]
        threading.Thread(target=self._server.serve_forever, args=(0.1,), name="monitor", daemon=True).start()

    @property
    def last_scrape_at(self) -> float | None:
        """The monotonic time at which the latest answered `GET /metrics` began."""
        return self._server.last_scrape_at

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()


# Not `http.server.HTTPServer`, which asks DNS for the machine's name when it binds.
class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64
    # On Windows this option would let two farms share a port.
    allow_reuse_address = os.name != "nt"

    def __init__(self, monitor: Monitor, host: str, port: int) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.monitor = monitor
        self.registry = CollectorRegistry()
        self.registry.register(monitor)
        self.last_scrape_at: float | None = None
        self.page = {f"/{file.name}": file for file in _PAGE.iterdir()} | {"/": _PAGE / "index.html"}
        super().__init__((host, port), _Handler)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError | TimeoutError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 10

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        if path == "/metrics":
            began = time.monotonic()
            encode, content_type = choose_encoder(self.headers.get("Accept", ""))
            self._send(encode(self.server.registry), content_type)
            if self.command == "GET":
                self.server.last_scrape_at = began
        elif path == "/status.json":
            status = self.server.monitor.status(drawings=True)
            self._send(json.dumps(status, separators=(",", ":")).encode(), "application/json")
        elif path == "/runbook.html":
            self._send(runbook_html().encode(), "text/html; charset=utf-8")
        elif file := self.server.page.get(path):
            self._send(file.read_bytes(), f"{_TYPES[file.name.rpartition('.')[2]]}; charset=utf-8")
        else:
            self.send_error(HTTPStatus.NOT_FOUND, explain="This port serves /, /status.json and /metrics")

    do_HEAD = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        """Requests arrive every second, and would drown the farm's log."""

    def _send(self, body: bytes, content_type: str) -> None:
        self.send_response(HTTPStatus.OK)
        if gzip_accepted(self.headers.get("Accept-Encoding", "")):
            body = gzip.compress(body, compresslevel=1)
            self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("Content-Security-Policy", _POLICY)
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)
