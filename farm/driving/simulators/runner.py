"""One simulator with the oracle beside it: roads in, findings out."""

import logging
import time
from functools import cache

import numpy as np

from farm.core.errors import InputError, SimulatorFault
from farm.driving.agents.naming import DRIVER_NAMES
from farm.driving.oracle.judge import STUCK_RADIUS_M, judge, judge_and_cut
from farm.driving.oracle.records import Finding
from farm.driving.oracle.trace import Trace
from farm.driving.scenario.layout import prepared
from farm.driving.scenario.packing import Test
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.script import Scenario
from farm.driving.scenario.setup import CAREFUL_DRIVER, AgentOptions, Setup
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

    def prepare(self, test: Test, setup: Setup) -> tuple[Road, Setup]:
        """The arguments of `test` for a valid road or scenario.

        Raises `InputError` if it is beyond the simulator.
        """
        road, own = prepared(test, setup)
        if isinstance(test, Scenario):
            self._spec.check_scenario(test, own)
        if own.noise_m or own.delay_s:
            self._spec.check_conditions(own)
        return road, own

    def test(self, road: Road, setup: Setup) -> Finding:
        """Drive and judge one valid road."""
        simulator = self.start()
        if road.scenario or setup.agent in DRIVER_NAMES:
            compile_scenarios()
        started = time.perf_counter()
        trace = self.drive(road, setup)
        simulation_s = time.perf_counter() - started
        finding = judge(road, setup, trace)
        if finding.failure == "collision":
            started = time.perf_counter()
            avoidable = self.is_avoidable(road, setup)
            finding = finding._replace(avoidable=avoidable, free_s=time.perf_counter() - started)
        if finding.failure == "stuck" and not setup.agent and _never_left(trace, finding.duration_s):
            self.close()
            raise SimulatorFault(
                "The car never left its start, with the simulator's own driver at the wheel."
            )
        return finding._replace(
            simulation_s=simulation_s, node=self._slot.node, simulator_version=_version_of(simulator)
        )

    def drive(self, road: Road, setup: Setup) -> Trace:
        """The simulator's own answer."""
        simulator, label = self.start(), self._spec.label
        try:
            trace = simulator.drive(road, setup)
            if not isinstance(trace, Trace):
                raise InputError(f"{label}: drive returned {type(trace).__name__}, not a farm.Trace.")
            if road.scenario and trace.others is None:
                raise InputError(
                    f"{label} can't drive scenarios: its drive must return farm.drive_in_steps(...)."
                )
        except BaseException:
            self.close()
            raise
        return trace

    def is_avoidable(self, road: Road, setup: Setup) -> bool:
        """Whether the careful driver gets through a scenario in which the setup's agent collided."""
        careful = setup.replacing(agent=CAREFUL_DRIVER, agent_options=AgentOptions())
        if careful == setup:
            return False
        finding, _ = judge_and_cut(road, careful, self.drive(road, careful))
        if finding.outcome == "error":
            raise SimulatorFault(f"In the careful driver's drive: {finding.reason}")
        return finding.outcome == "pass"

    def close(self) -> None:
        """Shut the simulator down, if it is up."""
        simulator, self._simulator = self._simulator, None
        try:
            getattr(simulator, "close", lambda: None)()
        except Exception:
            # It is being replaced either way, and its first error is the one that explains why.
            _log.exception("The simulator did not close cleanly.")


@cache
def compile_scenarios() -> None:
    """Have Numba compile or load all that scenarios need, so that no budget pays for it."""
    from farm.driving.scenario.families import cut_in
    from farm.driving.simulators.builtin.simulator import BuiltinSimulator

    road, setup = prepared(cut_in().replacing(duration_s=0.1), Setup())
    for delay_s in (0.0, 0.1):  # With a delay, the drive goes step by step.
        judge(road, setup, BuiltinSimulator().drive(road, setup.replacing(delay_s=delay_s)))


def _never_left(trace: Trace, until_s: float) -> bool:
    distances = np.hypot(trace.x - trace.x[0], trace.y - trace.y[0])
    return bool(distances[trace.t <= until_s].max() <= STUCK_RADIUS_M)


def _version_of(simulator: Simulator) -> str | None:
    version = getattr(simulator, "version", None)
    return None if version is None else str(version)
