"""An object that lives in another Python."""

import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

from farm.core.errors import FarmError, InputError, SimulatorFault
from farm.core.interpreters import wire
from farm.core.interpreters.finding import find_python, variables_for
from farm.core.processes.deadlines import Deadlines
from farm.core.processes.tree import ProcessTree
from farm.core.sandbox.tree import Sandbox, SandboxedTree

_START = Path(__file__).with_name("start.py")
_EXIT_GRACE_S = 1.0
_MAX_LINE_BYTES = 2**16
_OWN_ERRORS = {kind.__name__: kind for kind in (FarmError, InputError, SimulatorFault)}

Offers = Mapping[str, Callable[..., Any]]
"""What the other side may `serving.ask` for. An `InputError` or a `TypeError` is raised there."""


class RemoteError(SimulatorFault):
    """The other Python's code raised something that is not one of the farm's errors. It still runs."""

    def __init__(self, label: str, type_name: str, message: str, traceback: str) -> None:
        super().__init__(f"{label} raised {type_name}: {message}\n{traceback}")
        self.type_name, self.message = type_name, message


class RemoteObject:
    """What `factory`, a `MODULE:NAME`, returns for `arguments` in a process of another Python.

        world = RemoteObject("~/old-env", "farm.some.module:World", 0.02, label="The world", seconds=60)
        position = world.call("step", 0.5, seconds=5)
        world.close()

    Arguments and answers are plain values, NumPy arrays, and objects whose class both sides can import.
    The farm's own errors arrive as they were raised, and others as a `RemoteError`. If the process dies,
    misses a deadline or breaks the protocol, it is killed with all its descendants, and the call raises
    `SimulatorFault`. `oldest` is the oldest Python 3 that the factory's code runs on.

    With `as_json`, and always from a `sandbox`, what comes back is JSON and bytes: from a sandbox at most
    `max_bytes` at a time, and whatever its author likes, so check it. What the process prints goes to this
    one's standard error, or from a sandbox nowhere; with `logged` it goes to `sys.stderr`.
    """

    def __init__(
        self,
        python: str | Path,
        factory: str,
        *arguments: Any,
        label: str,
        seconds: float | None,
        variables: Mapping[str, str] | None = None,
        sandbox: Sandbox | None = None,
        max_bytes: int = 2**20,
        as_json: bool = False,
        logged: bool = False,
        oldest: int = 7,
    ) -> None:
        self.python, self._label = find_python(python), label
        self._is_json, self._max_bytes = as_json or bool(sandbox), max_bytes if sandbox else None
        self._printing: threading.Thread | None = None
        self._deadlines: Deadlines | None = None
        self.process = self._start([self.python, "-u", _START, str(oldest)], variables or {}, sandbox, logged)
        try:
            self._await_greeting(seconds, oldest)
            self._exchange("json" if self._is_json else "pickle", seconds)
            self.call(factory, *arguments, seconds=seconds)
        except BaseException:
            self.close()
            raise

    def call(
        self, name: str, *arguments: Any, seconds: float | None = None, offers: Offers | None = None
    ) -> Any:
        """Call a method, or read an attribute. One thread at a time may; any may `process.kill()`.

        A `MODULE:FUNCTION` is called with the object first. `seconds` limits each wait for the other side.
        """
        message: Any = name, arguments
        while True:
            match self._exchange(message, seconds):
                case "value", value:
                    return value
                case "ask", (str(asked), [*given]) if offers and asked in offers:
                    try:
                        message = offers[asked](*given), None
                    except (InputError, TypeError) as refusal:
                        message = None, str(refusal)
                case "error", (str(kind), str(text), str(traceback)):
                    self.require_within_limits(text)
                    if kind in _OWN_ERRORS:
                        raise _OWN_ERRORS[kind](text)
                    raise RemoteError(self._label, kind, text, traceback)
                case _:
                    raise self._fault("sent the farm something that is no answer")

    def require_within_limits(self, error: str) -> None:
        """Raise `SimulatorFault` if a sandbox has met a limit. `error` is what its code has reported."""
        if isinstance(self.process, SandboxedTree) and self.process.limit_met(error):
            raise self._fault(self.process.ending + f", after this:\n{error.rstrip()}" * bool(error))

    def finish(self, seconds: float) -> None:
        """Tell the Python to exit as a script does at its end, and wait for that this long."""
        assert self.process.stdin
        with suppress(OSError):
            self.process.stdin.close()
        self.process.wait(seconds)

    def close(self) -> None:
        """Kill the process. To end tidily, call the object's own method for that first."""
        if self._deadlines:
            self._deadlines.close()
        self.process.close()
        if self.process.stdout:
            self.process.stdout.close()
        if self._printing:
            self._printing.join(_EXIT_GRACE_S)

    def _start(
        self, command: list[str | Path], variables: Mapping[str, str], sandbox: Sandbox | None, logged: bool
    ) -> ProcessTree:
        pipes: dict[str, Any] = dict.fromkeys(["stdin", "stdout", *["stderr"] * logged], subprocess.PIPE)
        try:
            process = (
                SandboxedTree(command, sandbox, **pipes)
                if sandbox
                else ProcessTree(command, env=variables_for(self.python) | dict(variables), **pipes)
            )
        except OSError as error:
            raise InputError(f"python: {self.python} can't be started: {error.strerror}.") from None
        if logged:
            self._printing = threading.Thread(target=_pass_on, args=(process.stderr,), daemon=True)
            self._printing.start()
        return process

    def _await_greeting(self, seconds: float | None, oldest: int) -> None:
        assert self.process.stdout
        with self._deadline(seconds):
            if not any(line.endswith(wire.GREETING) for line in _lines(self.process.stdout)):
                if self.process.wait(_EXIT_GRACE_S) and self.process.returncode is not None:
                    raise InputError(
                        f"python: {self.python} {self.process.ending}. Name Python 3.{oldest} or later."
                    )
                raise EOFError

    def _exchange(self, message: Any, seconds: float | None) -> Any:
        assert self.process.stdin and self.process.stdout
        request = wire.encode(message)
        with self._deadline(seconds):
            self.process.stdin.write(request)
            self.process.stdin.flush()
            try:
                answer = wire.receive(self.process.stdout, self._max_bytes)
                if self._is_json:
                    return wire.decode_json(answer)
            except (ValueError, TypeError, RecursionError) as error:
                raise self._fault(f"sent the farm something that is no answer ({error!s:.100})") from None
        return pickle.loads(answer)

    def _fault(self, what: str) -> SimulatorFault:
        self.close()
        return SimulatorFault(f"{self._label} {what}.")

    @contextmanager
    def _deadline(self, seconds: float | None) -> Iterator[None]:
        """Kills the process when the time is up, which ends any wait for its pipes."""
        if seconds is not None and not self._deadlines:
            self._deadlines = Deadlines(self.process.kill)
        watch = self._deadlines
        try:
            with watch.within(seconds, "") if watch and seconds is not None else nullcontext():
                yield
        except InputError:
            raise
        except (EOFError, OSError, ValueError):  # The last is for a pipe that is closed already.
            self.process.wait(_EXIT_GRACE_S)
            ending = self.process.ending or "was stopped"
            raise self._fault(
                f"gave no answer within {seconds or 0:g} s" if watch and watch.missed else ending
            ) from None


def _lines(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(stream.readline, _MAX_LINE_BYTES), b"")


def _pass_on(printed: IO[bytes]) -> None:
    with printed:
        for line in _lines(printed):
            sys.stderr.write(line.decode(errors="replace"))
