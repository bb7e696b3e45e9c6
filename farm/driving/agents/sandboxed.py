"""Checks the answers of an agent in a sandbox. Its own checks ran in there, so they prove nothing."""

import math
from collections.abc import Callable
from typing import Any

from farm.core.errors import FarmError, InputError
from farm.driving.agents.interface import Camera, Controls


class SandboxedAgent:
    """Stands for a `LoadedAgent`. Whatever goes wrong is the agent's fault, and never the simulator's."""

    def __init__(self, name: str, call: Callable[..., Any]) -> None:
        self._name, self._call = name, call

    def begin(self, *arguments: Any) -> Camera | None:
        """As `LoadedAgent.begin`."""
        return self._checked(_camera, "begin", arguments)

    def act(self, *arguments: Any) -> Controls:
        """As `LoadedAgent.act`."""
        return self._checked(_controls, "act", arguments)

    def _checked(self, read: Callable[[Any], Any], method: str, arguments: tuple[Any, ...]) -> Any:
        try:
            return read(self._call(method, *arguments))
        except FarmError as error:
            raise InputError(str(error)) from None
        except (TypeError, ValueError, AttributeError, OverflowError, RecursionError):
            raise InputError(f"The agent {self._name} sent the farm something that is no answer.") from None


def _camera(values: Any) -> Camera | None:
    if values is None:
        return None
    if not all(map(math.isfinite, values.values())):
        raise ValueError(values)
    return Camera(**values)


def _controls(values: Any) -> Controls:
    steering, throttle, brake = map(float, values)
    if not (-1 <= steering <= 1 and 0 <= throttle <= 1 and 0 <= brake <= 1):
        raise ValueError(values)
    return Controls(steering, throttle, brake)
