"""An object that lives in another Python."""

import json
import pickle
import subprocess
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from farm.core.errors import InputError, SimulatorFault
from farm.core.interpreters import wire
from farm.core.interpreters.finding import find_python, variables_for
from farm.core.processes.tree import ProcessTree, Stream
from farm.core.sandbox.tree import Sandbox, SandboxedTree

_SERVING = Path(__file__).with_name("serving.py")
_EXIT_GRACE_S = 1.0
_MAX_SANDBOXED_BYTES = 2**20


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
    The farm's own errors arrive as they were raised, and others as a `RemoteError`. If the process dies or
    misses a deadline, it is killed with all its descendants, and the call raises `SimulatorFault`.
    Whatever it prints goes to `output`.

    From a `sandbox`, answers come as JSON, since unpickling runs code, and what it prints is dropped.
    """

    def __init__(
        self,
        python: str | Path,
        factory: str,
        *arguments: Any,
        label: str,
        seconds: float | None,
        variables: Mapping[str, str] | None = None,
        output: Stream = None,
        sandbox: Sandbox | None = None,
    ) -> None:
        self.python, self._label = find_python(python), label
        self._is_sandboxed = sandbox is not None
        environment = variables_for(self.python) | dict(variables or {})
        pipe, command = subprocess.PIPE, [self.python, _SERVING]
        try:
            self.process = (
                SandboxedTree([*command, "--json"], sandbox, stdin=pipe, stdout=pipe)
                if sandbox
                else ProcessTree(command, stdin=pipe, stdout=pipe, stderr=output, env=environment)
            )
        except OSError as error:
            raise InputError(f"python: {self.python} can't be started: {error.strerror}.") from None
        try:
            self._await_greeting(seconds)
            self.call(factory, *arguments, seconds=seconds)
        except BaseException:
            self.close()
            raise

    def call(self, name: str, *arguments: Any, seconds: float | None = None) -> Any:
        """Call a method, or read an attribute. One thread at a time may; any may `process.kill()`."""
        assert self.process.stdin and self.process.stdout
        request = wire.encode((name, arguments))
        with self._deadline(seconds):
            self.process.stdin.write(request)
            self.process.stdin.flush()
            answer = wire.receive(self.process.stdout, _MAX_SANDBOXED_BYTES if self._is_sandboxed else None)
        value, error = json.loads(answer) if self._is_sandboxed else pickle.loads(answer)
        if error is None:
            return value
        if self._is_sandboxed and error[:1] == [InputError.__name__]:
            raise InputError(*error[1:2])
        raise error if isinstance(error, Exception) else RemoteError(self._label, *error)

    def close(self) -> None:
        """Kill the process. To end tidily, call the object's own method for that first."""
        self.process.close()
        if self.process.stdout:
            self.process.stdout.close()

    def _await_greeting(self, seconds: float | None) -> None:
        assert self.process.stdout
        with self._deadline(seconds):
            lines = iter(partial(self.process.stdout.readline, _MAX_SANDBOXED_BYTES), b"")
            if not any(line.endswith(wire.GREETING) for line in lines):
                if self.process.wait(_EXIT_GRACE_S) and self.process.returncode is not None:
                    raise InputError(
                        f"python: {self.python} {self.process.ending}. Name Python 3.7 or later."
                    )
                raise EOFError

    @contextmanager
    def _deadline(self, seconds: float | None) -> Iterator[None]:
        """Kills the process when the time is up, which ends any wait for its pipes."""
        missed = threading.Event()

        def expire() -> None:
            missed.set()
            self.process.kill()

        timer = threading.Timer(seconds or 0, expire)
        timer.daemon = True
        if seconds is not None:
            timer.start()
        try:
            yield
        except InputError:
            raise
        except (EOFError, OSError, ValueError):  # The last is for a pipe that is closed already.
            self.process.wait(_EXIT_GRACE_S)
            self.close()
            ending = self.process.ending or "was stopped"
            what = f"gave no answer within {seconds:g} s" if missed.is_set() else ending
            raise SimulatorFault(f"{self._label} {what}.") from None
        finally:
            timer.cancel()
