"""Candidate roads: drawn at random, or bred from others, and then cut to what the map has room for."""

import math

import numpy as np
from numpy.typing import NDArray

import farm
from farm_generators.surrogate.shapes import MAX_CURVATURE, STEP_M, Floats, Indices, Shapes

_MIN_STATIONS = 9
_MAX_LENGTH_M = 500
_LENGTH_PER_MAP = 2.0
_SECTIONS = 30
# For each kind of harsh road: the least and the most stations in a section, the share of sections that are
# straight, and the run-up as a share of the longest.
_HARSH = ((22, 32, 0.0, 0.0), (10, 24, 0.0, 0.0), (6, 28, 0.25, 0.0), (10, 28, 0.0, 1.0))
_COARSE = 3  # Room is checked at every so many stations.
_TURNS = np.exp(1j * np.radians([0, 30, 60]))


class Proposals:
    """Makes roads for one setup."""

    def __init__(self, setup: farm.Setup, rng: np.random.Generator) -> None:
        self._rng = rng
        self._room_m = setup.map_size - 2 * setup.lane_width_m - 2
        # Any nearer and the road overlaps itself, or its goal is reached from an earlier stretch.
        self._gap_m = max(2 * setup.lane_width_m, setup.lane_width_m + 8) + 1
        self._station = np.arange(int(min(_LENGTH_PER_MAP * setup.map_size, _MAX_LENGTH_M) / STEP_M))
        self._longest_run_up = 0.75 * min(self._room_m / STEP_M, len(self._station))

    def harsh(self, count: int, kind: int) -> Shapes:
        """Long roads that swing between the sharpest bends. Each kind in turn does so at another pace."""
        rng, size = self._rng, (8 * count, _SECTIONS)
        sides = (-1) ** (np.arange(_SECTIONS) + rng.integers(2, size=(size[0], 1)))
        levels = sides * rng.uniform(0.85, 1.1, size).clip(max=1) * MAX_CURVATURE
        shortest, longest, straights, run_up = _HARSH[kind % len(_HARSH)]
        levels, lengths = levels * (rng.random(size) >= straights), rng.uniform(shortest, longest, size)
        levels[:, 0], lengths[:, 0] = 0, run_up * self._longest_run_up
        drawn = self._chains(levels, lengths)
        return drawn[np.argsort(-drawn.counts, kind="stable")[:count]]

    def random(self, count: int) -> Shapes:
        """Chains of straights and bends. Half begin with a straight, on which the car gathers speed."""
        rng, size = self._rng, (count, _SECTIONS)
        lengths = rng.uniform(2, rng.uniform(8, 24, (count, 1)), size)
        levels = self._levels(size) * rng.uniform(0.4, 1.6, (count, 1)).clip(max=1)
        run_up = rng.random(count) < 0.5
        levels[run_up, 0] = 0
        lengths[run_up, 0] = rng.uniform(0, self._longest_run_up, run_up.sum())
        return self._chains(levels, lengths)

    def children(self, parents: Shapes, exits: Indices, count: int) -> Shapes:
        """Variations of parents, the first ones most, changed mainly around the stations where they fail."""
        rng, station = self._rng, self._station
        rows, others = (len(parents) * rng.random((2, count)) ** 2).astype(np.intp)
        genes, counts, focus = parents.genes[rows], parents.counts[rows, None], exits[rows, None]

        def sometimes(chance: float) -> NDArray[np.bool_]:
            return rng.random((count, 1)) < chance

        def noise(spread: float, chance: float) -> Floats:
            return rng.normal(0, spread, (count, 1)) * sometimes(chance)

        def somewhere() -> Floats:
            near = focus + rng.normal(-3, 9, (count, 1))
            return np.where(sometimes(0.7), near, rng.random((count, 1)) * counts)

        def stretch() -> NDArray[np.bool_]:
            return np.abs(station - somewhere()) < rng.uniform(1, 7, (count, 1))

        def delayed(rows_of_genes: Floats, shift: Indices) -> Floats:
            return np.take_along_axis(rows_of_genes, (station - shift).clip(0, station[-1]), axis=1)

        # One section gets longer or shorter.
        shift, start = np.rint(noise(3, 0.4)).astype(np.intp), somewhere()
        genes, counts = np.where(station >= start, delayed(genes, shift), genes), counts + shift
        # Another parent's way to its failure follows, for a second chance, or replaces the approach.
        spliced, seam = sometimes(0.25), (somewhere() + 10 * sometimes(0.7)).astype(np.intp)
        shift = seam + rng.integers(4, 36, (count, 1)) - exits[others, None]
        genes = np.where(spliced & (station >= seam), delayed(parents.genes[others], shift), genes)
        counts = np.where(spliced, parents.counts[others, None] + shift, counts)
        # Bends are redrawn, nudged, scaled, capped or mirrored, and the end moves.
        genes = np.where(sometimes(0.5) & stretch(), self._levels((count, 1)), genes)
        genes = (genes + stretch() * noise(0.015, 0.5)) * (1 + noise(0.12, 0.3))
        cap = np.where(sometimes(0.15), rng.uniform(0.4, 1, (count, 1)), 1) * MAX_CURVATURE
        genes = genes.clip(-cap, cap) * np.where(sometimes(0.1), -1, 1)
        counts = counts + np.rint(noise(12, 0.3)).astype(np.intp)
        counts = np.where(sometimes(0.15), focus + 1 + rng.geometric(0.3, (count, 1)), counts)
        return self._fitted(genes, counts[:, 0], parents.headings_rad[rows] + noise(1.5, 0.15)[:, 0])

    def shortened(self, parents: Shapes, exits: Indices, count: int) -> Shapes:
        """Random parents that end just after the stations where they fail."""
        rows = self._rng.integers(len(parents), size=count)
        counts = np.minimum(exits[rows] + self._rng.integers(3, 6, count), parents.counts[rows])
        return Shapes(parents.genes[rows], counts.clip(_MIN_STATIONS), parents.headings_rad[rows])

    def _levels(self, size: tuple[int, int]) -> Floats:
        """Curvatures of all sizes, with extra weight on straights and on the sharpest bends."""
        levels = self._rng.uniform(-1.25, 1.25, size).clip(-1, 1) * MAX_CURVATURE
        return levels * (self._rng.random(size) > 0.15)

    def _chains(self, levels: Floats, lengths: Floats) -> Shapes:
        section = (self._station[:, None] >= lengths.cumsum(axis=1)[:, None, :-1]).sum(axis=2)
        counts = np.full(len(levels), len(self._station))
        headings_rad = self._rng.uniform(0, math.tau, len(levels))
        return self._fitted(np.take_along_axis(levels, section, axis=1), counts, headings_rad)

    def _fitted(self, genes: Floats, counts: Indices, headings_rad: Floats) -> Shapes:
        """The roads, each ended before it would leave the map or run into itself, by a quick guess."""
        angles = headings_rad[:, None] + STEP_M * genes.cumsum(axis=1)[:, _COARSE // 2 :: _COARSE]
        line = np.pad(np.exp(1j * angles).cumsum(axis=1) * STEP_M * _COARSE, ((0, 0), (1, 0)))
        turned = line * _TURNS[:, None, None]
        sides = np.array([turned.real, turned.imag])
        spans_m = np.maximum.accumulate(sides, axis=3) - np.minimum.accumulate(sides, axis=3)
        blocked = spans_m.max(axis=0).min(axis=0) > self._room_m
        x, y = sides[:, 0].transpose(0, 2, 1).copy()
        for apart in range(math.ceil(math.pi / MAX_CURVATURE / STEP_M / _COARSE), len(x)):
            squares = (x[apart:] - x[:-apart]) ** 2 + (y[apart:] - y[:-apart]) ** 2
            blocked.T[apart:] |= squares < self._gap_m**2
        room = (np.logical_and.accumulate(~blocked, axis=1).sum(axis=1) - 1) * _COARSE
        return Shapes(genes, np.minimum(counts, room).clip(_MIN_STATIONS, genes.shape[1]), headings_rad)
