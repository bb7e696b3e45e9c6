"""A trace, resampled at the stations of the road that it was driven on."""

from typing import NamedTuple

import numpy as np

import farm
from farm_generators.surrogate.shapes import STEP_M, Floats

_CARRIED_STATIONS = 2
_CARRIED_M = 0.4


class Drive(NamedTuple):
    """What the car does at each station: of one road, or predicted for a row per road."""

    offset_m: Floats  # From the middle of the lane, positive to the left
    steering_deg: Floats
    progress_mps: Floats  # Along the road, which is faster than the car where it cuts a bend


def read_drive(road: farm.Road, trace: farm.Trace) -> tuple[Drive, Floats]:
    """The drive as far as the car came, and its offset at each observation."""
    lane = road.lane_centre @ [1, 1j]
    sample_m = road.length_m / (len(lane) - 1)
    car = trace.x + 1j * trace.y
    nearest = np.abs(car[:, None] - lane[:-1]).argmin(axis=1)
    step = np.diff(lane)[nearest]
    seen = (car - lane[nearest]) / step
    offset_m = seen.imag * np.abs(step)
    along_m = np.maximum.accumulate((nearest + seen.real.clip(-1, 1)) * sample_m)
    count = min(int(max(along_m[-1], 0) / STEP_M) + 1, round(road.length_m / STEP_M))
    stations_m = (np.arange(count) + 0.5) * STEP_M
    stations_m[-1] = along_m[-1]  # The last observation is the one that failed.
    steering = np.zeros(len(car)) if trace.steering is None else trace.steering
    turn_rad = np.gradient(np.unwrap(np.angle(np.diff(lane))))[nearest]
    way_per_m = (np.abs(step) - offset_m * turn_rad) / sample_m
    columns = (offset_m, steering, trace.speed_mps / way_per_m.clip(0.5, 2))
    return Drive(*(np.interp(stations_m, along_m, np.nan_to_num(column)) for column in columns)), offset_m


def carried_on(drive: Drive, stations: int) -> Drive:
    """A failed drive with the car a little further out, as it would be had the oracle not stopped it.

    Without this no sample lies past the lane's limit, and a sure failure looks like a near miss.
    """
    more = np.arange(1, min(_CARRIED_STATIONS, stations - len(drive.offset_m)) + 1)
    offset_m, *others = (np.pad(column, (0, len(more)), mode="edge") for column in drive)
    offset_m[len(drive.offset_m) :] += np.sign(offset_m[-1]) * _CARRIED_M * more
    return Drive(offset_m, *others)
