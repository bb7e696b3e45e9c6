"""Who is calling, whether they may, and how much they may send."""

import hmac
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from limits import parse
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from farm.core.wording import size
from farm.operations.service.people import FARM_OWNER, Person


class RateLimit:
    """Allows each caller so many requests in any stretch of time, as in `600 per 20 seconds`."""

    def __init__(self, rate: str) -> None:
        self._rate, self._limiter = parse(rate), MovingWindowRateLimiter(MemoryStorage())

    def spend(self, caller: str) -> None:
        """Count a request, or refuse it with the time to wait."""
        if not self._limiter.hit(self._rate, caller):
            wait_s = int(self._limiter.get_window_stats(self._rate, caller).reset_time - time.time()) + 1
            message = f"Too many requests; try again in {wait_s} s."
            raise HTTPException(HTTPStatus.TOO_MANY_REQUESTS, message, {"Retry-After": str(wait_s)})


@dataclass
class Access:
    """An app's `state.access`. `holder_of` looks a personal token up."""

    farm_token: str
    holder_of: Callable[[str], Person | None] = lambda token: None
    max_upload_bytes: int = 0
    requests: RateLimit = field(default_factory=lambda: RateLimit("600 per 20 seconds"))
    uploads: RateLimit = field(default_factory=lambda: RateLimit("60 per 5 minutes"))
    refusals: RateLimit = field(default_factory=lambda: RateLimit("60 per minute"))

    def person_with(self, token: str, address: str) -> Person:
        """Raises the HTTP error that a wrong token, or too many requests, deserve."""
        if hmac.compare_digest(token.encode(errors="replace"), self.farm_token.encode()):
            return FARM_OWNER
        if not (person := self.holder_of(token)):
            self.refusals.spend(address)
            message = "The farm's token is missing or wrong, or was revoked."
            raise HTTPException(HTTPStatus.UNAUTHORIZED, message, {"WWW-Authenticate": "Bearer"})
        self.requests.spend(person.name)
        return person


async def _token(
    given: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
) -> str:
    return given.credentials if given else ""


Token = Annotated[str, Depends(_token)]


def person_with(request: Request, token: Token) -> Person:
    """Whose token a request has."""
    return request.app.state.access.person_with(token, request.client.host if request.client else "")


Caller = Annotated[Person, Depends(person_with)]


def require_operator(caller: Caller) -> None:
    """Refuse an author."""
    if not caller.is_operator:
        raise HTTPException(HTTPStatus.FORBIDDEN, "This is for the farm's operators.")


async def _upload(request: Request, caller: Caller) -> bytes:
    """The body. It is read only once the caller is known, and only as far as the limit."""
    access: Access = request.app.state.access
    if not caller.is_operator:
        access.uploads.spend(caller.name)
    limit = access.max_upload_bytes
    too_large = HTTPException(
        HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"A request may have {size(limit)} at most."
    )
    if int(request.headers.get("Content-Length", 0)) > limit:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise too_large
    return bytes(body)


Upload = Annotated[bytes, Depends(_upload)]
OPERATORS_ONLY = [Depends(require_operator)]
TAKES_A_FILE = {
    "requestBody": {
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
    }
}
"""A route's `openapi_extra`, where it has an `Upload`."""
