"""Calls to a running farm's control port."""

import json
import os
import ssl
import tempfile
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx

from farm.core.errors import FarmError, InputError
from farm.operations.service import directory
from farm.operations.service.token import PERSONAL_PREFIX, find_token

DEFAULT_PORT = 8470

_TIMEOUT_S = 300.0
_POLL_S = 0.5
_UNDER_WAY = ("queued", "running")


class Client:
    """The farm's own errors are raised again here."""

    def __init__(self, url: str, token: str | None) -> None:
        self.url = url
        self._token = token

    @classmethod
    def find(cls, address: str | None, token_file: Path | None = None, standing: bool = False) -> "Client":
        """`address` is a URL, a host, a running campaign's folder, or None for this machine's one farm."""
        if address and not Path(address).is_dir():
            return cls(_url_of(address), find_token(token_file))
        location = str(Path(address).resolve()) if address else None
        farms = [
            farm for farm in directory.running() if farm.location == location or not (address or standing)
        ]
        if len(farms) > 1:
            choices = ", ".join(farm.location or farm.url for farm in farms)
            raise InputError(f"Several farms are running here; choose one with --address: {choices}")
        if not farms:
            kind = "standing farm" if standing else "farm"
            raise InputError(
                f"{address}: no campaign is running in this folder."
                if address
                else f"No {kind} of yours is running on this machine. Give --address, or set FARM_ADDRESS."
            )
        # Whoever gives a personal token means to act as that person, also on the farm's own account.
        is_personal = (
            os.environ.get("RAY_AUTH_TOKEN", "").startswith(PERSONAL_PREFIX) and not farms[0].location
        )
        return cls(farms[0].url, find_token(token_file) if token_file or is_personal else farms[0].token)

    def get(self, path: str, **query: Any) -> Any:
        """Read JSON."""
        return self._json("GET", path, query)

    def post(self, path: str, body: bytes = b"", **query: Any) -> Any:
        """Send a body, and read JSON."""
        return self._json("POST", path, query, body)

    def wait_for(self, job: str) -> dict[str, Any]:
        """A job's state, once it has ended."""
        while (state := self.get("/job", job=job))["status"] in _UNDER_WAY:
            time.sleep(_POLL_S)
        return state

    def wait_for_final(self, competition: str) -> None:
        """Return once a competition's final has ended, or if it has none.

        That of an open one is yet to come.
        """
        while any(
            one["name"] == competition
            and one["final"]
            and one["final"]["status"] in ("hidden", "waiting", *_UNDER_WAY)
            for one in self.get("/competitions")["competitions"]
        ):
            time.sleep(_POLL_S)

    def log(self, job: str, follow: bool = False) -> Iterator[str]:
        """A job's log, piece by piece; with `follow`, until the job ends."""
        offset = 0
        while True:
            answer = self.get("/job/log", job=job, offset=offset)
            offset = answer["offset"]
            if answer["text"]:
                yield answer["text"]
            elif follow and answer["status"] in _UNDER_WAY:
                time.sleep(_POLL_S)
            else:
                return

    def download(self, out: Path, path: str, **query: Any) -> None:
        """Unpack a zipped answer into a folder."""
        with self._open("GET", path, query) as answer, tempfile.TemporaryFile() as file:
            try:
                file.writelines(answer.iter_bytes())
                with zipfile.ZipFile(file) as archive:
                    archive.extractall(out)
            except (httpx.HTTPError, zipfile.BadZipFile) as error:
                raise FarmError(f"The download from {self.url} broke off: {error}") from None

    def _json(self, method: str, path: str, query: dict[str, Any], body: bytes = b"") -> Any:
        with self._open(method, path, query, body) as answer:
            try:
                return json.loads(answer.read())
            except ValueError:
                raise InputError(f"{self.url}: this is not a farm's address.") from None

    @contextmanager
    def _open(
        self, method: str, path: str, query: dict[str, Any], body: bytes = b""
    ) -> Iterator[httpx.Response]:
        try:
            with httpx.stream(
                method,
                self.url + path,
                params={
                    key: value for key, value in query.items() if value is not None and value is not False
                },
                content=body,
                headers={"Authorization": f"Bearer {self._token}"} if self._token else {},
                timeout=_TIMEOUT_S,
                verify=ssl.create_default_context(),
                trust_env=False,  # A proxy would see the token.
            ) as answer:
                if not answer.is_success:
                    raise self._refusal(answer)
                yield answer
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise FarmError(f"No farm answers at {self.url}: {error}") from None

    def _refusal(self, answer: httpx.Response) -> FarmError:
        try:
            message = json.loads(answer.read())["error"]
        except (ValueError, LookupError, TypeError):
            return InputError(f"{self.url}: this is not a farm's control port; `farm serve` prints that.")
        if answer.status_code == 401:
            message += " Put it in ~/.ray/auth_token or RAY_AUTH_TOKEN, or give --token-file."
        return (FarmError if answer.status_code >= 500 else InputError)(message)


def _url_of(address: str) -> str:
    try:
        url = urlsplit(address if "://" in address else f"http://{address}")
        if url.scheme in ("http", "https") and url.hostname and ("://" in address or "/" not in address):
            port = f":{DEFAULT_PORT}" if url.port is None and url.scheme == "http" else ""
            return f"{url.scheme}://{url.netloc}{port}{url.path.rstrip('/')}"
    except ValueError:
        pass
    raise InputError(f"{address}: neither a folder nor a farm's address, such as http://head:{DEFAULT_PORT}.")
