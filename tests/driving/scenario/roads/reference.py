"""The rules as the specification words them, in plain SciPy and Shapely, to hold the fast ones against."""

import math
from itertools import combinations

import numpy as np
import shapely
from scipy.interpolate import splev, splprep


def spine_of(points):
    points = np.asarray(points, dtype=float)
    spacing = 1 / max(20, int(shapely.LineString(points).length))
    spline, _ = splprep(points.T, s=0, k=min(3, len(points) - 1))
    return np.column_stack(splev(np.arange(0, 1 + spacing, spacing), spline)).round(3)


def edges_of(spine, lane_width_m):
    steps = np.diff(spine, axis=0)
    steps = np.vstack([steps, steps[-1]])
    aside = np.column_stack([-steps[:, 1], steps[:, 0]]) / np.hypot(*steps.T)[:, None] * lane_width_m
    return spine + aside, spine - aside


def overlaps_itself(left, right):
    quads = shapely.polygons(np.stack([left[:-1], left[1:], right[1:], right[:-1]], axis=1))
    if not shapely.is_valid(quads).all():
        return True
    first, second = shapely.STRtree(quads).query(quads, "intersects")
    shared = shapely.intersection(quads[:-1], quads[1:])
    return bool((abs(first - second) > 1).any()) or any(side.geom_type != "LineString" for side in shared)


def min_radius_m(spine):
    radii = [math.inf]
    for i in range(len(spine) - 5):
        triangle = spine[i : i + 5 : 2]
        area = shapely.Polygon(triangle).area
        if 2 * area >= 1e-6:
            radii.append(math.prod(math.dist(a, b) for a, b in combinations(triangle, 2)) / (4 * area))
    return min(radii)


def broken_rule(spine, map_size, lane_width_m):
    left, right = edges_of(spine, lane_width_m)
    if min(left.min(), right.min()) <= 0 or max(left.max(), right.max()) >= map_size:
        return "Not entirely inside the map boundaries"
    if overlaps_itself(left, right):
        return "The road is self-intersecting"
    if shapely.LineString(spine).length <= 20:
        return "The road is not long enough."
    return "The road is too sharp" if min_radius_m(spine) * 3.280839895 < 47 else ""


def oob_share(spine, lane_width_m, corners):
    lane = shapely.Polygon(np.vstack([spine, edges_of(spine, lane_width_m)[1][::-1]]))
    box = shapely.Polygon(corners)
    return 1 - box.intersection(lane).area / box.area


def oob_distance(spine, lane_width_m, position):
    centre = shapely.LineString((spine + edges_of(spine, lane_width_m)[1]) / 2)
    return lane_width_m / 2 - centre.distance(shapely.Point(position))


def wandering_points(seed, count, step_m, turn_rad, start=(100, 100)):
    """Seeded road points whose heading drifts by about `turn_rad` a step."""
    rng = np.random.default_rng(seed)
    headings = rng.uniform(0, 2 * np.pi) + rng.normal(rng.normal(0, turn_rad), turn_rad, count).cumsum()
    steps = step_m * rng.uniform(0.5, 1.5, (count, 1)) * np.column_stack([np.cos(headings), np.sin(headings)])
    return start + steps.cumsum(axis=0)
