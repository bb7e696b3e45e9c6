"""Draws other road users into a camera's picture, as upright boxes."""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from farm.driving.agents.interface import RoadUser
from farm.driving.scenario.roads.points import Values
from farm.driving.scenario.script import SIZES

_COLOURS = {
    "car": (176, 40, 44),
    "truck": (220, 220, 224),
    "bus": (226, 178, 40),
    "motorbike": (36, 36, 44),
    "pedestrian": (40, 70, 170),
    "obstacle": (236, 120, 30),
}
_NEAREST_M = 0.1
# Anticlockwise from the rear left, so the sides are the rear, the right, the front and the left.
_CORNERS, _SHADES = ((-1, 1), (-1, -1), (1, -1), (1, 1)), (0.9, 0.7, 1.0, 0.7)


class Eye(NamedTuple):
    """A level camera: its place on the map and above it, its heading, and its focal length in pixels."""

    place: complex
    heading_rad: float
    up_m: float
    focal: float


def with_road_users(
    picture: NDArray[np.uint8],
    others: Sequence[RoadUser],
    eye: Eye,
    light: float,
    haze: Values,
    visibility_m: float,
) -> NDArray[np.uint8]:
    """The picture with the sides that face the eye, the furthest first."""
    image = Image.fromarray(picture)
    pen, ahead = ImageDraw.Draw(image), cmath.rect(1, -eye.heading_rad)
    for other in sorted(others, key=lambda other: -abs(complex(other.x, other.y) - eye.place)):
        middle, turn = (
            (complex(other.x, other.y) - eye.place) * ahead,
            cmath.rect(1, other.heading_rad) * ahead,
        )
        corners = [middle + complex(x * other.length_m, y * other.width_m) / 2 * turn for x, y in _CORNERS]
        fading, height_m = math.exp(-abs(middle) / visibility_m), SIZES[other.kind][2]  # type: ignore[index]
        for start, end, shade in zip(corners, corners[1:] + corners[:1], _SHADES, strict=True):
            if (start.conjugate() * end).imag >= 0 or max(start.real, end.real) <= _NEAREST_M:
                continue
            start, end = _in_front(start, end), _in_front(end, start)
            outline = [
                (
                    image.width / 2 - eye.focal * at.imag / at.real,
                    image.height / 2 + eye.focal * (eye.up_m - z) / at.real,
                )
                for at, z in ((start, 0), (end, 0), (end, height_m), (start, height_m))
            ]
            colour = fading * light * shade * np.array(_COLOURS[other.kind]) + (1 - fading) * haze
            pen.polygon(outline, fill=tuple(colour.round().astype(int).tolist()))
    return np.array(image)


def _in_front(point: complex, towards: complex) -> complex:
    if point.real >= _NEAREST_M:
        return point
    return point + (towards - point) * (_NEAREST_M - point.real) / (towards.real - point.real)
