"""Candidate roads as curvature along the way, thousands at a time."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

import farm

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

STEP_M = 2.5
MAX_CURVATURE = 0.068  # The rules allow 0.0698; the rest absorbs the spline's overshoot and rounding.
_MIN_STATIONS = 10
_MAX_LENGTH_M = 200
_SECTIONS = 12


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

    @cached_property
    def directions(self) -> NDArray[np.complex128]:
        """Unit vectors as x + iy, and 0 past the road's end."""
        angles = self.headings_rad[:, None] + STEP_M * self.curvatures.cumsum(axis=1)
        return np.exp(1j * angles) * self.on_road

    def around(self, stations: Indices, behind: int, ahead: int) -> Floats:
        """Each road's curvatures around one station of it; 0 beyond its ends."""
        window = stations[:, None] + np.arange(-behind, ahead + 1)
        within = window.clip(0, self.genes.shape[1] - 1)
        return np.take_along_axis(self.curvatures, within, axis=1) * (window == within)


def join(*parts: Shapes) -> Shapes:
    """All the parts' roads, in order."""
    columns = zip(*((part.genes, part.counts, part.headings_rad) for part in parts), strict=True)
    return Shapes(*map(np.concatenate, columns))


def station_count(map_size: int) -> int:
    """How many stations the longest road has."""
    return int(min(0.9 * map_size, _MAX_LENGTH_M) / STEP_M)


def random_shapes(rng: np.random.Generator, count: int, stations: int) -> Shapes:
    """Chains of straights and bends. Half begin with a straight, on which the car gathers speed."""
    lengths = rng.uniform(2, rng.uniform(6, 20, (count, 1)), (count, _SECTIONS))
    levels = _levels(rng, (count, _SECTIONS))
    run_up = rng.random(count) < 0.5
    levels[run_up, 0] = 0
    lengths[run_up, 0] = rng.uniform(0, 0.7 * stations, run_up.sum())
    section = (np.arange(stations)[:, None] >= lengths.cumsum(axis=1)[:, None, :-1]).sum(axis=2)
    counts = rng.integers(_MIN_STATIONS, stations + 1, count)
    return Shapes(np.take_along_axis(levels, section, axis=1), counts, rng.uniform(0, math.tau, count))


def vary(parents: Shapes, rng: np.random.Generator, count: int) -> Shapes:
    """Children of random parents: re-timed, spliced, partly redrawn, scaled, mirrored, cut or turned."""
    chosen = parents[rng.integers(len(parents), size=count)]
    station = np.arange(chosen.genes.shape[1])

    def sometimes(chance: float) -> NDArray[np.bool_]:
        return rng.random((count, 1)) < chance

    def noise(spread: float, chance: float = 1.0) -> Floats:
        return rng.normal(0, spread, (count, 1)) * sometimes(chance)

    def anywhere() -> Floats:
        return rng.random((count, 1)) * chosen.counts[:, None]

    def stretch() -> NDArray[np.bool_]:
        return np.abs(station - anywhere()) < rng.uniform(1, 7, (count, 1))

    shift = np.rint(noise(4, 0.4)).astype(np.intp)
    source = np.where(station >= anywhere(), station - shift, station).clip(0, station[-1])
    genes = np.take_along_axis(chosen.genes, source, axis=1)
    donors = parents.genes[rng.integers(len(parents), size=count)]
    genes = np.where(sometimes(0.1) & (station >= anywhere()), donors, genes)
    genes = np.where(sometimes(0.6) & stretch(), _levels(rng, (count, 1)), genes)
    genes = (genes + stretch() * noise(0.015, 0.5)) * (1 + noise(0.12, 0.3)) * np.where(sometimes(0.1), -1, 1)
    counts = chosen.counts + (shift + np.rint(noise(6, 0.3)).astype(np.intp))[:, 0]
    return Shapes(
        genes.clip(-MAX_CURVATURE, MAX_CURVATURE),
        counts.clip(_MIN_STATIONS, len(station)),
        chosen.headings_rad + noise(1.5, 0.15)[:, 0],
    )


def keeps_clear(shapes: Shapes, lane_width_m: float) -> NDArray[np.bool_]:
    """A quick guess at which roads don't run into themselves."""
    every = 4
    line = np.where(shapes.on_road, shapes.directions.cumsum(axis=1) * STEP_M, np.nan)[:, ::every]
    half_loop = math.ceil(math.pi / MAX_CURVATURE / STEP_M / every)
    first, second = np.triu_indices(line.shape[1], half_loop)
    return ~(np.abs(line[:, first] - line[:, second]) < 2 * lane_width_m + 2).any(axis=1)


def lay_out(shape: Shapes, run: farm.Run) -> farm.Road | None:
    """The first shape as a road in the map, or None if that would be invalid."""
    curvatures, heading_rad = shape.curvatures[0, : shape.counts[0]], shape.headings_rad[0]
    points = farm.road_from_curvatures(curvatures, STEP_M, heading_rad=heading_rad, spacing_m=STEP_M)
    fitted = farm.fit_into_map(points, run.setup.map_size, run.setup.lane_width_m)
    return None if fitted is None else run.validate(fitted).road


def _levels(rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
    """Curvatures of all sizes, with extra weight on straights and on the sharpest bends."""
    levels = rng.uniform(-1.25, 1.25, shape).clip(-1, 1) * MAX_CURVATURE
    return levels * (rng.random(shape) > 0.15)
