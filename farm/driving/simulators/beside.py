"""Drives on a simulator that lives in another process: where it can, the whole drive runs there.

Then the road goes there and the trace comes back. Otherwise the loop runs here, with a message each way for
each step. Both use the same car, whose `Call` reaches the simulator from either side.
"""

from __future__ import annotations

import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from typing import TYPE_CHECKING, Any

from farm.core.errors import InputError
from farm.core.interpreters import serving
from farm.driving.agents.naming import BUILT_IN, LENT
from farm.driving.agents.printed import Output, take_printed
from farm.driving.simulators.stepping import SteppedCar, drive_in_steps

if TYPE_CHECKING:
    from farm.core.interpreters.remote import RemoteObject
    from farm.driving.oracle.trace import Trace
    from farm.driving.scenario.roads.road import Road
    from farm.driving.scenario.setup import Setup

Call = Callable[..., Any]
"""Reaches a simulator's methods and attributes by name."""

MakeCar = Callable[[Call, "Road", "Setup"], SteppedCar]

UNCOMPILED = {"NUMBA_DISABLE_JIT": "1"}
"""For a Python that is not the farm's. Another release of Numba would overwrite the farm's cache."""

_OLDEST_PYTHON = (3, 11)
_SIGNS_OF_LIFE = 10


def can_run_in(python: tuple[int, int], is_farms: bool, setup: Setup) -> bool:
    """Whether a whole drive can run in a Python of this version, which may be the farm's own."""
    if not setup.agent:
        return python >= _OLDEST_PYTHON
    options = setup.agent_options
    if not is_farms or options.python or options.pip or setup.agent in LENT:
        return False
    # Outside a campaign, a user's code keeps its terminal: for its output, and for a debugger.
    return setup.agent in BUILT_IN or isinstance(sys.stdout, Output)


def drive_beside(remote: RemoteObject, make_car: MakeCar, road: Road, setup: Setup, seconds: float) -> Trace:
    """A whole drive in the other process. `seconds` limits each of the simulator's answers there."""
    given = make_car, road, setup if setup.agent else setup.plain(), seconds / _SIGNS_OF_LIFE
    return remote.call(f"{__name__}:_drive", *given, seconds=seconds, offers={"print": sys.stderr.write})


def _drive(simulator: Any, make_car: MakeCar, road: Road, setup: Setup, sign_every_s: float) -> Trace:
    watched, output = _Watched(simulator, sign_every_s), Output()
    try:
        with redirect_stdout(output), redirect_stderr(output):
            return drive_in_steps(make_car(watched.call, road, setup), road, setup)
    except InputError as error:
        cause = "".join(traceback.format_exception(error.__cause__)) if error.__cause__ else ""
        raise InputError(f"{error}\n{cause}".strip()) from None
    finally:
        watched.close()
        if printed := take_printed():
            serving.ask("print", printed)


class _Watched:
    """Gives the farm signs of life during a long drive, except while one call of the simulator drags on."""

    def __init__(self, simulator: Any, every_s: float) -> None:
        self._simulator, self._every_s = simulator, every_s
        self._under_way: object | None = None
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._give_signs, daemon=True)
        self._thread.start()

    def call(self, name: str, *arguments: Any) -> Any:
        self._under_way = object()
        try:
            return serving.call(self._simulator, name, *arguments)
        finally:
            self._under_way = None

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _give_signs(self) -> None:
        last = None
        while not self._closed.wait(self._every_s):
            if (now := self._under_way) is None or now is not last:
                serving.ask("print", "")
            last = now
