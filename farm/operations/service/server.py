"""A farm's control port. Every request needs the token."""

import hmac
import io
import json
import logging
import secrets
import shutil
import socket
import socketserver
import threading
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from types import TracebackType
from typing import IO, Any, Protocol
from urllib.parse import parse_qsl, urlsplit

from farm.core.errors import FarmError, InputError
from farm.operations.service import directory

_log = logging.getLogger("farm")

DEFAULT_PORT = 8470
MAX_BODY_BYTES = 512 * 2**20

Route = Callable[[dict[str, str], bytes], dict[str, Any] | IO[bytes]]
"""From a request's query and body to JSON, or to a file that is sent and closed."""

Routes = dict[tuple[str, str], Route]


class Controls(Protocol):
    """What an operator can do to any running farm."""

    def status(self) -> dict[str, Any]: ...

    def drain(self, node: str, undo: bool) -> None: ...

    def pause(self, job: str, paused: bool) -> None: ...


def control_routes(controls: Controls, find_job: Callable[[str | None], str]) -> Routes:
    """`find_job` checks a job's id, or picks the job where none is named."""

    def drain(query: dict[str, str], body: bytes) -> dict[str, Any]:
        controls.drain(query.get("node", ""), "undo" in query)
        return {}

    def pause(query: dict[str, str], body: bytes) -> dict[str, Any]:
        job = find_job(query.get("job"))
        controls.pause(job, "undo" not in query)
        return {"id": job}

    return {
        ("GET", "/status.json"): lambda *_: controls.status(),
        ("POST", "/drain"): drain,
        ("POST", "/pause"): pause,
    }


class ControlServer:
    """Binds on construction. As a context manager it serves, and lists the farm in the directory."""

    def __init__(self, host: str, port: int, token: str, location: str | None = None) -> None:
        try:
            self._server = _Server(host, port, token)
        except (OSError, OverflowError) as error:
            raise InputError(f"The farm can't listen on {host}:{port}: {error}") from None
        self.routes = self._server.routes
        name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        self.url = f"http://{f'[{name}]' if ':' in name else name}:{self._server.socket.getsockname()[1]}"
        self._location = location
        self._entry: Path | None = None

    @classmethod
    def for_one_job(cls, controls: Controls, job: str, location: str) -> "ControlServer":
        """The port of a `farm run`: on loopback, with a token that only the directory has."""

        def find_job(named: str | None) -> str:
            if named not in (None, job):
                raise InputError(f"This farm has no job '{named}'; its one job is {job}.")
            return job

        server = cls("127.0.0.1", 0, secrets.token_hex(32), location)
        server.routes |= control_routes(controls, find_job)
        return server

    def __enter__(self) -> "ControlServer":
        threading.Thread(
            target=self._server.serve_forever, args=(0.1,), name="farm-control", daemon=True
        ).start()
        try:
            self._entry = directory.enter(self.url, self._server.token, self._location)
        except OSError as error:
            _log.warning("`farm status` and `farm drain` won't find this farm by themselves: %s", error)
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if self._entry:
            self._entry.unlink(missing_ok=True)
        self._server.shutdown()
        self._server.server_close()


# Not `http.server.HTTPServer`, which asks DNS for the machine's name when it binds.
class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = not hasattr(socket, "SO_EXCLUSIVEADDRUSE")

    def __init__(self, host: str, port: int, token: str) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.token = token
        self.routes: Routes = {}
        super().__init__((host, port), _Handler)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 120

    def do_GET(self) -> None:
        with suppress(ConnectionError, TimeoutError):
            self._send(*self._answer())

    def do_POST(self) -> None:
        self.do_GET()

    def log_message(self, format: str, *args: Any) -> None:
        """Jobs log what they do; requests needn't."""

    def _answer(self) -> tuple[HTTPStatus, dict[str, Any] | IO[bytes]]:
        given = self.headers.get("Authorization", "").encode(errors="replace")
        if not hmac.compare_digest(given, f"Bearer {self.server.token}".encode()):
            return HTTPStatus.UNAUTHORIZED, {"error": "The farm's token is missing or wrong."}
        url, length = urlsplit(self.path), self.headers.get("Content-Length", "0")
        if not (route := self.server.routes.get((self.command, url.path))):
            return HTTPStatus.NOT_FOUND, {
                "error": "Only a standing farm (`farm serve`) that is up does this."
            }
        if not length.isdecimal() or int(length) > MAX_BODY_BYTES:
            return HTTPStatus.BAD_REQUEST, {
                "error": f"A request may have {MAX_BODY_BYTES // 2**20} MB at most."
            }
        body = self.rfile.read(int(length))
        try:
            return HTTPStatus.OK, route(dict(parse_qsl(url.query)), body)
        except InputError as error:
            return HTTPStatus.BAD_REQUEST, {"error": str(error)}
        except (FarmError, OSError) as error:
            return HTTPStatus.SERVICE_UNAVAILABLE, {"error": str(error)}

    def _send(self, status: HTTPStatus, content: dict[str, Any] | IO[bytes]) -> None:
        is_json = isinstance(content, dict)
        with io.BytesIO(json.dumps(content).encode()) if isinstance(content, dict) else content as file:
            self.send_response(status)
            self.send_header("Content-Type", "application/json" if is_json else "application/octet-stream")
            self.send_header("Content-Length", str(file.seek(0, io.SEEK_END)))
            self.end_headers()
            file.seek(0)
            shutil.copyfileobj(file, self.wfile)
