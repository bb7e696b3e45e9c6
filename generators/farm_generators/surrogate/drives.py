"""A trace, resampled at the stations of the road that it was driven on."""

from typing import NamedTuple

import numpy as np

import farm
from farm_generators.surrogate.shapes import STEP_M, Floats


class Drive(NamedTuple):
    """What the car does at each station: of one road, or predicted for a row per road."""

    offset_m: Floats  # From the middle of the lane, positive to the left
    yaw_rad: Floats  # From the lane's direction
    steering_deg: Floats
    jitter_deg: Floats  # The steering's deviation within the station
    progress_mps: Floats  # Along the road, which is faster than the car where it cuts a bend


class Poses(NamedTuple):
    """Where the car is in its lane at each observation."""

    along_m: Floats
    offset_m: Floats
    yaw_rad: Floats

    @classmethod
    def of(cls, road: farm.Road, trace: farm.Trace) -> "Poses":
        lane, car = road.lane_centre @ [1, 1j], trace.x + 1j * trace.y
        steps = np.diff(lane)
        nearest = np.abs(car[:, None] - (lane[:-1] + steps / 2)).argmin(axis=1)
        seen = (car - lane[nearest]) / steps[nearest]
        samples = np.maximum.accumulate(nearest + seen.real.clip(0, 1))
        direction_rad = np.interp(samples, np.arange(len(steps)) + 0.5, np.unwrap(np.angle(steps)))
        yaw_rad = np.angle(np.exp(1j * (trace.heading_rad - direction_rad)))
        return cls(samples * road.length_m / len(steps), seen.imag * np.abs(steps[nearest]), yaw_rad)


def steering_of(trace: farm.Trace) -> Floats:
    """The steering wheel's angles, with 0 where none was logged."""
    return np.zeros(len(trace)) if trace.steering is None else np.nan_to_num(trace.steering).clip(-1000, 1000)


def read_drive(poses: Poses, trace: farm.Trace, stations: int) -> Drive:
    """The drive up to the first station whose middle the car didn't pass, on a road of so many stations."""
    along_m = poses.along_m
    count = min(int(along_m[-1] / STEP_M + 0.5) + 1, stations)
    middles_m = (np.arange(count) + 0.5) * STEP_M
    offset_m, yaw_rad = (np.interp(middles_m, along_m, column) for column in poses[1:])
    # The oracle stops a car at the limit. Unless it is carried on, a sure failure looks like a near miss.
    drift = (poses.offset_m[-1] - np.interp(along_m[-1] - 1, along_m, poses.offset_m)).clip(-0.5, 0.5)
    offset_m[-1] += drift * max(middles_m[-1] - along_m[-1], 0)

    ends_m = (middles_m + STEP_M / 2).clip(along_m[0] + 0.1, along_m[-1])
    starts_m = ends_m - STEP_M

    def within_stations(totals: Floats) -> Floats:
        return np.interp(ends_m, along_m, totals) - np.interp(starts_m, along_m, totals)

    steering, gaps_s = steering_of(trace), np.diff(trace.t, prepend=trace.t[0])
    spent_s = np.maximum(within_stations(trace.t), 1e-3)
    mean, square = (within_stations((steering**power * gaps_s).cumsum()) / spent_s for power in (1, 2))
    jitter = np.sqrt(np.maximum(square - mean**2, 0) + 1)
    return Drive(offset_m, yaw_rad, mean, jitter, within_stations(along_m) / spent_s)
