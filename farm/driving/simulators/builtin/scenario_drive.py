"""A scenario with a built-in driver, compiled whole. It gives the trace that `drive_in_steps` would."""

import math
from typing import Any

import numpy as np
from numba import njit
from numba.np.unsafe.ndarray import to_fixed_tuple

from farm.driving.agents.drivers.agents import DRIVERS, Driver, lane_frame
from farm.driving.agents.drivers.driver import Manner, decide, new_memory
from farm.driving.agents.drivers.tracks import new_tracks
from farm.driving.oracle.trace import Samples, Trace
from farm.driving.scenario.layout import own_lane
from farm.driving.scenario.script import Scenario
from farm.driving.scenario.setup import CAREFUL_DRIVER, Setup
from farm.driving.scenario.traffic import Traffic, move
from farm.driving.simulators.builtin import vehicle
from farm.driving.simulators.builtin.parameters import Parameters


def is_compiled(scenario: Scenario, setup: Setup) -> bool:
    """Whether `drive_scenario` can drive this."""
    is_sharp = setup.agent == CAREFUL_DRIVER or not (setup.noise_m or setup.delay_s)
    is_waiting = scenario.start.takes_over_s and not scenario.start.speed_kmh
    return setup.agent in DRIVERS and is_sharp and not is_waiting


def drive_scenario(scenario: Scenario, setup: Setup, parameters: Parameters) -> Trace:
    """To the scenario's end or the road's. The oracle cuts the trace at an earlier verdict."""
    start, traffic, lane = scenario.start, Traffic.of(scenario), own_lane(scenario)
    manner = DRIVERS[setup.agent or ""](**setup.agent_options.params).manner(setup)  # type: ignore[arg-type]
    held = Driver(start.speed_kmh, start.offset_m).manner(setup) if start.takes_over_s else manner
    sizes = np.array([(start.length_m, start.width_m), *(other.size_m for other in scenario.others)])
    steps = math.ceil(scenario.duration_s / vehicle.STEP_S) + 2
    rows, others = np.empty((8, steps)), np.empty((steps, len(scenario.others), 4))
    count = _drive(
        *traffic,
        lane_frame(lane),
        (*traffic.start_pose, start.speed_kmh / 3.6, float(start.takes_over_s)),
        tuple(held[1:]),
        tuple(manner[1:]),
        manner.is_careful,
        new_memory().repeat(2),
        new_tracks(len(scenario.others)),
        sizes,
        np.array(parameters),
        rows,
        others,
    )
    return Trace(*rows[:, :count], others=others[:count])  # type: ignore[misc]


_PARAMETERS = len(Parameters._fields)


@njit(cache=True, error_model="numpy")
def _drive(
    middle: Samples,
    users: Any,
    steps: Any,
    points: Samples,
    lane: Samples,
    start: tuple[float, float, float, float, float],
    held: Any,
    own: Any,
    is_careful: bool,
    memories: Any,
    tracks: Any,
    sizes: Samples,
    numbers: Samples,
    rows: Samples,
    others: Samples,
) -> int:
    """Plain tuples and arrays, since Numba takes longer to recognise a named tuple than to drive."""
    p = Parameters(*to_fixed_tuple(numbers, _PARAMETERS))  # type: ignore[call-arg]
    holder, driver = Manner(True, *held), Manner(is_careful, *own)
    car = vehicle.car_at(start[0], start[1], start[2], start[3])
    throttle = brake = before = 0.0
    for step in range(rows.shape[1]):
        t, (x, y) = step * vehicle.STEP_S, vehicle.reported_position(car)
        row = t, x, y, car.heading_rad, car.speed_mps, car.steering * vehicle.WHEEL_LOCK_DEG, throttle, brake
        for column in range(8):
            rows[column, step] = row[column]
        has_ended, before = (
            move(middle, users, steps, points, before, t, (x, y, car.speed_mps), others[step]),
            t,
        )
        if has_ended or memories[1].along > len(lane):
            break
        is_held = t < start[4]
        right, throttle, brake = decide(
            lane,
            holder if is_held else driver,
            memories[:1] if is_held else memories[1:],
            tracks[:0] if is_held else tracks,
            sizes,
            t,
            (x, y, car.heading_rad, car.speed_mps),
            others[step],
        )
        car = vehicle.advance(car, -right, throttle, brake, p)
    return step + 1
