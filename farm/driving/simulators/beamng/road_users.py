"""Keeps a scenario's vehicles and props where the farm's script has their road users.

In complex numbers: a place is x + iy, and an extent is its length + i times its width.
"""

from __future__ import annotations

import cmath
import math
from typing import TYPE_CHECKING, NamedTuple

from farm.core.errors import SimulatorFault
from farm.driving.simulators.beamng.samples import CORNERS, Sample
from farm.driving.simulators.beamng.scenario import bodies_of, ground_z_m, rotation_of

if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import SimpleNamespace

    from farm.driving.agents.interface import RoadUser
    from farm.driving.scenario.roads.road import Road
    from farm.driving.simulators.beside import Call

_OFF_M, _TURNED_DEG = 1.0, 10.0

Move = tuple[str, tuple[float, float, float], tuple[float, float, float, float]]
"""A body's name, position and rotation."""


class _Shape(NamedTuple):
    """A body as measured from the point that is placed, which is `height_m` above the ground."""

    middle: complex
    extent: complex
    height_m: float


class RoadUsers:
    """The bodies of a loaded scenario. Each vehicle is measured first, where it is parked."""

    def __init__(self, options: SimpleNamespace, call: Call, road: Road) -> None:
        self._call, self._ground_z_m = call, ground_z_m(options)
        self._interval_s = options.steps_per_sample * options.step_s
        self._bodies = bodies_of(road, self._ground_z_m)
        self._shapes = [self._measure(body) for body in self._bodies]
        self._sent: dict[str, Move] = {}
        self._unchecked: dict[str, tuple[complex, complex]] | None = {}

    def moves(self, others: Sequence[RoadUser], car: Sample) -> list[Move]:
        """What puts them where they will be at the next observation. They stand still until then."""
        moves = []
        for other, body, shape in zip(others, self._bodies, self._shapes, strict=False):
            facing = cmath.rect(1, other.heading_rad)
            middle = complex(other.x, other.y) + facing * other.speed_mps * self._interval_s
            # A model is not the size of its box. Its sides towards the car are the ones that must agree.
            to_car = (complex(car.x, car.y) - middle) / facing
            along = _flush(to_car.real, other.length_m, shape.extent.real)
            middle += facing * complex(along, _flush(to_car.imag, other.width_m, shape.extent.imag))
            point = middle - facing * shape.middle
            position = point.real, point.imag, self._ground_z_m + shape.height_m
            move = body.name, position, rotation_of(other.heading_rad)
            if move != self._sent.get(body.name):
                self._sent[body.name] = move
                moves.append(move)
            if body.model and self._unchecked is not None:
                self._unchecked[body.name] = middle, facing
        return moves

    def check_once(self) -> None:
        """After the first moves: raise `SimulatorFault` unless each vehicle is where it was sent."""
        expected, self._unchecked = self._unchecked or {}, None
        for name, (middle, facing) in expected.items():
            found, along, _, _ = self._box_of(name)
            off_m, turned_deg = abs(found - middle), abs(math.degrees(cmath.phase(along / facing)))
            if not (off_m <= _OFF_M and turned_deg <= _TURNED_DEG):
                raise SimulatorFault(
                    f"set-up error: a road user is {off_m:.1f} m and {turned_deg:.0f} degrees from the pose "
                    "that was sent"
                )

    def _measure(self, body: SimpleNamespace) -> _Shape:
        if not body.model:
            return _Shape(0j, complex(*body.size_m[:2]), body.size_m[2] / 2)
        middle, along, across, bottom_m = self._box_of(body.name)
        offset = (middle - complex(*body.position[:2])) / (along / abs(along))
        return _Shape(offset, complex(abs(along), abs(across)), body.position[2] - bottom_m)

    def _box_of(self, name: str) -> tuple[complex, complex, complex, float]:
        """A vehicle's middle, its sides forwards and across, and the height of its bottom."""
        corners = self._call("box_of", name)
        rear_left, rear_right, front_right, front_left = (complex(*corners[one][:2]) for one in CORNERS)
        middle, bottom_m = (rear_right + front_left) / 2, min(corners[one][2] for one in CORNERS)
        return middle, front_right - rear_right, rear_left - rear_right, bottom_m


def _flush(to_car_m: float, box_m: float, model_m: float) -> float:
    """How far to shift a model on one axis, for it to end where its box does on the car's side."""
    return min(max(2 * to_car_m / box_m, -1.0), 1.0) * (box_m - model_m) / 2
