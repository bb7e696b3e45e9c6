"""Tells OBEs that are one failure found again from those that are new.

Two OBEs are the same failure if the car left on the same side, and either the road that led there or the
road around the exit is the same. The first catches a copy with another tail, the second a copy with
another start. The short approach that both share would not do: unrelated bends often agree along it.
Roads are compared after the best move and turn, and after sliding one along the other, because a
repeated drive may be seen out of its lane a sample earlier or later.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from farm.core.errors import InputError
from farm.driving.oracle.records import Obe
from farm.driving.scenario.roads.points import Points, unpack_points
from farm.driving.scenario.roads.road import interpolate

TOLERANCE_M = 0.05
"""The root mean square distance up to which two pieces of road coincide."""

# Metres along the road from the exit: the way there, and the surroundings.
_STATIONS_M = np.array([np.linspace(-90, 0, 19), np.linspace(-27, 27, 19)])
_SLIDES_M = np.linspace(-3, 3, 61)
_UNSLID = len(_SLIDES_M) // 2
_LIMIT_M = TOLERANCE_M * _STATIONS_M.shape[1] ** 0.5


def originals(obes: Sequence[Obe], roads: Sequence[Points]) -> list[int]:
    """For each OBE, in the order found, the position of the one that it repeats, or else its own."""
    found = list(range(len(obes)))
    for side in {obe.side for obe in obes}:
        members = [position for position, obe in enumerate(obes) if obe.side == side]
        known = _KnownFailures(len(members))
        for position in members:
            slid = _slid_pieces(obes[position], roads[position])
            if slid is not None:
                found[position] = known.match_or_add(slid, position)
    return found


class _KnownFailures:
    def __init__(self, capacity: int) -> None:
        self._pieces = np.empty((capacity, *_STATIONS_M.shape), dtype=complex)
        self._norms = np.empty((capacity, len(_STATIONS_M)))
        self._positions: list[int] = []

    def match_or_add(self, slid: NDArray[np.complex128], position: int) -> int:
        count, norms = len(self._positions), np.linalg.norm(slid, axis=1)
        for window, (pieces, own) in enumerate(zip(slid, norms, strict=True)):
            # No turn brings two pieces nearer than their norms differ, which rules out most.
            known = self._norms[:count, window]
            near = np.flatnonzero((known >= own.min() - _LIMIT_M) & (known <= own.max() + _LIMIT_M))
            # Procrustes in the complex plane: the least squared distance over all turns.
            overlap = np.abs(self._pieces[near, window] @ pieces.conj())
            misfit = (own**2 - 2 * overlap).min(axis=1) + known[near] ** 2
            if len(near) and misfit.min() <= _LIMIT_M**2:
                return self._positions[near[misfit.argmin()]]
        self._pieces[count], self._norms[count] = slid[..., _UNSLID], norms[:, _UNSLID]
        self._positions.append(position)
        return position


def _slid_pieces(obe: Obe, road: Points) -> NDArray[np.complex128] | None:
    """Centred complex points by window, runner and slide. None where there is no road to compare."""
    try:
        line = interpolate(road)
    except InputError:  # Some imported failures come with a segment alone.
        line = unpack_points(obe.segment)
    if len(line) < 2 or not np.isfinite(line).all():
        return None
    points = line[:, 0] + 1j * line[:, 1]
    along = np.concatenate([[0.0], np.abs(np.diff(points)).cumsum()])
    car = complex(obe.x, obe.y)
    if np.isfinite(car):
        runners = along[np.abs(points - car).argmin()] + _STATIONS_M
    else:  # Where the exit wasn't recorded, only the whole road can tell.
        runners = np.broadcast_to(np.linspace(0, along[-1], _STATIONS_M.shape[1]), _STATIONS_M.shape)
    slid = np.interp(runners[..., None] + _SLIDES_M, along, points)
    return slid - slid.mean(axis=1, keepdims=True)
