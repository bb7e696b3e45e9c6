"""The process of a tool with its own Python. It talks to its task in lines of JSON."""

import json
import logging
import os
import queue
import sys
import threading
import traceback
from functools import reduce
from pathlib import Path
from typing import Any, Dict

from farm.core.user_code.imports import Layout

from . import api
from .host import Host
from .old_pipeline.clock import BUDGET_EXIT
from .old_pipeline.runner import run_old_style
from .seeding import seed_globals, seeded

# Starts each request, since a wrapper script around the tool's Python may print too.
MARK = b"\x1esdc-farm "


class Channel:
    """Takes over standard input and output, so that whatever the tool prints goes to its log."""

    def __init__(self) -> None:
        self._in, self._out = os.dup(0), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._answers: queue.Queue = queue.Queue()
        self._lock = threading.Lock()
        self._pid = os.getpid()
        threading.Thread(target=self._listen, daemon=True).start()

    def ask(self, request: str, **arguments: Any) -> Any:
        if os.getpid() != self._pid:
            raise api.FarmError("Only the tool's own process can use the run, not one that it started.")
        line = json.dumps([request, arguments], default=_plain).encode()
        with self._lock:
            self._out.write(MARK + line + b"\n")
            self._out.flush()
            answer = json.loads(self._answers.get().decode())
        if "error" in answer:
            raise api.InputError(answer["error"])
        return answer["value"]

    def _listen(self) -> None:
        pending = b""
        for chunk in iter(lambda: os.read(self._in, 2**20), b""):
            *lines, pending = (pending + chunk).split(b"\n")
            for line in lines:
                self._answers.put(line)
        os._exit(1)  # The task is gone.


def main() -> None:
    """Run the tool that the task names, and report how it ended."""
    channel = Channel()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    ending: Dict[str, Any] = {}
    try:
        _run(channel.ask("job"), Host(channel.ask))
    except api.BudgetExhausted:
        ending = {"code": BUDGET_EXIT}
    except SystemExit as stop:
        ending = {"code": stop.code if isinstance(stop.code, int) or stop.code is None else str(stop.code)}
    except BaseException:
        ending = {"error": traceback.format_exc()}
    channel.ask("end", **ending)


def _run(job: Dict[str, Any], host: Host) -> None:
    layout = Layout(Path(job["file"]), Path(job["root"]) if job["root"] else None)
    layout.install()
    sys.argv = [job["file"]]

    def load() -> Any:
        return reduce(getattr, job["name"].split("."), layout.load())

    with seeded(host.seed):
        if job["is_old_style"]:
            run_old_style(load, job["params"], host, layout)
            return
        sys.modules["farm"] = api.farm_module(host)
        generator = load()
        seed_globals(host.seed)
        host.begin()
        generator(api.Run(host), **job["params"])


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else list(value)
