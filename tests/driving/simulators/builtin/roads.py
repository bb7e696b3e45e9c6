"""Roads for the simulator's tests."""

import numpy as np

from farm.driving.scenario.roads.validity import validate


def points_of(curvatures, step_m=10.03, heading=1.0):
    headings = heading + np.cumsum(curvatures) * step_m
    points = np.cumsum(step_m * np.column_stack([np.cos(headings), np.sin(headings)]), axis=0)
    return points - points.min(axis=0) + 20


def road_of(curvatures, lane_width_m=4.0, **options):
    return validate(points_of(curvatures, **options), 1000, lane_width_m).road


def winding_roads(count, lane_width_m=4.0):
    """The same shapes at any lane width."""
    rng, roads = np.random.default_rng(1), []
    while len(roads) < count:
        curvatures = np.convolve(rng.uniform(-0.12, 0.12, 19), np.ones(3) / 3, "valid")
        if road_of(curvatures, 5.0):
            roads.append(road_of(curvatures, lane_width_m))
    return roads
