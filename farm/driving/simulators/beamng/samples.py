"""Observations of the car, read from beamngpy and checked for sense.

What a sick simulator reports must never be judged, or it would count as a tool's OBE.
"""

import math
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

from farm.core.errors import SimulatorFault
from farm.driving.scenario.roads.road import Road

# The trace's order of corners.
CORNERS = ("rear_bottom_left", "rear_bottom_right", "front_bottom_right", "front_bottom_left")
_START_OFFSET_M = 1.0
_START_TURN_DEG = 10.0
_START_HEIGHT_M = 2.0
_FALL_M = 5.0
_JUMP_M = 2.0
_BOX_REACH_M = 15.0
_TIMER_WINDOW = 12


class Sample(NamedTuple):
    """One observation, in the trace's columns and units. `t` is the scenario's timer."""

    t: float
    x: float
    y: float
    z: float
    heading_rad: float
    speed_mps: float
    vel_x: float
    vel_y: float
    vel_z: float
    steering: float
    steering_input: float
    throttle: float
    throttle_input: float
    brake: float
    brake_input: float
    wheelspeed: float
    box: list[tuple[float, float]]


_ELECTRICS = Sample._fields[Sample._fields.index("steering") : -1]


def read_sample(sensors: Any, corners: dict[str, Any], ground_z_m: float) -> Sample:
    """Turn beamngpy's polled sensors and box into a sample."""
    state, electrics = sensors["state"], sensors["electrics"]
    x, y, z = map(float, state["pos"])
    dx, dy, _ = map(float, state["dir"])
    velocity = [float(value) for value in state["vel"]]
    # Some of these are missing until the car's first physics step.
    controls = [float(electrics.get(name) or 0.0) for name in _ELECTRICS]
    box = [(float(corners[name][0]), float(corners[name][1])) for name in CORNERS]
    pose = [float(sensors["timer"]["time"]), x, y, z - ground_z_m, math.atan2(dy, dx)]
    numbers = [*pose, math.hypot(*velocity), *velocity, *controls]
    if not math.isfinite(sum(numbers) + sum(map(sum, box))):
        raise SimulatorFault("it reported a state that is not a number")
    return Sample._make([*numbers, box])


class SampleChecks:
    """Checks one drive's samples as they come, and raises `SimulatorFault` for one that can't be true."""

    def __init__(self, options: SimpleNamespace, road: Road) -> None:
        self._options = options
        self._road = road
        self._samples: list[Sample] = []
        self._started_at = 0.0

    def admit(self, sample: Sample) -> Sample:
        """Check a sample, and return it with its time counted from the first: loading is never charged."""
        if not self._samples:
            self._started_at = sample.t
            _check_start(sample, self._road)
        sample = sample._replace(t=sample.t - self._started_at)
        if any(math.dist(corner, (sample.x, sample.y)) > _BOX_REACH_M for corner in sample.box):
            raise SimulatorFault(f"it reported a box far from the car at {sample.t:.2f} s")
        if self._samples:
            _check_motion(self._samples[-1], sample)
        self._samples.append(sample)
        if len(self._samples) % _TIMER_WINDOW == 0:
            check_timer([one.t for one in self._samples[-_TIMER_WINDOW - 1 :]], self._options)
        return sample


def check_timer(times: Sequence[float], options: SimpleNamespace) -> None:
    """Check that the latest samples lie as far apart as was asked for."""
    if len(recent := times[-_TIMER_WINDOW - 1 :]) < 2:
        return
    expected_s = options.steps_per_sample * options.step_s
    measured_s = (recent[-1] - recent[0]) / (len(recent) - 1)
    if measured_s <= 0 or abs(measured_s / expected_s - 1) > options.timer_tolerance:
        raise SimulatorFault(
            f"timer mismatch: {options.steps_per_sample} steps took {measured_s:.3f} simulated seconds, not "
            f"{expected_s:.3f}. Check steps_per_second and speed_factor, or raise timer_tolerance to "
            "accept this sampling interval"
        )


def _check_start(sample: Sample, road: Road) -> None:
    x, y, heading_rad = road.start_pose
    offset_m = math.dist((sample.x, sample.y), (x, y))
    turn_deg = abs(math.degrees(math.remainder(sample.heading_rad - heading_rad, math.tau)))
    if offset_m > _START_OFFSET_M or turn_deg > _START_TURN_DEG or abs(sample.z) > _START_HEIGHT_M:
        raise SimulatorFault(
            f"set-up error: the car starts {offset_m:.1f} m and {turn_deg:.0f} degrees from the pose that "
            f"was sent, {sample.z:.1f} m above the road. Check level and ground_z_m"
        )


def _check_motion(before: Sample, after: Sample) -> None:
    elapsed_s = after.t - before.t
    if elapsed_s < 0:
        raise SimulatorFault(f"its timer ran backwards at {before.t:.2f} s")
    if after.z < -_FALL_M:
        raise SimulatorFault("set-up error: the car fell through the road. Check level and ground_z_m")
    moved_m = math.dist((before.x, before.y), (after.x, after.y))
    if moved_m > _JUMP_M + 2 * max(before.speed_mps, after.speed_mps) * elapsed_s:
        raise SimulatorFault(f"the car jumped {moved_m:.0f} m in {elapsed_s:.2f} s, at {after.t:.2f} s")
