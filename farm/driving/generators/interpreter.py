"""Runs a tool in another Python, as a subprocess of its task, and answers what it asks of the farm."""

import json
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from farm.core.errors import FarmError, InputError
from farm.core.interpreters.finding import variables_for
from farm.core.processes.tree import ProcessTree
from farm.driving.generators.guest.client import MARK
from farm.driving.generators.services import Services

_CLIENT = Path(__file__).parent / "guest" / "__main__.py"
_EXIT_GRACE_S = 3.0
_POLL_S = 0.2


def run_in_python(python: Path, job: dict[str, Any], services: Services) -> None:
    """Serve the client until the tool ends, then end as the tool did. Leaves no process behind."""
    process = _start(python)
    requests: queue.Queue[bytes] = queue.Queue()
    readers = [_read(process.stdout, requests.put), _read(process.stderr, requests.put)]
    try:
        ending = _serve(process, requests, job, services)
        _send(process, {"value": None})
        process.wait(_EXIT_GRACE_S)
    finally:
        process.close()
        for reader in readers:
            reader.join(1.0)
    if "error" in ending:
        raise FarmError(f"The tool raised in {python}:\n{ending['error'].rstrip()}")
    if "code" in ending:
        raise SystemExit(ending["code"])


def _start(python: Path) -> ProcessTree:
    pipe, environment = subprocess.PIPE, variables_for(python)
    try:
        return ProcessTree([python, "-u", _CLIENT], stdin=pipe, stdout=pipe, stderr=pipe, env=environment)
    except OSError as error:
        raise InputError(f"python: {python} can't be started: {error.strerror}.") from None


def _read(stream: IO[bytes] | None, on_request: Callable[[bytes], None]) -> threading.Thread:
    """Pass on the tool's output, and pick out the requests that are marked in it."""

    def read() -> None:
        assert stream is not None
        with stream:
            for line in iter(stream.readline, b""):
                output, mark, request = line.partition(MARK)
                sys.stderr.write(output.decode(errors="replace"))
                if mark:
                    on_request(request)

    thread = threading.Thread(target=read, daemon=True)
    thread.start()
    return thread


def _serve(
    process: ProcessTree, requests: queue.Queue[bytes], job: dict[str, Any], services: Services
) -> dict[str, Any]:
    """Answer requests until the one that says how the tool ended."""
    has_started = False
    while True:
        try:
            request, arguments = json.loads(requests.get(timeout=_POLL_S))
        except queue.Empty:
            # The pipes don't tell: the tool's own children may hold them open.
            if process.is_running():
                continue
            hint = "" if has_started else " It must be Python 3.6 or later."
            raise FarmError(
                f"The tool's Python ended with status {process.returncode}; its output is in the log.{hint}"
            ) from None
        has_started = True
        if request == "end":
            return arguments
        try:
            answer = {"value": job if request == "job" else services(request, **arguments)}
        except (InputError, TypeError) as error:
            answer = {"error": str(error)}
        _send(process, answer)


def _send(process: ProcessTree, answer: dict[str, Any]) -> None:
    assert process.stdin is not None
    with suppress(OSError):  # `_serve` reports its death.
        process.stdin.write(json.dumps(answer).encode() + b"\n")
        process.stdin.flush()
