"""The renderer draws what a pinhole camera on the car would see."""

import cmath
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from farm import Camera, Road, Setup
from farm.driving.agents.camera.looks import PALETTES
from farm.driving.agents.camera.renderer import Renderer

DAY = PALETTES["day"]
STRAIGHT = Road.from_points([(20, 20), (20, 120)])


def ground_at(frame, camera, ahead_m, left_m):
    """The name of the colour where a point on the ground, relative to the car, must appear."""
    focal = camera.height / 2 / math.tan(math.radians(camera.fov_y_deg / 2))
    depth_m = ahead_m - camera.ahead_m
    row = camera.height / 2 + focal * camera.up_m / depth_m
    pixel = frame[int(row), int(camera.width / 2 - focal * (left_m - camera.left_m) / depth_m)]
    names = ["verge", "asphalt", "edge_line", "centre_line"]
    return min(names, key=lambda name: math.dist(getattr(DAY, name), pixel))


@given(
    st.floats(-math.pi, math.pi),
    st.builds(
        Camera,
        st.just(960),
        st.just(400),
        st.floats(60, 90),
        st.floats(0, 2),
        st.floats(-1, 1),
        st.floats(1, 2),
    ),
)
def test_lines_and_verge_lie_where_the_cameras_geometry_puts_them(heading_rad, camera):
    end = cmath.rect(80, heading_rad)
    road = Road.from_points([(100, 100), (100 + end.real, 100 + end.imag)])

    frame = Renderer(road, Setup()).frame(camera, *road.start_pose)

    across = {-2.6: "verge", -1.925: "edge_line", 0: "asphalt", 2: "centre_line", 4: "asphalt", 6.6: "verge"}
    assert {left_m: ground_at(frame, camera, 8, left_m) for left_m in across} == across
    assert (frame.shape, frame.dtype) == ((400, 960, 3), np.uint8)
    assert frame[0, 0, 2] > frame[0, 0, 0]  # The sky is up, and blue comes last.


def test_road_ends_where_its_spine_does():
    frame = Renderer(STRAIGHT, Setup()).frame(Camera(), 22, 114, math.pi / 2)

    assert [ground_at(frame, Camera(), ahead_m, 0) for ahead_m in (5, 7)] == ["asphalt", "verge"]


def test_way_back_of_a_hairpin_is_drawn_too():
    road = Road.from_points([(20, 20), (20, 60), (20, 100), (35, 115), (50, 100), (50, 60), (50, 20)])
    camera = Camera(up_m=20)
    x, y = road.spine[-45]

    frame = Renderer(road, Setup()).frame(camera, x - 40, y, 0)

    assert [ground_at(frame, camera, ahead_m, 0) for ahead_m in (33, 38, 47)] == ["verge", "asphalt", "verge"]


def test_dusk_is_dark_and_fog_hides_the_distance():
    day, dusk, fog = (
        Renderer(STRAIGHT, Setup(look=look)).frame(Camera(), *STRAIGHT.start_pose) for look in PALETTES
    )

    assert dusk.mean() < 0.6 * day.mean()
    assert np.ptp(fog[82], axis=0).max() < 0.2 * np.ptp(day[82], axis=0).max()


@pytest.mark.parametrize("x", [-1e9, 1e9, math.nan])
def test_car_far_from_the_road_sees_only_verge(x):
    frame = Renderer(STRAIGHT, Setup()).frame(Camera(width=5, height=3), x, 0, 0)

    assert frame[-1] == pytest.approx(np.tile(DAY.verge, (5, 1)), abs=3)
