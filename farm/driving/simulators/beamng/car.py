"""The loaded scenario's car, on either side of the pipe. It needs only NumPy."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from farm.core.errors import SimulatorFault
from farm.driving.simulators.beamng.road_users import RoadUsers
from farm.driving.simulators.beamng.samples import SampleChecks, read_sample
from farm.driving.simulators.beamng.scenario import ground_z_m, lens_of

if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import SimpleNamespace

    import numpy as np
    from numpy.typing import NDArray

    from farm.driving.agents.interface import Camera, Controls, RoadUser
    from farm.driving.scenario.roads.road import Road
    from farm.driving.scenario.setup import Setup
    from farm.driving.simulators.beside import Call

# A camera has no picture until it has rendered once.
_CAMERA_WARM_UP_S = 2.0
_STANDING_MPS = 0.5


class BeamngCar:
    """A `SteppedCar`. `options` are the spec's, and `call` reaches the dialect."""

    def __init__(self, options: SimpleNamespace, call: Call, road: Road, setup: Setup) -> None:
        self._options, self._call = options, call
        self._checks = SampleChecks(options, road)
        self._users = RoadUsers(options, call, road) if road.scenario else None
        self._others: Sequence[RoadUser] = ()
        self._mounted_at: float | None = None
        self._admit(call("observe"))

    def observe(self) -> dict[str, Any]:
        return self._now._asdict()

    def show(self, others: Sequence[RoadUser]) -> None:
        self._others = others

    def frame(self, camera: Camera) -> NDArray[np.uint8] | None:
        """The latest picture of the camera, which the first call mounts; None until it has rendered one."""
        if self._mounted_at is None:
            self._call("mount", lens_of(camera, self._options))
            self._mounted_at = self._now.t
        frame = self._call("frame")
        if frame is None and self._now.t - self._mounted_at >= _CAMERA_WARM_UP_S:
            raise SimulatorFault("the camera gives no picture. Raise the graphics quality above Lowest")
        return frame

    def step(self, controls: Controls | None) -> None:
        inputs = controls and controls._asdict() | {"parkingbrake": 0.0}
        if inputs and self._users and inputs["brake"] and self._now.speed_mps < _STANDING_MPS:
            # The gearbox would take a held brake for a wish to reverse, and scenarios make cars wait.
            inputs |= {"brake": 0.0, "parkingbrake": 1.0}
        moves = self._users.moves(self._others, self._now) if self._users else []
        self._admit(self._call("advance", self._options.steps_per_sample, inputs, moves))
        if self._users and moves:
            self._users.check_once()

    def _admit(self, reading: tuple[Any, Any]) -> None:
        self._now = self._checks.admit(read_sample(*reading, ground_z_m(self._options)))
