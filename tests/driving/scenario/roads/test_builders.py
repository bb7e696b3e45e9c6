import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import BPoly
from scipy.spatial.distance import pdist

from farm.core.errors import InputError
from farm.driving.scenario.roads.builders import (
    bezier_road,
    catmull_rom_road,
    fit_into_map,
    road_from_curvatures,
)
from farm.driving.scenario.roads.validity import OUTSIDE_MAP, validate

ZIGZAG = np.array([(0, 0), (10, 30), (50, 35), (55, 80), (120, 90), (130, 150)], dtype=float)


def test_constant_curvature_is_a_circle_to_the_left():
    points = road_from_curvatures([0.05] * 6, start=(3, 4), heading_rad=math.pi / 2)

    assert points[0] == pytest.approx((3, 4))
    assert np.hypot(*(points - (-17, 4)).T) == pytest.approx(20)
    assert len(points) == 13


def test_arcs_have_their_own_lengths_and_join_smoothly():
    quarter_m = 20 * math.pi / 2

    points = road_from_curvatures([0, 0.05, 0.3, -0.05], [30, quarter_m, 0, quarter_m])

    assert points[-1] == pytest.approx((70, 40))
    assert np.hypot(*np.diff(points, axis=0).T).max() <= 5


def test_bezier_road_matches_scipy():
    expected = BPoly(ZIGZAG[:, None, :], [0, 1])(np.linspace(0, 1, 30))

    assert bezier_road(ZIGZAG, count=30) == pytest.approx(expected)


@pytest.mark.parametrize("alpha", [0, 0.5, 1])
def test_catmull_rom_road_matches_the_pyramid_formula(alpha):
    knots = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(ZIGZAG, axis=0).T) ** alpha)])

    def between(a, b, i, j, t):
        return a + (b - a) * (t - knots[i]) / (knots[j] - knots[i])

    def at(span, t):
        a = [between(ZIGZAG[i], ZIGZAG[i + 1], i, i + 1, t) for i in range(span, span + 3)]
        b = [between(a[i], a[i + 1], span + i, span + i + 2, t) for i in range(2)]
        return between(*b, span + 1, span + 2, t)

    expected = [at(span, t) for span in range(3) for t in np.linspace(*knots[span + 1 : span + 3], 5)[:-1]]

    assert catmull_rom_road(ZIGZAG, steps_per_span=4, alpha=alpha) == pytest.approx(
        np.array([*expected, ZIGZAG[-2]])
    )


def test_repeating_the_outer_points_makes_the_spline_reach_them():
    points = catmull_rom_road([ZIGZAG[0], *ZIGZAG, ZIGZAG[-1]])

    assert points[::10] == pytest.approx(ZIGZAG)
    assert np.isfinite(points).all()


def test_a_road_that_fits_is_only_moved():
    fitted = fit_into_map(ZIGZAG - 1000)

    assert fitted - fitted[0] == pytest.approx(ZIGZAG)


def test_a_road_longer_than_the_map_is_turned_until_no_turn_helps():
    assert validate(fit_into_map([(0, 0), (260, 0)])).valid
    assert fit_into_map([(0, 0), (280, 0)]) is None
    assert fit_into_map([(0, 0), (1e12, 0)]) is None


@given(
    st.lists(st.tuples(st.integers(-90, 90), st.integers(-90, 90)), min_size=2, max_size=6, unique=True),
    st.integers(100, 300),
    st.floats(2, 10),
)
def test_a_fitted_road_keeps_its_shape_and_lies_inside_the_map(points, map_size, lane_width_m):
    fitted = fit_into_map(points, map_size, lane_width_m)

    if fitted is not None:
        assert pdist(fitted) == pytest.approx(pdist(points), abs=1e-5)
        assert validate(fitted, map_size, lane_width_m).reason != OUTSIDE_MAP


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: road_from_curvatures([]), "one or more"),
        (lambda: road_from_curvatures([0, math.nan]), "finite"),
        (lambda: road_from_curvatures([0, 0], [1, 2, 3]), "3 lengths for 2"),
        (lambda: road_from_curvatures([0, 0], [10, -1]), "0 or more"),
        (lambda: road_from_curvatures([0], 1e12), "10000 points"),
        (lambda: road_from_curvatures([0], spacing_m=0), "0 m apart"),
        (lambda: bezier_road([(0, 0)]), "2 or more"),
        (lambda: bezier_road(ZIGZAG, count=1), "count is 1"),
        (lambda: catmull_rom_road(ZIGZAG[:3]), "4 or more"),
        (lambda: fit_into_map([(0, 0), (math.inf, 1)]), "finite"),
    ],
)
def test_misuse_is_named(build, message):
    with pytest.raises(InputError, match=message):
        build()
