"""Candidate roads as curvature along the way, thousands at a time.

A station is one step of a road.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

import farm

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

STEP_M = 2.5
MAX_CURVATURE = 0.068  # The rules allow 0.0698; the rest absorbs the spline's overshoot and rounding.


@dataclass(frozen=True)
class Shapes:
    """Candidate roads: a row per road and a column per station, of which it uses the first `counts`.

    The heading at the start is inherited like the rest: some failures vanish when the road is turned.
    """

    genes: Floats
    counts: Indices
    headings_rad: Floats

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, rows: Indices | slice) -> "Shapes":
        return Shapes(self.genes[rows], self.counts[rows], self.headings_rad[rows])

    @cached_property
    def on_road(self) -> NDArray[np.bool_]:
        return np.arange(self.genes.shape[1]) < self.counts[:, None]

    @cached_property
    def curvatures(self) -> Floats:
        """The genes with their jumps eased, and 0 past the road's end."""
        padded = np.hstack([self.genes[:, :1], self.genes, self.genes[:, -1:]])
        return (0.2 * padded[:, :-2] + 0.6 * self.genes + 0.2 * padded[:, 2:]) * self.on_road

    def around(self, stations: Indices, behind: int, ahead: int) -> Floats:
        """Each road's curvatures around one station of it; 0 beyond its ends."""
        window = stations[:, None] + np.arange(-behind, ahead + 1)
        within = window.clip(0, self.genes.shape[1] - 1)
        return np.take_along_axis(self.curvatures, within, axis=1) * (window == within)


def join(*parts: Shapes) -> Shapes:
    """All the parts' roads, in order."""
    columns = zip(*((part.genes, part.counts, part.headings_rad) for part in parts), strict=True)
    return Shapes(*map(np.concatenate, columns))


def lay_out(shape: Shapes, run: farm.Run) -> farm.Road | None:
    """The first shape as a road in the map, or None if that would be invalid."""
    curvatures, heading_rad = shape.curvatures[0, : shape.counts[0]], shape.headings_rad[0]
    points = farm.road_from_curvatures(curvatures, STEP_M, heading_rad=heading_rad, spacing_m=STEP_M)
    fitted = farm.fit_into_map(points, run.setup.map_size, run.setup.lane_width_m)
    return None if fitted is None else run.validate(fitted).road
