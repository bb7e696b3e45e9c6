"""Loads a user's driving agent, asks it for controls and checks its answers.

`setup.agent` names a class (built anew for each test), a function, or an object (copied for each test).
The agent's `act(state)` method, or else the agent itself, is called once per observation.
"""

import copy
import math
import traceback
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from farm.core.errors import InputError
from farm.driving.agents.interface import Camera, CarState, Controls
from farm.driving.user_code.loading import load_object

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from farm.driving.roads.road import Road
    from farm.driving.setup import Setup


class Agent:
    """The agent of `setup`, fresh for one test. Its faults are InputErrors: a retry would repeat them."""

    def __init__(self, road: "Road", setup: "Setup") -> None:
        if setup.agent is None:
            raise ValueError("The setup has no agent.")
        self.name = setup.agent
        self._road = road
        self._setup = setup
        instance = _fresh(self.name)
        self.camera = _camera(self.name, instance)
        self._act: Callable[[CarState], Any] = getattr(instance, "act", instance)
        if not callable(self._act):
            raise InputError(f"The agent {self.name} needs a method act(state), or must be callable.")

    def act(
        self,
        t: float,
        x: float,
        y: float,
        heading_rad: float,
        speed_mps: float,
        frame: "NDArray[np.uint8] | None" = None,
    ) -> Controls:
        """Show the agent one observation, and return its controls, clipped to their ranges."""
        state = CarState(t, x, y, heading_rad, speed_mps, self._road, self._setup, frame)
        answer = _guarded(self.name, self._act, state)
        try:
            given = Controls(**answer) if isinstance(answer, dict) else answer
            steering, throttle, brake = (float(value + 0) for value in given)  # `+ 0` refuses text.
        except (TypeError, ValueError):
            steering = throttle = brake = math.nan
        if math.isnan(steering + throttle + brake):
            raise InputError(
                f"The agent {self.name} returned {answer!r:.100} at {t:.2f} s. "
                "Return three numbers: farm.Controls(steering, throttle, brake)."
            )
        return Controls(_clip(steering, -1.0), _clip(throttle, 0.0), _clip(brake, 0.0))


def camera_of(reference: str) -> Camera | None:
    """The camera that the agent `FILE.py:OBJECT` asks for, if any."""
    return _camera(reference, _fresh(reference))


_load = lru_cache(maxsize=16)(load_object)


def _fresh(reference: str) -> Any:
    loaded = _load(reference)
    if isinstance(loaded, type):
        return _guarded(reference, loaded)
    return _guarded(reference, copy.deepcopy, loaded)


def _camera(reference: str, instance: Any) -> Camera | None:
    wanted = getattr(instance, "camera", None)
    if wanted is None or isinstance(wanted, bool):
        return Camera() if wanted else None
    if not isinstance(wanted, Camera):
        raise InputError(f"The camera of the agent {reference} is {wanted!r:.100}; use farm.Camera(...).")
    return wanted


def _guarded(reference: str, function: Callable[..., Any], *args: Any) -> Any:
    try:
        return function(*args)
    except (Exception, SystemExit) as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        where = "" if place.filename == __file__ else f" at {place.filename}, line {place.lineno}"
        raise InputError(f"The agent {reference} raised {type(error).__name__}{where}: {error}") from error


def _clip(value: float, lowest: float) -> float:
    return min(max(value, lowest), 1.0)
