"""Two drives whose outcomes are known, compared with what was sent."""

import math
import time
from collections.abc import Iterator

import numpy as np
import shapely

from farm.core.errors import FarmError, InputError
from farm.driving.oracle.judge import judge
from farm.driving.oracle.records import Finding
from farm.driving.oracle.trace import Trace, unpack
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.beamng.doctor.diagnosis import Diagnosis, failure
from farm.driving.simulators.beamng.doctor.graph import PROBE_POINTS, fitting_graph
from farm.driving.simulators.beamng.simulator import BeamngSimulator

EASY_SETUP = Setup.model_validate({"speed_limit_kmh": 40})
EASY_POINTS = [(30, 20), (32, 60), (40, 100), (54, 140)]

# A long run-up, then hairpins near the tightest valid radius, for a reckless driver and a strict oracle.
HARD_SETUP = Setup.model_validate({"speed_limit_kmh": None, "aggression": 2.0, "oob_tolerance": 0.1})
_HAIRPIN = [(-18 * math.cos(i * math.pi / 8), 18 * math.sin(i * math.pi / 8)) for i in range(8)]
HARD_POINTS = [
    *((20.0, 10.0 + 10 * i) for i in range(15)),
    *((38 + x, 160 + y) for x, y in _HAIRPIN),
    *((74 + x, 160 - y) for x, y in _HAIRPIN),
    *((92.0, 160.0 + 10 * i) for i in range(3)),
]

# Where nodes are merged, the competition's own driver leaves the probe road by cutting across a gap.
HARD_TESTS = {
    "merged": (PROBE_POINTS, Setup.model_validate({"oob_tolerance": 0.5})),
    "even": (HARD_POINTS, HARD_SETUP),
}

_SPEED_RANGE = (0.7, 1.15)
_ROAD_TOLERANCE_M = 0.25
_DISTRUST = "Don't rank tools on this node until you know why. Set headless: false to watch the drive."


def trial_drive(simulator: BeamngSimulator) -> Iterator[Diagnosis]:
    """Drive an easy and a hard road. The start pose and the timer need no line: every drive checks them."""
    easy = Road.from_points(EASY_POINTS)
    try:
        started = time.monotonic()
        passing = judge(easy, EASY_SETUP, simulator.drive(easy, EASY_SETUP))
        yield _easy_road(passing, time.monotonic() - started)
        if passing.outcome == "pass" and passing.trace:
            yield _speed_limit(unpack(passing.trace))
        graph, diagnosis = fitting_graph(simulator)
        yield diagnosis
        points, setup = HARD_TESTS[graph]
        hard = Road.from_points(points)
        yield _hard_road(judge(hard, setup, simulator.drive(hard, setup)))
    except FarmError as error:
        yield failure("drive", error, "" if isinstance(error, InputError) else _DISTRUST)
        return
    yield _road_shape(simulator, hard)
    yield _camera(simulator, easy)


def _easy_road(finding: Finding, clock_s: float) -> Diagnosis:
    if finding.outcome != "pass" or not finding.trace:
        detail = f"It must pass, but after {finding.duration_s:.1f} s: {finding.reason}."
        return Diagnosis("easy road", "fail", detail, _DISTRUST)
    trace = unpack(finding.trace)
    assert trace.box is not None
    rear_left, rear_right, front_right, _ = trace.box[0]
    detail = (
        f"Passed from the pose that was sent: {finding.duration_s:.1f} s simulated in {clock_s:.1f} s with "
        f"loading (ratio {finding.duration_s / clock_s:.2f}), a sample every "
        f"{np.diff(trace.t).mean():.3f} s, a car of {math.dist(rear_right, front_right):.2f} by "
        f"{math.dist(rear_left, rear_right):.2f} m."
    )
    return Diagnosis("easy road", "ok", detail)


def _speed_limit(trace: Trace) -> Diagnosis:
    assert EASY_SETUP.speed_limit_kmh
    top_kmh = float(trace.speed_mps.max()) * 3.6
    detail = f"Sent {EASY_SETUP.speed_limit_kmh:g} km/h; the car reached {top_kmh:.0f}."
    if _SPEED_RANGE[0] <= top_kmh / EASY_SETUP.speed_limit_kmh <= _SPEED_RANGE[1]:
        return Diagnosis("speed limit", "ok", detail)
    return Diagnosis("speed limit", "fail", detail, _DISTRUST)


def _hard_road(finding: Finding) -> Diagnosis:
    if finding.obe:
        return Diagnosis("hard road", "ok", f"Left the lane after {finding.duration_s:.1f} s, as it should.")
    detail = f"The car should leave its lane, but after {finding.duration_s:.1f} s: {finding.reason}."
    return Diagnosis("hard road", "warn", detail, _DISTRUST)


def _road_shape(simulator: BeamngSimulator, road: Road) -> Diagnosis:
    try:
        instance = simulator.start()
        with instance.phase("load", "load_timeout"):
            instance.load(road)
            with instance.deadline("reply_timeout"):
                built = instance.client.road_as_built()
            error_m = shapely.LineString(built[:, 1]).hausdorff_distance(shapely.LineString(road.spine))
            instance.client.unload()
    except FarmError as error:
        return Diagnosis("road shape", "warn", f"It could not be read back: {error}", _DISTRUST)
    width_m = float(np.median(np.linalg.norm(built[:, 0] - built[:, 2], axis=1)))
    detail = f"Built within {error_m:.2f} m of what was sent, {width_m:.2f} m wide."
    if max(error_m, abs(width_m - 2 * road.lane_width_m)) <= _ROAD_TOLERANCE_M:
        return Diagnosis("road shape", "ok", detail)
    return Diagnosis("road shape", "fail", detail, _DISTRUST)


def _camera(simulator: BeamngSimulator, road: Road) -> Diagnosis:
    try:
        if "camera" not in (spec := simulator.start().spec).abilities():
            return Diagnosis("camera", "ok", f"Camera agents will be refused: {spec.why_no_camera}")
        frame = simulator.picture(road)
    except FarmError as error:
        return failure("camera", error, "Agents with a camera can't drive on this node.")
    if not frame.any():
        return Diagnosis("camera", "fail", "Its picture is black.", "Check the GPU's driver.")
    return Diagnosis("camera", "ok", f"It gave a picture of {frame.shape[1]} × {frame.shape[0]}.")
