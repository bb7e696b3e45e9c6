"""Gives the tools that have `pip:` an interpreter with their packages, on a local farm.

Ray would copy the farm's whole environment for each, at every start. These lie on top of it, and stay in the
user's cache. On a cluster Ray does install them, since it knows which nodes have them.
"""

import os
import shlex
from pathlib import Path
from typing import Any

import ray
from ray.exceptions import RayError

from farm.core.errors import FarmError
from farm.core.interpreters.packages import python_with
from farm.engine.recovery.attempts import Attempt, Ended, Lost
from farm_actors.cluster import nodes


class Installs:
    """Installs each set of packages once, while the attempts that need it wait."""

    def __init__(self) -> None:
        self.pythons: dict[tuple[str, ...], Path] = {}
        self._under_way: dict[tuple[str, ...], tuple[ray.ObjectRef, list[Attempt]]] = {}

    @property
    def calls(self) -> list[ray.ObjectRef]:
        """The installs that are under way."""
        return [call for call, _ in self._under_way.values()]

    def hold(self, attempt: Attempt, packages: tuple[str, ...]) -> None:
        """Keep an attempt until its packages are there."""
        if packages not in self._under_way:
            self._under_way[packages] = nodes.call_on(nodes.own_id(), _install, list(packages)), []
        self._under_way[packages][1].append(attempt)

    def release(self, finished: list[ray.ObjectRef]) -> tuple[list[Attempt], list[Ended]]:
        """Of the attempts that waited for finished calls, those that can start, and those that can't."""
        ready: list[Attempt] = []
        failed: list[Ended] = []
        for packages in [packages for packages, (call, _) in self._under_way.items() if call in finished]:
            call, attempts = self._under_way.pop(packages)
            try:
                outcome = ray.get(call)
            except RayError as error:
                outcome = str(error)
            if isinstance(outcome, Path):
                self.pythons[packages] = outcome
                ready += attempts
            else:
                failed += [Ended(attempt.id, Lost(outcome, not_installed=True)) for attempt in attempts]
        return ready, failed

    def cancel(self) -> list[Attempt]:
        """Stop all installs, and return the attempts that waited."""
        under_way, self._under_way = self._under_way.values(), {}
        for call, _ in under_way:
            ray.cancel(call, force=True)
        return [attempt for _, attempts in under_way for attempt in attempts]


def running_in(python: Path, runtime_env: dict[str, Any]) -> dict[str, Any]:
    """A runtime environment whose workers are this interpreter, and find its programs first."""
    path = os.pathsep.join([str(python.parent), "${PATH}"])
    return {
        "py_executable": shlex.quote(str(python)) if os.name == "posix" else str(python),
        "env_vars": runtime_env["env_vars"] | {"PATH": path},
    }


def _install(packages: list[str]) -> Path | str:
    try:
        return python_with(packages)
    except FarmError as error:
        return str(error)
