"""The baseline: valid roads drawn without looking at any result."""

import math

import numpy as np

import farm
from farm_generators.common import BATCH, Points

_MAX_CURVATURE = 0.06  # Leaves room below the rules' limit for the spline's overshoot.
_ARC_M = (10.0, 40.0)
_MAX_LENGTH_M = 1000.0


def search(run: farm.Run) -> None:
    """Valid random roads, or parameters drawn from a setup's distributions: the baseline for a search."""
    while run.space is not None:
        run.execute_many(run.space.draw(run.rng, BATCH))
    while True:
        run.execute_many([random_road(run) for _ in range(BATCH)])


def random_road(run: farm.Run) -> Points:
    """A valid chain of arcs, half to one and a half times as long as the map is wide."""
    rng, setup = run.rng, run.setup
    while True:
        length_m = min(rng.uniform(0.5, 1.5) * setup.map_size, _MAX_LENGTH_M)
        lengths = rng.uniform(*_ARC_M, math.ceil(length_m / np.mean(_ARC_M)))
        points = farm.road_from_curvatures(
            rng.uniform(-_MAX_CURVATURE, _MAX_CURVATURE, len(lengths)),
            lengths * length_m / lengths.sum(),
            heading_rad=rng.uniform(0, math.tau),
        )
        road = farm.fit_into_map(points, setup.map_size, setup.lane_width_m)
        if road is not None and run.validate(road).valid:
            return road
