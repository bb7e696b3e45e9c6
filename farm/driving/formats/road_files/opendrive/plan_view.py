"""OpenDRIVE's reference line, and the road points that reproduce it."""

import math
from xml.etree.ElementTree import Element

import numpy as np
import shapely

from farm.core.errors import InputError
from farm.driving.formats.road_files.pipeline import MAX_ROAD_POINTS
from farm.driving.formats.road_files.values import number
from farm.driving.scenario.roads.points import Points, Values
from farm.driving.scenario.roads.road import interpolate

# On a road: its last piece is what the competition's sampling adds past the last road point. Earlier
# exports have the mark on the piece itself.
OVERSHOOT = "sdc-farm:overshoot"

_FAITHFUL_WITHIN_M = 0.05
# Editors leave slivers between pieces, whose two ends would be one road point given twice.
_LEAST_PIECE_M = 1e-3
_STEP_M = 0.25
_SPACING_M = 2.0
_MAX_STEPS = 100_000


def road_points(road: Element, where: str) -> Points:
    """The starts of the pieces if a spline through them follows the line; otherwise even samples of it."""
    mark = f"{{*}}userData[@code='{OVERSHOOT}']"
    geometries = [piece for piece in road.findall("{*}planView/{*}geometry") if piece.find(mark) is None]
    if road.find(mark) is not None:
        geometries = geometries[:-1]
    lengths = [_attribute(piece, "length", where) for piece in geometries]
    if not all(0 <= length < math.inf for length in lengths):
        return np.full((2, 2), math.nan)
    step_m = max(_STEP_M, sum(lengths) / _MAX_STEPS)
    with np.errstate(all="ignore"):
        pieces = [
            _sample(piece, np.linspace(0, length, 3 + int(length / step_m)), f"{where}, geometry {count}")
            for count, (piece, length) in enumerate(zip(geometries, lengths, strict=True), 1)
            if length > _LEAST_PIECE_M
        ]
        if not pieces:
            return np.empty((0, 2))
        corners = np.array([*(piece[0] for piece in pieces), pieces[-1][-1].round(10)])
        line = np.concatenate([*(piece[:-1] for piece in pieces), pieces[-1][-1:]])
        along = _distances_along(line)
    if not np.isfinite(along[-1]):
        return np.full((2, 2), math.nan)
    if len(corners) <= MAX_ROAD_POINTS and _follows(corners, line):
        return corners
    runners = np.linspace(0, along[-1], min(MAX_ROAD_POINTS, 2 + int(along[-1] / _SPACING_M)))
    return np.column_stack([np.interp(runners, along, line[:, axis]) for axis in (0, 1)])


def _follows(corners: Points, line: Points) -> bool:
    try:
        spine = interpolate(corners)
    except InputError:
        return False
    probes = shapely.points(line[:: 1 + len(line) // 500])
    with np.errstate(all="ignore"):
        return bool(shapely.distance(shapely.linestrings(spine), probes).max() <= _FAITHFUL_WITHIN_M)


def _distances_along(line: Points) -> Values:
    return np.concatenate([[0.0], np.hypot(*np.diff(line, axis=0).T).cumsum()])


def _sample(geometry: Element, s: Values, where: str) -> Points:
    x, y, heading = (_attribute(geometry, name, where) for name in ("x", "y", "hdg"))
    placed = complex(x, y) + _shape(geometry, s, where) * np.exp(1j * heading)
    return np.column_stack([placed.real, placed.imag])


def _shape(geometry: Element, s: Values, where: str) -> np.ndarray:
    """Points u + iv in the piece's own frame, at the distances `s` along it."""
    for shape in geometry:
        kind = shape.tag.rpartition("}")[2]
        if kind == "line":
            return s + 0j
        if kind == "arc":
            half_turn = _attribute(shape, "curvature", where) * s / 2
            return s * np.sinc(half_turn / np.pi) * np.exp(1j * half_turn)
        if kind == "spiral":
            start, end = _attribute(shape, "curvStart", where), _attribute(shape, "curvEnd", where)
            middle = (s[1:] + s[:-1]) / 2
            heading = start * middle + (end - start) * middle**2 / (2 * s[-1])
            return np.concatenate([[0], (np.diff(s) * np.exp(1j * heading)).cumsum()])
        if kind == "poly3":
            # The piece ends where its arc, not u, reaches the length.
            along = _distances_along(np.column_stack([s, _cubic(shape, "", s, where)]))
            u = np.interp(s, along, s)
            return u + 1j * _cubic(shape, "", u, where)
        if kind == "paramPoly3":
            p = s if shape.get("pRange", "").lower() == "arclength" else s / s[-1]
            return _cubic(shape, "U", p, where) + 1j * _cubic(shape, "V", p, where)
    raise InputError(f"{where}: Expected a line, arc, spiral, poly3 or paramPoly3.")


def _cubic(shape: Element, axis: str, p: Values, where: str) -> Values:
    a, b, c, d = (_attribute(shape, letter + axis, where) for letter in "abcd")
    return a + p * (b + p * (c + p * d))


def _attribute(element: Element, name: str, where: str) -> float:
    if (value := number(element.get(name))) is None:
        raise InputError(f"{where}: The attribute '{name}' is missing or not a number.")
    return value
