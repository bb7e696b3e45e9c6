"""One simulator with the oracle beside it: roads in, findings out."""

import logging
import time

from farm.core.errors import InputError
from farm.driving.oracle.judge import judge
from farm.driving.oracle.trace import Trace
from farm.driving.records import Finding
from farm.driving.roads.road import Road
from farm.driving.setup import Setup
from farm.driving.simulators.base import Simulator, Slot
from farm.driving.simulators.spec import SimulatorSpec

_log = logging.getLogger(__name__)


class SimulatorRunner:
    """Drives and judges roads on one simulator. One that raises is closed, and the next call gets another."""

    def __init__(self, spec: SimulatorSpec, slot: Slot | None = None) -> None:
        self._spec = spec
        self._slot = slot or Slot()
        self._simulator: Simulator | None = None

    def start(self) -> Simulator:
        """Bring the simulator up, unless it is."""
        if self._simulator is None:
            self._simulator = self._spec.build(self._slot)
            try:
                getattr(self._simulator, "start", lambda: None)()
            except BaseException:
                self.close()
                raise
        return self._simulator

    def test(self, road: Road, setup: Setup) -> Finding:
        """Drive and judge one valid road."""
        simulator = self.start()
        started = time.perf_counter()
        try:
            trace = simulator.drive(road, setup)
            if not isinstance(trace, Trace):
                raise InputError(
                    f"{self._spec.label}: drive returned {type(trace).__name__}, not a farm.Trace."
                )
        except BaseException:
            self.close()
            raise
        simulation_s = time.perf_counter() - started
        return judge(road, setup, trace)._replace(
            simulation_s=simulation_s, node=self._slot.node, simulator_version=_version_of(simulator)
        )

    def close(self) -> None:
        """Shut the simulator down, if it is up."""
        simulator, self._simulator = self._simulator, None
        try:
            getattr(simulator, "close", lambda: None)()
        except Exception:
            # It is being replaced either way, and its first error is the one that explains why.
            _log.exception("The simulator did not close cleanly.")


def _version_of(simulator: Simulator) -> str | None:
    version = getattr(simulator, "version", None)
    return None if version is None else str(version)
