"""Gives the tools that have `pip:` an interpreter with their packages, on the node where an attempt will run.

Ray would copy the farm's whole environment for each. These lie on top of it, and stay in the user's cache.
"""

import os
import shlex
from pathlib import Path
from typing import Any

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from farm.core.errors import FarmError
from farm.core.interpreters.packages import python_with
from farm.engine.recovery.attempts import Attempt, Ended, Lost
from farm_actors.cluster import nodes
from farm_actors.cluster.environment import restore_user_home
from farm_actors.jobs import tasks

Options = dict[str, Any]


class Installs:
    """Holds attempts while their packages are installed, or found to be there."""

    def __init__(self) -> None:
        self._under_way: dict[ray.ObjectRef, tuple[Attempt, Options]] = {}

    @property
    def calls(self) -> list[ray.ObjectRef]:
        """The installs that are under way."""
        return list(self._under_way)

    def hold(self, attempt: Attempt, packages: tuple[str, ...], options: Options) -> None:
        """Keep an attempt until its packages are on a node that suits its task's `options`."""
        call = _install.options(**options | {"runtime_env": None}).remote(list(packages))
        self._under_way[call] = attempt, options

    def release(
        self, finished: list[ray.ObjectRef], node_was_silent: bool
    ) -> tuple[list[tuple[Attempt, Options]], list[Ended]]:
        """Of the attempts whose calls finished, those that can start and how, and those that can't."""
        ready: list[tuple[Attempt, Options]] = []
        failed: list[Ended] = []
        for call in self._under_way.keys() & finished:
            attempt, options = self._under_way.pop(call)
            try:
                outcome = ray.get(call)
            except RayError as error:
                outcome = tasks.ending_of(error, node_was_silent)
            if type(outcome) is tuple:
                ready.append((attempt, _running_in(options, *outcome)))
            else:
                failed.append(Ended(attempt.id, outcome))
        return ready, failed

    def cancel(self) -> list[Attempt]:
        """Stop all installs, and return the attempts that waited."""
        under_way, self._under_way = self._under_way, {}
        tasks.cancel(under_way)
        return [attempt for attempt, _ in under_way.values()]


def _running_in(options: Options, python: str, node_id: str) -> Options:
    """The options for a task whose worker is this interpreter, and finds its programs first."""
    path = os.pathsep.join([str(Path(python).parent), "${PATH}"])
    runtime_env = {
        "py_executable": shlex.quote(python) if os.name == "posix" else python,
        "env_vars": options["runtime_env"]["env_vars"] | {"PATH": path},
    }
    # Unlike a label, this fails the task if the node is gone.
    strategy = NodeAffinitySchedulingStrategy(node_id, soft=False)
    return options | {"runtime_env": runtime_env, "scheduling_strategy": strategy, "label_selector": None}


@ray.remote(max_retries=0)
def _install(packages: list[str]) -> tuple[str, str] | Lost:
    restore_user_home()
    try:
        return str(python_with(packages)), nodes.own_id()
    except FarmError as error:
        return Lost(str(error), not_installed=True)
