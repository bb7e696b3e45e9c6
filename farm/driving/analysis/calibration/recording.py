"""One test as BeamNG drove it, and how a simulated drive differs from it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from farm.driving.oracle.trace import Samples
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.builtin.course import lane_coordinates


class Track(NamedTuple):
    """A drive's observations. Speed and steering are NaN where they weren't logged."""

    x: Samples
    y: Samples
    speed_mps: Samples
    steering: Samples


@dataclass(frozen=True, eq=False)
class Recording:
    """A recorded test. Its `source` is a way of making tests, and its `group` a run of related roads."""

    id: str
    source: str
    group: str
    road: Road
    setup: Setup
    failed: bool
    max_oob: float | None = None
    track: Track | None = None

    @cached_property
    def along_road(self) -> Samples:
        """Rows of progress, lateral offset, speed and steering; no columns without a track."""
        if self.track is None:
            return np.empty((4, 0))
        x, y, speed, steering = self.track
        return np.array([*lane_coordinates(self.road.lane_centre, x, y), speed, steering])

    def errors(self, track: Track) -> Samples:
        """Rows of offset, speed and steering: `track`'s less the real ones, at the same places."""
        progress, offsets = lane_coordinates(self.road.lane_centre, track.x, track.y)
        real = self.along_road
        simulated = [np.interp(real[0], progress, row) for row in (offsets, track.speed_mps, track.steering)]
        return np.array(simulated) - real[1:]


def by_source(recordings: list[Recording]) -> dict[str, list[Recording]]:
    """The recordings of each source, in the order of the sources' names."""
    sources: dict[str, list[Recording]] = {name: [] for name in sorted({one.source for one in recordings})}
    for recording in recordings:
        sources[recording.source].append(recording)
    return sources
