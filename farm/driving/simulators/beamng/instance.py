"""One life of one BeamNG.tech: launched here or attached to, and held to its deadlines."""

import contextlib
import math
import time
from collections.abc import Iterator
from typing import Any

from farm.core.errors import InputError, SimulatorFault
from farm.core.processes.deadlines import Deadlines
from farm.driving.scenario.roads.points import Points
from farm.driving.scenario.roads.road import Road
from farm.driving.simulators.base import Slot
from farm.driving.simulators.beamng.client import Client, in_words
from farm.driving.simulators.beamng.installation import LOOPBACK, find_home, port_flags
from farm.driving.simulators.beamng.process import Process
from farm.driving.simulators.beamng.releases import release_in
from farm.driving.simulators.beamng.scenario import lay_out, level_items
from farm.driving.simulators.beamng.spec import BeamngSpec, split_address
from farm.driving.simulators.beamng.user_folder import digest_of
from farm.driving.simulators.beamng.versions import ReleasePair

_FIRST_RETRY_S = 0.02
_LONGEST_RETRY_S = 1.0
_SAME_PLACE_M = 0.5


class Instance:
    """A running BeamNG.tech. Use its client inside `phase` blocks; a failure there closes it for good."""

    def __init__(self, spec: BeamngSpec, slot: Slot) -> None:
        self.pair = ReleasePair(spec, slot.node)
        self.spec = spec = spec.on_release(self.pair.release)
        self._home = "" if spec.attach else str(find_home(spec, slot.node))
        self._closed = False
        self._has_loaded = False
        self._files = None if spec.attach else digest_of(spec, slot.node)
        self.version = ""
        self.client = Client(spec, self.pair)
        try:
            self._process = None if spec.attach else Process(spec, slot)
        except BaseException:
            self.client.disconnect()
            raise
        if self._process:
            host, port = LOOPBACK, self._process.port
            self._name = f"BeamNG.tech on {slot.node} (port {port})"
        else:
            host, port = split_address(spec.attach[slot.number % len(spec.attach)])
            self._name = f"BeamNG.tech at {host}:{port}"
        self._deadlines = Deadlines(self._abort)
        with self.phase("launch", "launch_timeout"):
            self._connect(host, port)
            self._identify()

    def load(self, road: Road) -> None:
        """Load a road's scenario, paused. Call it within a phase."""
        layout = lay_out(self.client.options, road)
        if layout.road_is_in_level and self._process:
            self._process.put_into_level(level_items(layout))
        self.client.load(layout)
        self._has_loaded = True
        if layout.road_is_in_level:
            # On the last test's road the car would leave this one's lane, and a tool would get the credit.
            ends = self.client.road_as_built()[[0, -1], 1]
            if max(map(math.dist, ends, road.spine[[0, -1]])) > _SAME_PLACE_M:
                raise SimulatorFault("it did not read the level's new road. Set recycle_after: 1")

    def call(self, name: str, *arguments: Any) -> Any:
        """A method of the dialect, within a reply's deadline."""
        with self.deadline("reply_timeout"):
            return self.client.call(name, *arguments)

    def graph_as_built(self) -> Points | None:
        """The nodes of the loaded road graph. An attached instance before 0.34 can't hand them over."""
        return self.client.graph_as_built(self._process.folder if self._process else None)

    def is_usable(self) -> bool:
        """False once it has failed, or its process has gone."""
        alive = self._process is None or self._process.tree.is_running()
        return alive and not self._closed and not self._deadlines.missed

    def memory_bytes(self) -> int:
        return self._process.tree.memory_bytes() if self._process else 0

    def deadline(self, option: str) -> contextlib.AbstractContextManager[None]:
        """Bound a block by the spec's option of this name."""
        return self._deadlines.within(getattr(self.spec, option), option)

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
                    raise SimulatorFault(self._explain(name, error) + self._doubt(name)) from error
                raise
            finally:
                self._release()

    def close(self) -> None:
        """Ask a launched instance to quit, and kill what is left. An attached one keeps running."""
        if self._process and self.is_usable():
            with contextlib.suppress(SimulatorFault), self.phase("close", "close_timeout"):
                self.client.quit()
                self._process.tree.wait(self.spec.close_timeout)
        self._release()

    def _doubt(self, phase: str) -> str:
        if phase != "load" or self._has_loaded or self.pair.release.since("0.34"):
            return ""
        return (
            f"\nThis release doesn't say when a level is missing. Check that it has '{self.spec.level_name}'."
        )

    def _connect(self, host: str, port: int) -> None:
        due = time.monotonic() + self.spec.launch_timeout
        pause_s, answered = _FIRST_RETRY_S, False
        while not answered:
            answered = self.client.try_connect(host, port, max(due - time.monotonic(), _FIRST_RETRY_S))
            usable = self.is_usable()
            # Another release may ignore these flags and never listen, but it makes its folder at once.
            for name in self._process.release_folders() if self._process and usable else ():
                self.pair.check_user_folder(name)
            if not answered:
                if not usable:
                    raise SimulatorFault("it never answered")
                time.sleep(pause_s)
                pause_s = min(pause_s * 1.2, _LONGEST_RETRY_S)

    def _identify(self) -> None:
        licensed, home, user_path = self.client.identify()
        if self._process and not self._process.owns(user_path):
            raise SimulatorFault(
                f"the instance on this port uses {user_path or 'another folder'}, not "
                f"{self._process.folder}. Another program took the port, or startup.ini sets a user path"
            )
        home = home or self._home
        if version := release_in(home, user_path):
            self.pair.check_release(version)
        if not licensed:
            is_read_there = self._process or self.pair.release.key_in == "home"
            place = (home or "its installation") if is_read_there else "its user folder"
            raise InputError(
                f"BeamNG.tech found no valid licence. Put your tech.key in {place}, and check that it has "
                "not expired."
            )
        self.version = self.pair.describe(self.spec, home, user_path)
        self.version += f", user folder {self._files}" if self._files else ""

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
            flags = port_flags(self.pair.release, "PORT", "ADDRESS")
            quoted = " ".join(f'"{flag}"' if "(" in flag else flag for flag in flags)
            return f"{summary} Start it with {quoted}, and check the firewall."
        return f"{summary} Its log is beamng.log in its user folder."

    def _release(self) -> None:
        if self._closed:
            return
        self._closed = True
        self._deadlines.close()
        self.client.disconnect()
        if self._process:
            self._process.close()
