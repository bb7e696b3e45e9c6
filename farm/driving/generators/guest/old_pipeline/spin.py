"""Tells a loop that only waits for the clock from one that works between its looks at the clock."""

import pickle
import sys
import threading
import time
from contextlib import suppress
from itertools import islice
from types import FrameType, ModuleType
from typing import Any, Iterator, Optional, Set

_IDLE_FOR_S = 0.5
# Built-in functions that a waiting loop may call.
_HARMLESS = frozenset({"sleep", "print", "format", "isinstance", "get", "min", "max", "round", "flush"})
_OURS = __name__.rpartition(".old_pipeline")[0]
_MAX_DEPTH = 3
_MAX_ITEMS = 200
_MAX_ARRAY = 10_000


class SpinWatch:
    """Watches the tool's code from one look at the clock on, until it shows itself idle or busy.

    It is idle once it is back at the same place with the same variables, having called nothing but the
    executor, `sleep` and logging. Only the clock can end such a loop.
    """

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._state: Optional[Any] = None
        self._since = 0.0
        self._threads = _working_threads()

    def start(self) -> None:
        """Watch from here, unless a profiler is at work, or a thread that the tool may be waiting for."""
        if sys.getprofile() is None and _working_threads() <= self._threads:
            self._state, self._since = self._snapshot(), time.monotonic()
            sys.setprofile(self._on_event)

    def stop(self) -> None:
        """Stop watching."""
        self._state = None
        if sys.getprofile() == self._on_event:
            sys.setprofile(None)

    def is_idle(self) -> bool:
        """Whether the tool has only waited since its last look at the clock. Ask at each look."""
        if self._state is None or time.monotonic() - self._since < _IDLE_FOR_S:
            return False
        sys.setprofile(None)
        places, variables = self._snapshot()
        if places != self._state[0]:
            sys.setprofile(self._on_event)
            return False
        is_same = variables == self._state[1]
        self.stop()
        return bool(is_same)

    def _on_event(self, frame: FrameType, event: str, argument: Any) -> None:
        if event == "c_call":
            is_work = self._is_tools(frame) and argument.__name__ not in _HARMLESS
        else:
            is_work = event == "call" and self._is_tools(frame.f_back) and not self._may_be_idle(frame)
        if is_work:
            self.stop()

    def _is_tools(self, frame: Optional[FrameType]) -> bool:
        return frame is not None and frame.f_code.co_filename.startswith(self._folder)

    def _may_be_idle(self, frame: FrameType) -> bool:
        module = str(frame.f_globals.get("__name__"))
        is_output = module == "logging" or frame.f_code.co_name in ("write", "flush")
        return self._is_tools(frame) or module.startswith(_OURS) or is_output

    def _snapshot(self) -> Any:
        frames = list(self._frames())
        places = [(frame.f_code, frame.f_lineno) for frame in frames]
        variables = [(_summary(dict(frame.f_locals), 0), _summary(frame.f_globals, 1)) for frame in frames]
        # NumPy's random draws are not seen as calls, but they change its state.
        draws: Any = getattr(sys.modules.get("numpy.random"), "get_state", tuple)()
        return places, [variables, _summary(draws, 0)]

    def _frames(self) -> Iterator[FrameType]:
        frame: Optional[FrameType] = sys._getframe()
        while frame is not None:
            if self._is_tools(frame):
                yield frame
            frame = frame.f_back


def _working_threads() -> Set[threading.Thread]:
    # Threads that native libraries such as Ray start show up as dummies.
    return {thread for thread in threading.enumerate() if type(thread).__name__ != "_DummyThread"}


def _summary(value: Any, depth: int) -> Any:
    """Something that compares equal for as long as the value stays the same, to a modest depth."""
    module = str(type(value).__module__)
    if module.startswith(_OURS) or isinstance(value, ModuleType):
        return None
    if module.startswith("numpy"):
        with suppress(Exception):
            return pickle.dumps(value) if getattr(value, "size", 0) <= _MAX_ARRAY else id(value)
    if isinstance(value, (int, float, str)):
        return repr(value) if isinstance(value, float) else value
    if depth < _MAX_DEPTH and isinstance(value, (dict, list, tuple)):
        items = value.values() if isinstance(value, dict) else value
        return len(value), [_summary(item, depth + 1) for item in islice(items, _MAX_ITEMS)]
    if depth < _MAX_DEPTH and type(getattr(value, "__dict__", None)) is dict:
        return _summary(vars(value), depth)
    return id(value)
