"""A setup's agent as a simulator uses it, whether it runs in this process or in a Python of its own."""

import atexit
import math
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from farm.core.errors import FarmError, InputError
from farm.core.interpreters.packages import python_with, sandboxed_python
from farm.core.interpreters.remote import RemoteObject
from farm.core.sandbox.tree import Sandbox
from farm.core.user_code.reference import split_reference
from farm.driving.agents.files import shipped_with
from farm.driving.agents.interface import MAX_SIGNAL_NAME, MAX_SIGNALS, Camera, Controls
from farm.driving.agents.loaded import LoadedAgent, seed_of
from farm.driving.agents.naming import check_name
from farm.driving.scenario.setup import SANDBOX, Setup

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from farm.driving.scenario.roads.road import Road

# For each answer from another Python. The first may have to load a framework and its weights.
_ANSWER_TIMEOUT_S = 300.0
_MAX_PROCESSES = 4

# Kept from test to test, the most recently used last.
_processes: dict[tuple[str, str, bool], RemoteObject] = {}


class Agent:
    """The agent of `setup`, fresh for one test."""

    def __init__(self, road: "Road | None", setup: Setup, seed: int | None = None) -> None:
        if setup.agent is None:
            raise ValueError("The setup has no agent.")
        self.name, options = setup.agent, setup.agent_options
        seed = seed if seed is not None else seed_of(road) if road else 0
        self.signals: dict[str, float] = {}
        self._names: set[str] = set()
        self._act: Callable[..., tuple[Controls, dict[str, float], str]]
        self.camera: Camera | None
        if options.python == SANDBOX:
            call = partial(_call_in_sandbox(self.name, setup), seconds=_ANSWER_TIMEOUT_S)
            begin = partial(_checked, self.name, _camera, partial(call, "begin"))
            self.camera = begin(options.params, road and road.plain(), setup.plain(), seed)
            self._act = partial(_checked, self.name, _answer, partial(call, "act"))
        elif python := options.python or (options.pip and str(python_with(options.requirements()))):
            call = partial(_process(self.name, python).call, seconds=_ANSWER_TIMEOUT_S)
            if not call("has_numpy"):
                raise InputError(f"python: {python} needs NumPy to run the agent {self.name}.")
            self.camera = call("begin", options.params, road and road.plain(), setup.plain(), seed)
            self._act = partial(call, "act")
        else:
            loaded = LoadedAgent(self.name)
            self.camera, self._act = loaded.begin(options.params, road, setup, seed), loaded.act

    def act(
        self,
        t: float,
        x: float,
        y: float,
        heading_rad: float,
        speed_mps: float,
        frame: "NDArray[np.uint8] | None" = None,
        *around: Any,
    ) -> Controls:
        """Show the agent one observation, and return its controls, clipped to their ranges.

        `around` are the last fields of `CarState`, from `others` on. `signals` then has what it logged.
        """
        controls, self.signals, printed = self._act(t, x, y, heading_rad, speed_mps, frame, *around)
        if printed:
            sys.stderr.write(printed)
        if not self._names.issuperset(self.signals):
            self._names.update(self.signals)
            if len(self._names) > MAX_SIGNALS or max(map(len, self._names)) > MAX_SIGNAL_NAME:
                raise InputError(
                    f"The agent {self.name} may log {MAX_SIGNALS} signals, with names of up to "
                    f"{MAX_SIGNAL_NAME} letters."
                )
        return controls


def camera_of(setup: Setup) -> Camera | None:
    """The camera that a setup's agent asks for, if any. This loads the agent."""
    return Agent(None, setup).camera


def check_agent(setup: Setup, runs_here: bool = True) -> None:
    """Raise `InputError` for an agent that can't work, as far as that shows without running a user's code."""
    options = setup.agent_options
    if not setup.agent:
        return
    check_name(setup.agent)
    has_own_python = options.requirements() or options.python
    if runs_here and not has_own_python and not split_reference(setup.agent):
        Agent(None, setup)


def _call_in_sandbox(name: str, setup: Setup) -> Callable[..., Any]:
    try:
        python, environment = sandboxed_python(setup.agent_options.requirements())
        sandbox = Sandbox([*environment, *map(Path, shipped_with(setup))], job=name)
        return _process(name, str(python), sandbox).call
    except (FarmError, TypeError, ValueError, RecursionError) as error:
        raise InputError(f"The agent {name} can't start in its sandbox. {error}") from None


def _process(name: str, python: str, sandbox: Sandbox | None = None) -> RemoteObject:
    key = name, python, sandbox is not None
    remote = _processes.pop(key, None)
    if remote and not remote.process.is_running():
        remote.close()
        remote = None
    if len(_processes) >= _MAX_PROCESSES:
        _processes.pop(next(iter(_processes))).close()
    factory, label = f"{LoadedAgent.__module__}:{LoadedAgent.__name__}", f"The Python of the agent {name}"
    remote = remote or RemoteObject(
        python, factory, name, True, label=label, seconds=_ANSWER_TIMEOUT_S, sandbox=sandbox
    )
    return _processes.setdefault(key, remote)


@atexit.register
def close_processes(agent: str | None = None) -> None:
    """End the Pythons of one agent, or of all."""
    for key in [key for key in _processes if agent in (None, key[0])]:
        _processes.pop(key).close()


def _checked(name: str, read: Callable[[Any], Any], call: Callable[..., Any], *arguments: Any) -> Any:
    """An answer from a sandbox, where the agent's own checks prove nothing. Any fault is the agent's."""
    try:
        return read(call(*arguments))
    except FarmError as error:
        raise InputError(str(error)) from None
    except (TypeError, ValueError, AttributeError, OverflowError):
        raise InputError(f"The agent {name} sent the farm something that is no answer.") from None


def _camera(values: Any) -> Camera | None:
    if values is None:
        return None
    if not all(map(math.isfinite, values.values())):
        raise ValueError(values)
    return Camera(**values)


def _answer(values: Any) -> tuple[Controls, dict[str, float], str]:
    controls, signals, printed = values
    steering, throttle, brake = map(float, controls)
    if not (-1 <= steering <= 1 and 0 <= throttle <= 1 and 0 <= brake <= 1):
        raise ValueError(values)
    return (
        Controls(steering, throttle, brake),
        {str(name): float(signals[name]) for name in dict(signals)},
        str(printed),
    )
