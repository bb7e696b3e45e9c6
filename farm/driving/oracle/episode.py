"""Describes an out-of-bound episode: the stretch of road around it, its side and its features."""

from typing import Literal, NamedTuple

import numpy as np

from farm.driving.oracle.features import features_of
from farm.driving.oracle.records import Obe
from farm.driving.oracle.trace import Trace
from farm.driving.scenario.roads.points import Points
from farm.driving.scenario.roads.road import Road, interpolate

_REACH_M = 30.0
_SNAP_M = 0.55
# How many samples either way of the nearest piece of lane the car's projection is sought in.
_SEARCH_SAMPLES = 15


class _Projection(NamedTuple):
    point: Points
    step: int  # It lies between samples `step` and `step + 1`.
    side: Literal["left", "right"]


def describe_obe(road: Road, judged_trace: Trace) -> Obe:
    """Describe the OBE that is the trace's last observation."""
    x, y = float(judged_trace.x[-1]), float(judged_trace.y[-1])
    line = interpolate(road.points, decimals=4)
    projection = _project(line, np.array([x, y]), road.lane_width_m)
    segment = _segment_around(line, projection)
    features = features_of(segment, judged_trace, slice(_entry(segment, judged_trace), -1))
    return Obe(projection.side, segment.tobytes(), float(judged_trace.t[-1]), x, y, *features)


def _project(line: Points, car: Points, lane_width_m: float) -> _Projection:
    """The nearest point of the stretch of centre line whose lane the car has left."""
    samples = line[:, 0] + 1j * line[:, 1]
    steps = samples[1:] - samples[:-1]
    lengths = np.maximum(np.abs(steps), 1e-9)
    # The car as seen from each sample: ahead on the real axis, to the left on the imaginary one.
    seen = (complex(*car) - samples[:-1]) * steps.conjugate() / lengths
    ahead = seen.real.clip(0, lengths)
    # A car off the verge can be nearer to another stretch's centre line, but not to its lane.
    own = int(np.abs(seen - ahead + 0.5j * lane_width_m).argmin())
    first = max(0, own - _SEARCH_SAMPLES)
    step = first + int(np.abs(seen - ahead)[first : own + _SEARCH_SAMPLES + 1].argmin())
    point = line[step] + (line[step + 1] - line[step]) * (ahead[step] / lengths[step])
    return _Projection(point, step, "left" if seen[step].imag > -lane_width_m / 2 else "right")


def _segment_around(line: Points, projection: _Projection) -> Points:
    """The projection and the samples within 30 m either way, in road order."""
    point, step, _ = projection
    along = np.concatenate([[0.0], np.hypot(*(line[1:] - line[:-1]).T).cumsum()])
    at = along[step] + np.hypot(*(point - line[step]))
    # The competition measures the reach ahead from the last sample beside the projection.
    anchor = max(step, int(along.searchsorted(at + _SNAP_M)) - 1)
    start = min(step, int(along.searchsorted(at - _REACH_M, side="right")))
    end = max(step + 2, int(along.searchsorted(along[anchor] + _REACH_M)))
    on_a_sample = min(at - along[step], along[step + 1] - at) < 1e-9
    if on_a_sample:
        return line[start:end]
    return np.concatenate([line[start : step + 1], [point], line[step + 1 : end]])


def _entry(segment: Points, trace: Trace) -> int:
    """The first record of the car's last pass through the segment."""
    (x, y), (dx, dy) = segment[0], segment[1] - segment[0]
    ahead = (trace.x - x) * dx + (trace.y - y) * dy
    before = np.flatnonzero(ahead < -_SNAP_M * np.hypot(dx, dy))
    return int(before[-1]) + 1 if len(before) else 0
