"""Sorts failures into kinds, named after what the road and the trace show."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from farm.core.errors import InputError
from farm.driving.analysis.measures.runs import StoredRun
from farm.driving.oracle.records import Obe
from farm.driving.oracle.trace import Samples
from farm.driving.scenario.roads.points import Points, unpack_points
from farm.engine.results import layout
from farm.engine.results.damage import DamagedFile

GOT_STUCK = "Got stuck"
WEAVED = "Weaved"
CUT_S_BEND = "Cut across an S-bend"
DRIFTED = "Drifted off a straight"
UNKNOWN = "Too little recorded to tell"
AVOIDABLE = "Collided avoidably"
_NO_OBE = {
    "stuck": GOT_STUCK,
    "collision": "Collided, as the careful driver does",
    "lane_departure": "Left its lane in a scenario",
    "other": "Failed in another way",
}

# Metres along the road from the exit. A car that runs wide leaves late, so its bend may lie further back.
_BEND_WINDOWS_M = ((-10, 4), (-25, 0))
_LEAST_TURN_RAD = math.radians(8)
# A car that leaves towards a bend this far ahead, and turns less than this share of the road's turn, cuts.
_NEXT_BEND_M, _STILL_TURNING = 30, 0.5
_AT_SPEED_MPS2 = 4.0
_WEAVING_S, _SWING_M, _LEAST_SWINGS = 10.0, 0.3, 3
_STRAIGHT_PER_M = 0.005


class Failure(NamedTuple):
    """A failed test, in row `position` of its run's tests. What isn't known is NaN.

    `speed_kmh` is the last one observed, and `radius_m` the smallest around the exit.
    """

    run: StoredRun
    position: int
    kind: str
    side: str | None
    is_repeat: bool
    time_s: float
    speed_kmh: float
    radius_m: float


class Motion(NamedTuple):
    """The columns of a trace that a kind depends on."""

    t: Samples
    x: Samples
    y: Samples
    speed_mps: Samples


def failures_of(run: StoredRun) -> Iterator[Failure]:
    """Every failed test of a run, in order."""
    failed = np.flatnonzero(run.column("outcome") == "fail").tolist()
    indices, kinds, durations = (run.column(name).tolist() for name in ("index", "failure", "duration_s"))
    motions = _motions(run, {indices[position] for position in failed})
    numbers = {position: number for number, position in enumerate(run.obe_positions.tolist())}
    avoidable = set(run.avoidable_positions.tolist())
    repeats = avoidable - set(run.distinct_avoidable_positions.tolist())
    for position in failed:
        motion, number = motions.get(indices[position]), numbers.get(position)
        speed_kmh = 3.6 * float(motion.speed_mps[-1]) if motion else math.nan
        if number is None:
            kind = AVOIDABLE if position in avoidable else _NO_OBE.get(kinds[position], UNKNOWN)
            yield Failure(
                run, position, kind, None, position in repeats, durations[position], speed_kmh, math.nan
            )
            continue
        obe = run.obes[number]
        is_staged = (scenario := run.scenario(position)) and scenario.is_staged
        weaved = motion and not is_staged and _weaved(run.obe_roads[number], run.setup.lane_width_m, motion)
        kind = WEAVED if weaved else kind_of_exit(obe, motion, run.setup.friction)
        radius_m = 1 / obe.max_curv if obe.max_curv > 1e-3 else math.nan
        yield Failure(run, position, kind, obe.side, not run.is_original[number], obe.t, speed_kmh, radius_m)


def kind_of_exit(obe: Obe, motion: Motion | None, friction: float = 1.0) -> str:
    """The kind of an OBE, from the bend that the car was in and the side that it left on."""
    segment = unpack_points(obe.segment)
    if len(segment) < 3 or not obe.side or not math.isfinite(obe.x + obe.y):
        return UNKNOWN
    line = segment[:, 0] + 1j * segment[:, 1]
    steps = np.diff(line)
    lengths = np.abs(steps)
    along = lengths.cumsum() - lengths / 2
    along -= lengths[: np.abs(line - complex(obe.x, obe.y)).argmin()].sum()
    headings = np.append(0, np.angle(steps[1:] * steps[:-1].conj()).cumsum())
    for start, end in _BEND_WINDOWS_M:
        before, after = np.interp([start, end], along, headings)
        if abs(turn := after - before) >= _LEAST_TURN_RAD:
            bend = "left" if turn > 0 else "right"
            if bend == obe.side:
                return f"Cut the inside of a {bend} bend"
            ahead = np.sign(-turn) * headings[(along > -4) & (along < _NEXT_BEND_M)]
            bends_back = len(ahead) and (ahead - np.minimum.accumulate(ahead)).max() >= _LEAST_TURN_RAD
            if bends_back and _last_curvature(motion) * (end - start) / turn < _STILL_TURNING:
                return CUT_S_BEND
            speed_mps = motion.speed_mps[-1] if motion else math.nan
            is_fast = speed_mps**2 * abs(turn) / (end - start) >= _AT_SPEED_MPS2 * friction
            return f"Ran wide of a {bend} bend" + (" at speed" if is_fast else "")
    return DRIFTED


def _last_curvature(motion: Motion | None) -> float:
    """That of the car's last six metres, positive to the left; 0 if they aren't known."""
    if motion is None:
        return 0.0
    path = motion.x + 1j * motion.y
    along = np.abs(np.diff(path, prepend=path[0])).cumsum()
    first, second = np.diff(np.interp(along[-1] - np.array([6, 3, 0]), along, path))
    return float(np.angle(second * first.conjugate())) / 3


def typical(failures: list[Failure]) -> Failure:
    """The one nearest to the median speed and radius, among those with a trace if there are any."""
    traced = [failure for failure in failures if math.isfinite(failure.speed_kmh)] or failures
    places = np.nan_to_num([(failure.speed_kmh, 1 / failure.radius_m) for failure in traced])
    gaps = np.abs(places - np.median(places, axis=0)) / (places.std(axis=0) + 1e-9)
    return traced[int(gaps.sum(axis=1).argmin())]


def _weaved(points: Points, lane_width_m: float, motion: Motion) -> bool:
    """Whether the car swung across its lane's centre more often than the road's own bends explain."""
    from farm.driving.scenario.roads.road import Road  # Numba loads only where there is work for it.
    from farm.driving.simulators.builtin.course import lane_coordinates

    try:
        road = Road.from_points(points, lane_width_m)
    except InputError:
        return False
    progress, offsets_m = lane_coordinates(road.lane_centre, motion.x, motion.y)
    recent = motion.t >= motion.t[-1] - _WEAVING_S
    swings = _changes_of_side(offsets_m[recent], _SWING_M)
    if swings < _LEAST_SWINGS or not np.isfinite(progress).all():
        return False
    steps = np.diff((road.spine @ (1, 1j))[int(progress[recent][0]) : int(progress[-1]) + 2])
    return swings >= _LEAST_SWINGS + _changes_of_side(
        np.angle(steps[1:] * steps[:-1].conj()), _STRAIGHT_PER_M
    )


def _changes_of_side(values: Samples, least: float) -> int:
    return int(np.count_nonzero(np.diff(values[np.abs(values) > least] > 0)))


def _motions(run: StoredRun, indices: set[int]) -> dict[int, Motion]:
    """Those that were kept and can be read. Each file is read once, and only the columns needed."""
    motions = {}
    for file in {layout.range_file("traces", run.key, index) for index in indices}:
        try:
            traces = run.folder.read_file(file, ["index", *Motion._fields])
        except DamagedFile:
            continue
        columns = [traces[name].to_numpy() for name in Motion._fields]
        for row, index in enumerate(traces["index"].to_pylist()):
            if index in indices and len(columns[0][row]):
                motions[index] = Motion(*(column[row].astype(float) for column in columns))
    return motions
