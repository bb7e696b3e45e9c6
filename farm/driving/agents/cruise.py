"""The pedals of the agents that only steer."""

from __future__ import annotations

from farm.core.errors import InputError
from farm.driving.agents.interface import CarState, Controls

WITHOUT_LIMIT_KMH = 70.0
_PEDAL_PER_MPS = 0.3
_BRAKE_ABOVE_MPS = 0.5


class CruiseControl:
    """Holds `speed_kmh`, or else the setup's speed limit. It doesn't slow for bends."""

    def __init__(self, speed_kmh: float | None = None) -> None:
        self._speed_kmh = None if speed_kmh is None else positive("speed_kmh", speed_kmh)

    def controls(self, state: CarState, steering: float) -> Controls:
        """The given steering, with the pedals for this moment."""
        target_kmh = self._speed_kmh or state.setup.speed_limit_kmh or WITHOUT_LIMIT_KMH
        lacking_mps = target_kmh / 3.6 - state.speed_mps
        throttle, brake = max(lacking_mps, 0.0), max(-lacking_mps - _BRAKE_ABOVE_MPS, 0.0)
        return Controls(steering, _PEDAL_PER_MPS * throttle, _PEDAL_PER_MPS * brake)


def positive(name: str, value: object) -> float:
    """A parameter that must be a number above 0."""
    if not isinstance(value, (int, float)) or not value > 0:
        raise InputError(f"params.{name} is {value!r:.60}; give a number above 0.")
    return float(value)
