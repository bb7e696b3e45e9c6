"""One life of one BeamNG.tech: launched here or attached to, and held to its deadlines."""

import contextlib
import time
from collections.abc import Iterator

from farm.core.errors import InputError, SimulatorFault
from farm.driving.simulators.base import Slot
from farm.driving.simulators.beamng.client import Client, in_words
from farm.driving.simulators.beamng.deadlines import Deadlines
from farm.driving.simulators.beamng.installation import LOOPBACK
from farm.driving.simulators.beamng.process import Process
from farm.driving.simulators.beamng.spec import BeamngSpec, split_address

_FIRST_RETRY_S = 0.02
_LONGEST_RETRY_S = 1.0


class Instance:
    """A running BeamNG.tech. Use its client inside `phase` blocks; a failure there closes it for good."""

    def __init__(self, spec: BeamngSpec, slot: Slot) -> None:
        self._spec = spec
        self._closed = False
        self._process = None if spec.attach else Process(spec, slot)
        if self._process:
            host, port = LOOPBACK, self._process.port
            self._name = f"BeamNG.tech on {slot.node} (port {port})"
        else:
            host, port = split_address(spec.attach[slot.number % len(spec.attach)])
            self._name = f"BeamNG.tech at {host}:{port}"
        self.client = Client(spec, host, port)
        self._deadlines = Deadlines(self._abort)
        with self.phase("launch", "launch_timeout"):
            self._connect()

    def is_usable(self) -> bool:
        """False once it has failed, or its process has gone."""
        alive = self._process is None or self._process.tree.is_running()
        return alive and not self._closed and not self._deadlines.missed

    def memory_bytes(self) -> int:
        return self._process.tree.memory_bytes() if self._process else 0

    def deadline(self, option: str) -> contextlib.AbstractContextManager[None]:
        """Bound a block by the spec's option of this name."""
        return self._deadlines.within(getattr(self._spec, option), option)

    @contextlib.contextmanager
    def phase(self, name: str, option: str) -> Iterator[None]:
        """Bound a block, and turn whatever beamngpy raises in it into one SimulatorFault."""
        try:
            with self.deadline(option):
                yield
        except BaseException as error:
            is_fault = isinstance(error, Exception) and not isinstance(error, InputError)
            try:
                if is_fault:
                    raise SimulatorFault(self._explain(name, error)) from error
                raise
            finally:
                self._release()

    def close(self) -> None:
        """Ask a launched instance to quit, and kill what is left. An attached one keeps running."""
        if self._process and self.is_usable():
            with contextlib.suppress(SimulatorFault), self.phase("close", "close_timeout"):
                self.client.quit()
                self._process.tree.wait(self._spec.close_timeout)
        self._release()

    def _connect(self) -> None:
        due = time.monotonic() + self._spec.launch_timeout
        pause_s = _FIRST_RETRY_S
        while not self.client.try_connect(max(due - time.monotonic(), _FIRST_RETRY_S)):
            if not self.is_usable():
                raise SimulatorFault("it never answered")
            time.sleep(pause_s)
            pause_s = min(pause_s * 1.2, _LONGEST_RETRY_S)
        licensed = self.client.identify()
        if self._process and not self._process.owns(self.client.user_path):
            raise SimulatorFault(
                f"the instance on this port uses the folder {self.client.user_path}, not "
                f"{self._process.folder}. Another program took the port, or startup.ini sets a user path"
            )
        if not licensed:
            raise InputError(
                f"BeamNG.tech found no valid licence. Put your tech.key in {self.client.home}, and check "
                "that it has not expired."
            )
        if self._process:
            self._process.install_level(self.client.user_path)

    def _abort(self) -> None:
        if self._process:
            self._process.tree.kill()
        self.client.sever()

    def _explain(self, phase: str, error: BaseException) -> str:
        missed = self._deadlines.missed
        ending = self._process.end() if self._process else ""
        if missed:
            cause = f"it did not finish within {missed}"
        else:
            cause = f"it {ending}" if ending else in_words(error)
        summary = f"{self._name} failed in {phase}: {cause.rstrip('.')}."
        if self._process:
            return f"{summary}\n{self._process.log_tail()}"
        if phase == "launch":
            return (
                f"{summary} Start it with -tcom -tport PORT -tcom-listen-ip ADDRESS, and check the firewall."
            )
        return f"{summary} Its log is beamng.log in its user folder."

    def _release(self) -> None:
        if self._closed:
            return
        self._closed = True
        self._deadlines.close()
        self.client.disconnect()
        if self._process:
            self._process.close()
