"""Serves a farm's control port, and lists it where this user's commands find it."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache

from starlette.types import ASGIApp, Receive, Scope, Send

from farm.core.errors import InputError
from farm.operations.service import directory
from farm.operations.web import Tls, WebServer

_log = logging.getLogger("farm")


class ControlServer:
    """Binds on construction, so that a taken port shows before Ray starts. `token` is the farm's own."""

    def __init__(self, host: str, port: int, token: str, tls: Tls | None = None) -> None:
        try:
            self._server = WebServer(host, port, tls)
        except (OSError, OverflowError) as error:
            raise InputError(f"The farm can't listen on {host}:{port}: {error}") from None
        self.url, self.token = self._server.url, token

    @contextmanager
    def serving(self, make_app: Callable[[], ASGIApp], location: str | None = None) -> Iterator[None]:
        """Answer requests. The app is made for the first, since most farms of one job never get any."""
        app = cache(make_app)

        async def answer(scope: Scope, receive: Receive, send: Send) -> None:
            await app()(scope, receive, send)

        self._server.start(answer)
        entry = None
        try:
            entry = directory.enter(self.url, self.token, location)
        except OSError as error:
            _log.warning("`farm status` and `farm drain` won't find this farm by themselves: %s", error)
        try:
            yield
        finally:
            with suppress(OSError):
                if entry:
                    entry.unlink()
            self._server.close(wait=location is None)  # The port of a single job is never used again.
