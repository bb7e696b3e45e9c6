"""Draws a road, its lines and users, the verge and the sky, as a level camera on the car sees them."""

import math
from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray

from farm.driving.agents.camera.looks import palette_of
from farm.driving.agents.camera.road_users import Eye, with_road_users
from farm.driving.agents.interface import Camera, RoadUser
from farm.driving.scenario.layout import Line, middle_of
from farm.driving.scenario.roads.points import Points, Values
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.setup import Setup

_CELL_M = 0.5
# How far beyond the road's edge the index reaches, for lines that are blurred by distance.
_MARGIN_M = 1.5
_LINE_WIDTH_M = 0.15
_DASH_M, _DASH_EVERY_M, _WORN_PATCH_M = 3, 9, 6
_WINDOW_M = 100
_SKY, _HAZE, _VERGE, _ASPHALT, _EDGE_LINE, _CENTRE_LINE = range(6)


class Renderer:
    """The pictures of one road.

    A grid holds the spine's nearest segment for each patch of ground, so a pixel costs one look-up and one
    exact distance, however long the road is.
    """

    def __init__(self, road: Road, setup: Setup) -> None:
        palette = palette_of(setup)
        self._colours, self._visibility_m = np.array(palette[:-1], float), float(palette.visibility_m)
        self._road, self._light = road, setup.light
        self._others: Sequence[RoadUser] = ()
        self._indexed_at: int | None = None
        self._middle, width_m = road.spine, road.lane_width_m
        # The paved width to the left and right, the median's half, a lane's width, and the paint that is
        # gone.
        self._layout = width_m, width_m, 0.0, width_m, float(setup.worn_markings)
        if scenario := road.scenario:
            self._middle = _middle_with_run_up(scenario.road)
            left_m, right_m = (
                scenario.median_m / 2 + lanes * width_m for lanes in (scenario.oncoming, scenario.lanes)
            )
            self._layout = left_m, right_m, scenario.median_m / 2, *self._layout[3:]

    def show(self, others: Sequence[RoadUser]) -> None:
        """Say where the other road users are, for the next pictures."""
        self._others = others

    def _index_around(self, x: float, y: float) -> None:
        """Index the road for the first picture, and a scenario's long road again as the car moves on."""
        spine, window = self._middle, 0
        if self._road.scenario:
            window = int(np.hypot(*(spine - (x, y)).T).argmin()) // _WINDOW_M
            spine = spine[max(0, window * _WINDOW_M - 20) : (window + 4) * _WINDOW_M]
        if window == self._indexed_at:
            return
        reach_m = max(self._layout[:2]) + _MARGIN_M
        self._indexed_at, self._origin = window, spine.min(axis=0) - reach_m - _CELL_M
        spine = spine - self._origin
        steps = np.diff(spine, axis=0)
        normals = steps[:, ::-1] * (-1, 1) / np.hypot(*steps.T).clip(1e-9)[:, None]
        metres = max(0, window * _WINDOW_M - 20) + np.arange(len(steps))
        self._lines = np.column_stack([normals, (normals * spine[:-1]).sum(axis=1), metres])
        self._nearest = _index(spine, reach_m)

    def frame(self, camera: Camera, x: float, y: float, heading_rad: float) -> NDArray[np.uint8]:
        """The RGB picture, (height, width, 3), from a car at this pose."""
        self._index_around(x, y)
        cos, sin = math.cos(heading_rad), math.sin(heading_rad)
        eye_x = x + camera.ahead_m * cos - camera.left_m * sin - self._origin[0]
        eye_y = y + camera.ahead_m * sin + camera.left_m * cos - self._origin[1]
        focal = camera.height / 2 / math.tan(math.radians(camera.fov_y_deg) / 2)
        view = (float(eye_x), float(eye_y), max(float(camera.up_m), 0.01), cos, sin, focal)
        picture = np.empty((camera.height, camera.width, 3), np.uint8)
        _draw(picture, view, self._nearest, self._lines, self._layout, self._colours, self._visibility_m)
        if not self._others:
            return picture
        eye = complex(eye_x + self._origin[0], eye_y + self._origin[1])
        haze = self._colours[_HAZE], self._visibility_m
        return with_road_users(
            picture, self._others, Eye(eye, heading_rad, view[2], focal), self._light, *haze
        )


def _middle_with_run_up(road: Line) -> Points:
    frame = middle_of(road)
    before = np.arange(-_WINDOW_M, 0)[:, None]
    return np.concatenate([frame[0, :2] + before * frame[0, 3:], frame[:, :2]])


@njit(cache=True)
def _index(spine: Points, reach_m: float) -> NDArray[np.int32]:
    """For each cell, the number of the nearest segment counted from 1; 0 off the road and past its ends."""
    shape = int((spine[:, 0].max() + reach_m) / _CELL_M) + 2, int((spine[:, 1].max() + reach_m) / _CELL_M) + 2
    nearest, closeness = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
    last = len(spine) - 2
    for segment in range(last + 1):
        (x0, y0), (x1, y1) = spine[segment], spine[segment + 1]
        dx, dy = x1 - x0, y1 - y0
        for i in range(int((min(x0, x1) - reach_m) / _CELL_M), int((max(x0, x1) + reach_m) / _CELL_M) + 1):
            for j in range(
                int((min(y0, y1) - reach_m) / _CELL_M), int((max(y0, y1) + reach_m) / _CELL_M) + 1
            ):
                x, y = (i + 0.5) * _CELL_M - x0, (j + 0.5) * _CELL_M - y0
                along = (x * dx + y * dy) / (dx * dx + dy * dy + 1e-12)
                share = min(max(along, 0.0), 1.0)
                close = reach_m**2 - (x - share * dx) ** 2 - (y - share * dy) ** 2
                if close > closeness[i, j]:
                    is_past_end = (segment == 0 and along < 0) or (segment == last and along > 1)
                    nearest[i, j], closeness[i, j] = 0 if is_past_end else segment + 1, close
    return nearest


