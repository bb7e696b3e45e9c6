"""`farm node`: keeps one machine in a cluster, and brings it back when its link returns."""

import logging
import os
import re
import signal
import subprocess
import threading
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import psutil

from farm.core.errors import FarmError
from farm_actors.cluster import network
from farm_actors.cluster.signals import StopRequest, is_under_slurm, stop_on_signal
from farm_actors.cluster.start import start_node

_log = logging.getLogger("farm")
_RETRY_EVERY_S = 2.0
_LAST_FLUSH_S = 25.0
_STARTED = "Ray runtime started"


@dataclass
class NodeKeeper:
    """`settings` are options of `ray start`. Without a head to `join`, this is the head, on `port`."""

    ip: str
    port: int
    join: str | None
    ports: range | None
    settings: dict[str, Any]
    token: str
    tls: dict[str, str]

    def run(self) -> None:
        """Return when told to stop. Raises if a head ends, or if a node's first try to join fails."""
        has_joined = False
        with stop_on_signal() as stop:
            while self._head_answers(stop):
                came_up, last_words = self._run_once(stop)
                has_joined |= came_up
                if stop.is_set():
                    return
                if not self.join or not has_joined:
                    advice = " Token, TLS and versions must match the head's." * bool(self.join)
                    raise FarmError(f"Ray {'ended' if came_up else 'did not start'}.{advice}\n{last_words}")
                _log.warning("The node has lost the head at %s, and joins again once it can.", self.join)
                stop.wait(_RETRY_EVERY_S)

    def _head_answers(self, stop: StopRequest) -> bool:
        """Wait until it does. False if told to stop."""
        if self.join and (refusal := network.refusal_of(self.join, _RETRY_EVERY_S)):
            _log.warning("Waiting for the head at %s: %s", self.join, refusal)
            while not stop.wait(_RETRY_EVERY_S) and network.refusal_of(self.join, _RETRY_EVERY_S):
                pass
        return not stop.is_set()

    def _run_once(self, stop: StopRequest) -> tuple[bool, str]:
        """Run Ray until it ends. Returns whether it came up, and the last that it said."""
        role = {"address": self.join} if self.join else {"port": self.port, "include-dashboard": "false"}
        ports = network.port_settings(self.ip, self.ports, is_head=not self.join)
        settings = {"node-ip-address": self.ip, **self.settings, **role, **ports}
        arguments = [f"--{key}={value}" for key, value in settings.items() if value is not None]
        came_up, lines = threading.Event(), deque[str](maxlen=4)

        def follow(output: Iterable[str]) -> None:
            for line in output:
                if _STARTED in line:
                    came_up.set()
                    self._announce()
                elif re.search(r"error|fail|exit code|exception", line, re.IGNORECASE):
                    lines.append(line.strip()[:400])

        with start_node(["--head"] * (not self.join) + arguments, self.token, self.tls) as process:
            reader = threading.Thread(target=follow, args=(process.stdout,), daemon=True)
            reader.start()
            while process.poll() is None and not stop.wait(0.5):
                # Ray's command stays if its raylet has left in good order.
                if came_up.is_set() and not _has_raylet(process.pid):
                    break
            if stop.signal_number == signal.SIGTERM and is_under_slurm() and not self.join:
                # Slurm has told the campaign at the same moment. Ctrl-C cuts this short.
                with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
                    process.wait(_LAST_FLUSH_S)
        reader.join(1.0)
        return came_up.is_set(), "\n".join(lines)

    def _announce(self) -> None:
        role = f"in the cluster at {self.join}" if self.join else f"the head at {self.ip}:{self.port}"
        encryption = (
            "with TLS" if self.tls or os.environ.get("RAY_USE_TLS") in ("1", "true") else "without TLS"
        )
        _log.info("%s: this node is %s, %s.", _STARTED, role, encryption)


def _has_raylet(pid: int) -> bool:
    with suppress(psutil.Error):
        return any(child.name() == "raylet" for child in psutil.Process(pid).children())
    # Some child has just ended; the next look tells which.
    return True
