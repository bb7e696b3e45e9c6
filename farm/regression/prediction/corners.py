"""Undoes the resampling of a road along the straight chords between its points.

Taken literally such a road has kinks that no car could follow; it stands for the curve through its corners.
"""

import numpy as np

from farm.driving.scenario.roads.points import Points

# Past these lengths, points in a line are a road's own straights.
_MAX_CHORD_M = 35.0
_MAX_SPACING_M = 6.0
_MIN_CHORDS = 4
# Rounding to millimetres bends a line by up to about this much.
_STRAIGHT_RAD = 0.002


def corners(points: Points) -> Points:
    """The corners of a finely subdivided polyline; the points themselves if they are anything else."""
    places = points[:, 0] + 1j * points[:, 1]
    steps = np.diff(places)
    straight = np.abs(np.angle(steps[1:] * np.conj(steps[:-1]))) < _STRAIGHT_RAD
    if 3 * straight.sum() < len(straight) or np.abs(steps).max() > _MAX_SPACING_M:
        return points
    # The first and last point of each chord. Two chords share a corner, or one step cuts it off.
    edges = np.diff(np.concatenate([[0], straight, [0]]))
    firsts, lasts = np.flatnonzero(edges > 0), np.flatnonzero(edges < 0) + 1
    if len(firsts) < _MIN_CHORDS or (np.append(firsts, len(steps)) - np.append(0, lasts)).max() > 1:
        return points
    chords, gaps = places[lasts] - places[firsts], places[firsts[1:]] - places[lasts[:-1]]
    if np.abs(chords).max() > _MAX_CHORD_M:
        return points
    crossing = (np.conj(chords[:-1]) * chords[1:]).imag
    share = (np.conj(gaps) * chords[1:]).imag / np.where(crossing == 0, np.inf, crossing)
    meetings = places[lasts[:-1]] + chords[:-1] * np.clip(share, 0, np.abs(gaps / chords[:-1]))
    found = np.concatenate([places[:1], meetings, places[-1:]])
    return np.column_stack([found.real, found.imag])