@njit(cache=True, error_model="numpy")
def _draw(
    picture: NDArray[np.uint8],
    view: tuple[float, float, float, float, float, float],
    nearest: NDArray[np.int32],
    lines: Values,
    layout: tuple[float, float, float, float, float],
    colours: Values,
    visibility_m: float,
) -> None:
    eye_x, eye_y, up_m, cos, sin, focal = view
    left_m, paved_right_m, median_m, lane_m, worn = layout
    height, width, _ = picture.shape
    for row in range(height):
        below = row + 0.5 - height / 2
        if below <= 0:
            _fill(picture[row], _mix(colours[_HAZE], colours[_SKY], min(-2 * below / focal, 1.0)))
            continue
        depth_m = up_m * focal / below
        seen = _mix(colours, colours[_HAZE], 1 - math.exp(-depth_m / visibility_m))
        _fill(picture[row], seen[_VERGE])
        # A pixel covers this much ground across the view, and this share of its distance along it.
        across_m, per_row = depth_m / focal, 1 / below
        red, green, blue = seen[_ASPHALT, 0] + 0.5, seen[_ASPHALT, 1] + 0.5, seen[_ASPHALT, 2] + 0.5
        asphalt = np.uint8(red), np.uint8(green), np.uint8(blue)
        for column in range(width):
            right_m = (column + 0.5 - width / 2) * across_m
            x, y = eye_x + depth_m * cos + right_m * sin, eye_y + depth_m * sin - right_m * cos
            i, j = x / _CELL_M, y / _CELL_M
            if not (0 <= i < nearest.shape[0] and 0 <= j < nearest.shape[1]):
                continue
            segment = np.int64(nearest[np.uintp(i), np.uintp(j)])
            if segment == 0:
                continue
            nx, ny = lines[segment - 1, 0], lines[segment - 1, 1]
            offset_m, metre = nx * x + ny * y - lines[segment - 1, 2], lines[segment - 1, 3]
            half_width_m, offset_m = left_m if offset_m > 0 else paved_right_m, abs(offset_m)
            sideways, forward = nx * sin - ny * cos, nx * cos + ny * sin
            blur_m = abs(sideways) * across_m + abs(forward * depth_m + sideways * right_m) * per_row
            # From the nearest line that runs between lanes, or along the median.
            lane = min(
                max(round((offset_m - median_m) / lane_m), 0), round((half_width_m - median_m) / lane_m) - 1
            )
            from_line_m = abs(offset_m - median_m - max(lane, 0) * lane_m)
            if (
                _LINE_WIDTH_M / 2 + blur_m / 2 < from_line_m
                and offset_m < half_width_m - _LINE_WIDTH_M - blur_m / 2
            ):
                picture[row, column, 0], picture[row, column, 1], picture[row, column, 2] = asphalt
                continue
            if offset_m > half_width_m + blur_m / 2:
                continue
            paved = _share_within(half_width_m, offset_m, blur_m)
            inner = _share_within(half_width_m - _LINE_WIDTH_M, offset_m, blur_m)
            centre, line_colour = _share_within(_LINE_WIDTH_M / 2, from_line_m, blur_m), _CENTRE_LINE
            if lane > 0:
                centre, line_colour = centre * (metre % _DASH_EVERY_M < _DASH_M), _EDGE_LINE
            # Steps of the golden ratio spread the worn patches evenly, in no pattern.
            if (metre // _WORN_PATCH_M * 0.618034) % 1 < worn:
                inner, centre = paved, 0.0
            for channel in range(3):
                picture[row, column, channel] = (
                    (1 - paved) * seen[_VERGE, channel]
                    + (paved - inner) * seen[_EDGE_LINE, channel]
                    + (inner - centre) * seen[_ASPHALT, channel]
                    + centre * seen[line_colour, channel]
                    + 0.5
                )


@njit(cache=True, error_model="numpy", inline="always")
def _share_within(limit_m: float, offset_m: float, blur_m: float) -> float:
    """The share of a pixel, `blur_m` wide and `offset_m` from the spine, that is within `limit_m` of it."""
    overlap_m = min(offset_m + blur_m / 2, limit_m) - max(offset_m - blur_m / 2, -limit_m)
    return max(overlap_m, 0.0) * (1 / blur_m)


@njit(cache=True)
def _mix(first: Values, second: Values, share: float) -> Values:
    return first + (second - first) * share


@njit(cache=True)
def _fill(pixels: NDArray[np.uint8], colour: Values) -> None:
    red, green, blue = np.uint8(colour[0] + 0.5), np.uint8(colour[1] + 0.5), np.uint8(colour[2] + 0.5)
    for column in range(len(pixels)):
        pixels[column, 0], pixels[column, 1], pixels[column, 2] = red, green, blue
