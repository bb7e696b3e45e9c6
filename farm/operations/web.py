"""Serves a web app from a thread of this process. The live page and the control port both use it."""

import socket
import ssl
import threading
from pathlib import Path
from typing import NamedTuple

import uvicorn
from starlette.types import ASGIApp

from farm.core.errors import InputError

_STOP_PATIENCE_S = 2
# A page may use its own files and inline styles, and nothing from anywhere else.
PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; base-uri 'none'; "
    "form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


class Tls(NamedTuple):
    """PEM files for HTTPS. Without `key`, the certificate's file holds it."""

    certificate: Path
    key: Path | None = None


class WebServer:
    """Binds on construction, and answers from `start` on. Port 0 picks one; a taken port raises OSError."""

    def __init__(self, host: str, port: int, tls: Tls | None = None) -> None:
        if tls:
            try:
                ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(*tls)
            except OSError as error:
                raise InputError(f"{tls.certificate}: no certificate with its key: {error}") from None
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self._socket = socket.create_server((host, port), family=family, backlog=128)
        self._tls = tls
        self._running: tuple[uvicorn.Server, threading.Thread] | None = None
        self.port: int = self._socket.getsockname()[1]
        name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        self.url = f"http{'s' if tls else ''}://{f'[{name}]' if ':' in name else name}:{self.port}"

    def start(self, app: ASGIApp, headers: dict[str, str] | None = None) -> None:
        """Serve in a daemon thread, adding `headers` to every answer."""
        server = uvicorn.Server(self._config(app, headers))
        thread = threading.Thread(target=server.run, args=([self._socket],), name="farm-web", daemon=True)
        self._running = server, thread
        thread.start()

    def close(self, wait: bool = True) -> None:
        """Stop serving, and free the port. That takes up to a fifth of a second."""
        if self._running:
            server, thread = self._running
            server.should_exit = True
            if not wait:
                return
            thread.join(2 * _STOP_PATIENCE_S)
        self._socket.close()

    def _config(self, app: ASGIApp, headers: dict[str, str] | None = None) -> uvicorn.Config:
        return uvicorn.Config(
            app,
            interface="asgi3",
            # Named, so that whatever else is installed is neither imported nor used.
            loop="asyncio",
            http="h11",
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            headers=list((headers or {}).items()),
            timeout_graceful_shutdown=_STOP_PATIENCE_S,
            ssl_certfile=self._tls and self._tls.certificate,
            ssl_keyfile=self._tls and self._tls.key,
        )
