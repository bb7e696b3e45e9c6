"""What an agent sees and what it answers, the same on every simulator."""

from __future__ import annotations

from dataclasses import dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, NamedTuple

from farm.core.errors import InputError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from farm.driving.scenario.roads.road import Road
    from farm.driving.scenario.setup import Setup

MAX_PIXELS = 4096
MAX_SIGNALS, MAX_SIGNAL_NAME = 16, 40


@dataclass(frozen=True)
class Camera:
    """What an agent's `camera` attribute asks for. The position is relative to the car's own."""

    width: int = 320
    height: int = 160
    fov_y_deg: float = 70.0
    ahead_m: float = 1.7
    left_m: float = 0.3
    up_m: float = 1.0

    def __post_init__(self) -> None:
        if not all(isinstance(side, int) and 0 < side <= MAX_PIXELS for side in (self.width, self.height)):
            raise InputError(f"A camera's width and height are whole numbers from 1 to {MAX_PIXELS}.")
        if not 0 < self.fov_y_deg < 180:
            raise InputError(f"A camera's fov_y_deg lies between 0 and 180; it is {self.fov_y_deg}.")


class RoadUser(NamedTuple):
    """Somebody else on the road, as a box. `x` and `y` are its middle."""

    name: str
    kind: str
    x: float
    y: float
    heading_rad: float
    speed_mps: float
    length_m: float
    width_m: float


@dataclass(frozen=True)
class CarState:
    """What an agent sees. `heading_rad` runs anticlockwise from +x; `frame` is RGB, (height, width, 3)."""

    t: float
    x: float
    y: float
    heading_rad: float
    speed_mps: float
    road: Road
    setup: Setup
    frame: NDArray[np.uint8] | None = None
    # The test's, and the same for every agent.
    seed: int = 0
    others: tuple[RoadUser, ...] = ()
    # The car's own. In a scenario, x and y are the middle of this box.
    length_m: float = 4.685
    width_m: float = 2.039
    signals: dict[str, float] = field(default_factory=dict, repr=False, compare=False)

    def log(self, **numbers: float) -> None:
        """Store the agent's own signals with this moment of the trace. Playback plots them."""
        for name, value in numbers.items():
            number = value.item() if getattr(value, "size", None) == 1 else value  # type: ignore[attr-defined]
            if not isinstance(number, Real):
                raise InputError(f"state.log takes numbers, and {name:.40} is {value!r:.60}.")
            self.signals[name] = float(number)


class Controls(NamedTuple):
    """An agent's answer: steering from −1 (full left) to 1 (full right), pedals from 0 to 1."""

    steering: float = 0.0
    throttle: float = 0.0
    brake: float = 0.0
