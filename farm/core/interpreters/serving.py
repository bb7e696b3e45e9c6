"""The other Python's end: it builds one object, answers calls of its methods, and lets them ask the farm."""

import importlib
import os
import pickle
import threading
import traceback
from typing import Any, Callable

from farm.core.errors import FarmError, InputError
from farm.core.interpreters import wire


class _Pipes:
    """Takes over standard input and output, so that whatever the code prints or reads stays off them."""

    def __init__(self) -> None:
        self._incoming, self._outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._lock, self._pid = threading.Lock(), os.getpid()
        self.encode: Callable[[Any], bytes] = wire.encode

    def exchange(self, message: bytes) -> Any:
        """Send a message, and wait for the farm's next one."""
        if os.getpid() != self._pid:
            raise FarmError("Only the tool's own process can use the run, not one that it started.")
        with self._lock:
            self._outgoing.write(message)
            self._outgoing.flush()
            return pickle.loads(wire.receive(self._incoming))


_pipes: _Pipes


def ask(name: str, *arguments: Any) -> Any:
    """Call one of the functions that the farm offers during the call under way. Any thread may."""
    value, refusal = _pipes.exchange(_pipes.encode(("ask", (name, arguments))))
    if refusal is not None:
        raise InputError(refusal)
    return value


def call(served: Any, name: str, *arguments: Any) -> Any:
    """What `RemoteObject.call` does, on this side."""
    if ":" in name:
        return _named(name)(served, *arguments)
    member = getattr(served, name)
    return member(*arguments) if callable(member) else member


def _named(name: str) -> Any:
    module, _, attribute = name.partition(":")
    return getattr(importlib.import_module(module), attribute)


def serve() -> None:
    """Serve until the owner closes the pipe."""
    global _pipes
    _pipes = _Pipes()
    if _pipes.exchange(wire.GREETING) == "json":
        _pipes.encode = wire.encode_json
    served, answer = None, _pipes.encode(("value", None))
    while True:
        try:
            name, arguments = _pipes.exchange(answer)
        except EOFError:
            return
        try:
            if served is None:
                served, value = _named(name)(*arguments), None
            else:
                value = call(served, name, *arguments)
            answer = _pipes.encode(("value", value))
        except (Exception, SystemExit) as error:
            answer = _pipes.encode(("error", (type(error).__name__, str(error), traceback.format_exc())))
