"""An agent in the process that runs it, which may be another Python: built, asked, and its answers checked.

`FILE.py:OBJECT` names a class (built anew for each test), a function, or an object (copied for each test).
The agent's `act(state)` method, or else the agent itself, is called once per observation. `params` are the
keyword arguments of a class, or else of each call.
"""

from __future__ import annotations

import copy
import math
import sys
import traceback
import zlib
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from farm.core.errors import InputError
from farm.core.user_code.seeding import seed_globals
from farm.core.user_code.separate import SeparateLoader
from farm.driving.agents.interface import Camera, CarState, Controls
from farm.driving.agents.naming import DRIVER_NAMES, LENT, PURE_PURSUIT, check_name, model_of
from farm.driving.agents.printed import Output, take_printed

_load = SeparateLoader()


class LoadedAgent:
    """One agent, test after test. Its faults are InputErrors: a retry would repeat them.

    In a Python of its own it `keeps_output`, which then goes back with each answer.
    """

    def __init__(self, name: str, keeps_output: bool = False) -> None:
        self._name, self._keeps_output = name, keeps_output
        if keeps_output:
            sys.stdout = sys.stderr = Output()
        self.has_numpy = find_spec("numpy") is not None

    def begin(
        self, params: dict[str, Any], road: Any = None, setup: Any = None, seed: int = 0
    ) -> Camera | None:
        """Start afresh for a test, and return the camera that the agent asks for, if any."""
        self._seed = seed
        instance, keywords = self._fresh(copy.deepcopy(params))
        act = getattr(instance, "act", instance)
        if not callable(act):
            raise InputError(f"The agent {self._name} needs a method act(state), or must be callable.")
        self._act, self._road, self._setup = partial(act, **keywords), road, setup
        wanted = getattr(instance, "camera", None)
        if wanted is None or isinstance(wanted, bool):
            return Camera() if wanted else None
        if not isinstance(wanted, Camera):
            raise InputError(
                f"The camera of the agent {self._name} is {wanted!r:.100}; use farm.Camera(...)."
            )
        return wanted

    def act(
        self, t: float, x: float, y: float, heading_rad: float, speed_mps: float, frame: Any, *around: Any
    ) -> tuple[Controls, dict[str, float], str]:
        """Show the agent one observation. Returns its controls, clipped, and what it logged and printed."""
        state = CarState(t, x, y, heading_rad, speed_mps, self._road, self._setup, frame, self._seed, *around)
        answer = self._guarded(self._act, state)
        try:
            given = Controls(**answer) if isinstance(answer, dict) else answer
            steering, throttle, brake = (float(value + 0) for value in given)  # `+ 0` refuses text.
        except (TypeError, ValueError):
            steering = throttle = brake = math.nan
        if math.isnan(steering + throttle + brake):
            raise InputError(
                f"The agent {self._name} returned {answer!r:.100} at {t:.2f} s. "
                "Return three numbers: farm.Controls(steering, throttle, brake)."
            )
        controls = Controls(_clip(steering, -1.0), _clip(throttle, 0.0), _clip(brake, 0.0))
        return controls, state.signals, self.printed()

    def printed(self) -> str:
        """The end of the output since the last call."""
        return take_printed() if self._keeps_output else ""

    def _fresh(self, params: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        """A new instance, and the keyword arguments of its calls."""
        check_name(self._name)
        model = model_of(self._name)
        if model:
            from farm.driving.agents.onnx_agent import OnnxAgent

            return self._guarded(OnnxAgent, model, params), {}
        if self._name == PURE_PURSUIT:
            from farm.driving.agents.pure_pursuit import PurePursuit

            return self._guarded(partial(PurePursuit, **params)), {}
        if self._name in DRIVER_NAMES:
            from farm.driving.agents.drivers.agents import DRIVERS

            return self._guarded(partial(DRIVERS[self._name], **params)), {}
        if self.has_numpy:
            import_module("numpy.random")  # NumPy would load it on first use, too late to be seeded.
        if self._name not in _load and self._name not in LENT:
            seed_globals(0)  # What a module draws as it loads must not depend on which test comes first.
        loaded = LENT[self._name] if self._name in LENT else _load(self._name)
        if is_seeded(self._name):
            seed_globals(self._seed)
        if isinstance(loaded, type):
            return self._guarded(partial(loaded, **params)), {}
        return self._guarded(copy.deepcopy, loaded), params

    def _guarded(self, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return function(*arguments)
        except (Exception, SystemExit) as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            is_ours = Path(__file__).parent in Path(place.filename).parents
            if is_ours and isinstance(error, InputError):
                raise InputError(f"The agent {self._name}: {error}") from None
            where = "" if is_ours else f" at {place.filename}, line {place.lineno}"
            cause = f"{type(error).__name__}{where}: {error}\n{self.printed()}".rstrip()
            raise InputError(f"The agent {self._name} raised {cause}") from error


def seed_of(road: Any) -> int:
    """A test's seed, of 31 bits. It follows from the test alone, so every agent and command gets the same."""
    return zlib.crc32((road.points * 1000).round().astype("<i8").tobytes()) >> 1


def is_seeded(name: str | None) -> bool:
    """Whether the global random generators are the agent's during a test. A learner goes on using them."""
    return not getattr(LENT.get(name or ""), "is_learning", False)


def _clip(value: float, lowest: float) -> float:
    return min(max(value, lowest), 1.0)
