"""One simulator for many runs in this process, because MetaDrive's start and its drives are dear."""

from functools import lru_cache
from typing import Self

from farm.driving.oracle.trace import Trace
from farm.driving.scenario.roads.points import pack_points, unpack_points
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.base import Simulator, Slot
from farm.driving.simulators.runner import SimulatorRunner
from farm.driving.simulators.spec import SimulatorSpec

# Enough for a run, and its perturbed roads.
_REMEMBERED = 2000


class SharedSimulator:
    """Stays up from run to run, until its `with` block ends. If drives repeat, no road is driven twice."""

    def __init__(self, spec: SimulatorSpec) -> None:
        self._runner = SimulatorRunner(spec)
        self._trace = lru_cache(_REMEMBERED if "repeatable" in spec.abilities() else 0)(self._drive)
        self.version: str | None = None
        self.spec: SimulatorSpec = _Loan(kind=spec.kind, simulator=self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._runner.close()

    def drive(self, road: Road, setup: Setup) -> Trace:
        """The road's trace, from an earlier drive if there was one."""
        return self._trace(pack_points(road.points), setup)

    def _drive(self, points: bytes, setup: Setup) -> Trace:
        try:
            simulator = self._runner.start()
            self.version = getattr(simulator, "version", None)
            return simulator.drive(Road.from_points(unpack_points(points), setup.lane_width_m), setup)
        except BaseException:
            self._runner.close()
            raise


class _Loan(SimulatorSpec, arbitrary_types_allowed=True):
    """Hands a run the shared simulator, which has no `close` for the run to call."""

    simulator: SharedSimulator

    def build(self, slot: Slot) -> Simulator:
        return self.simulator
