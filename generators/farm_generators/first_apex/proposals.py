"""Candidate roads of up to 200 m: drawn at random, or bred from others."""

import math

import numpy as np
from numpy.typing import NDArray

from farm_generators.surrogate.shapes import MAX_CURVATURE, STEP_M, Floats, Shapes

_MIN_STATIONS = 10
_MAX_LENGTH_M = 200
_SECTIONS = 12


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


def _levels(rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
    """Curvatures of all sizes, with extra weight on straights and on the sharpest bends."""
    levels = rng.uniform(-1.25, 1.25, shape).clip(-1, 1) * MAX_CURVATURE
    return levels * (rng.random(shape) > 0.15)
