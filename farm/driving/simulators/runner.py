"""One simulator with the oracle beside it: roads in, findings out."""

import logging
import time

import numpy as np

from farm.core.errors import InputError, SimulatorFault
from farm.driving.oracle.judge import STUCK_RADIUS_M, judge
from farm.driving.oracle.records import Finding
from farm.driving.oracle.trace import Trace
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.setup import Setup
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
        finding = judge(road, setup, trace)
        if finding.failure == "stuck" and not setup.agent and _never_left(trace, finding.duration_s):
            self.close()
            raise SimulatorFault(
                "The car never left its start, with the simulator's own driver at the wheel."
            )
        return finding._replace(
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


def _never_left(trace: Trace, until_s: float) -> bool:
    distances = np.hypot(trace.x - trace.x[0], trace.y - trace.y[0])
    return bool(distances[trace.t <= until_s].max() <= STUCK_RADIUS_M)


def _version_of(simulator: Simulator) -> str | None:
    version = getattr(simulator, "version", None)
    return None if version is None else str(version)
