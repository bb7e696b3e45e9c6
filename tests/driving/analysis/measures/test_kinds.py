import numpy as np
import pytest

from farm import Road, Setup, Trace
from farm.driving.analysis.measures.kinds import failures_of, typical
from farm.driving.analysis.measures.runs import read_runs
from farm.driving.oracle.judge import judge
from farm.driving.oracle.records import Finding
from farm.driving.results.folder import ResultsFolder
from tests.driving.analysis.measures.scripted import drive, passing, write_folder


def bend(turn_per_m, heading=0.0):
    """40 m of straight, then 80 m of a bend."""
    headings = heading + np.cumsum([0] * 8 + [5 * turn_per_m] * 16)
    points = 100 + 100j + np.append(0, (5 * np.exp(1j * headings)).cumsum())
    return np.c_[points.real, points.imag]


def leaving(points, side, speed_mps=10.0):
    road = Road.from_points(points)
    trace = drive(road, 70, side)
    trace.speed_mps[:] = speed_mps
    return points, judge(road, Setup(), trace)


def failures(folder, tests):
    return list(failures_of(read_runs(ResultsFolder.open(write_folder(folder, {"a": [tests]})))[0]))


@pytest.mark.parametrize("heading", [0, 2.5, -1.2])
def test_a_kind_follows_from_bend_side_and_speed_wherever_the_road_points(tmp_path, heading):
    cases = {
        "Cut the inside of a left bend": (1 / 40, "left", 10),
        "Cut the inside of a right bend": (-1 / 40, "right", 20),
        "Ran wide of a left bend": (1 / 40, "right", 10),
        "Ran wide of a right bend at speed": (-1 / 40, "left", 20),
        "Drifted off a straight": (0, "left", 20),
    }
    tests = [leaving(bend(turn, heading), side, speed) for turn, side, speed in cases.values()]

    assert [failure.kind for failure in failures(tmp_path, tests)] == list(cases)


def test_weaving_stuck_and_traceless_failures(tmp_path):
    road, t = Road.from_points(bend(0)), np.arange(0, 11, 0.1)
    swinging = Trace(t, 103 + 10 * t, 98 + 0.4 * t * np.sin(2.5 * t), 0 * t, 10 + 0 * t)
    points, found = leaving(bend(1 / 40), "right", 20)
    tests = [
        passing(),
        (bend(0), judge(road, Setup(), swinging)),
        (bend(0), Finding("fail", failure="stuck")),
        (points, found._replace(trace=None)),
    ]

    assert [(one.position, one.kind) for one in failures(tmp_path, tests)] == [
        (1, "Weaved"),
        (2, "Got stuck"),
        (3, "Ran wide of a left bend"),
    ]


def test_the_typical_case_is_the_median_one(tmp_path):
    found = failures(tmp_path, [leaving(bend(1 / 40), "left", speed) for speed in (5, 30, 11, 10, 12)])

    assert typical(found).position == 2


@pytest.mark.parametrize(
    ("turn_per_m", "kind"), [(0, "Cut across an S-bend"), (1 / 42, "Ran wide of a left bend")]
)
def test_a_car_that_heads_across_an_s_bend_cuts_it_and_one_that_still_turns_runs_wide(
    tmp_path, turn_per_m, kind
):
    headings = np.cumsum([0] * 6 + [5 / 25] * 7 + [-5 / 25] * 8 + [0] * 4)
    line = 30 + 30j + np.append(0, (5 * np.exp(1j * headings)).cumsum())
    road = Road.from_points(points := np.c_[line.real, line.imag])
    path = road.lane_centre[3 : 30 if turn_per_m else 47] @ [1, 1j]
    path = np.append(
        path, path[-1] + ((path[-1] - path[-2]) * np.exp(1j * turn_per_m * np.arange(40))).cumsum()
    )
    trace = Trace(
        np.arange(len(path)) / 5, path.real, path.imag, np.angle(np.gradient(path)), 0 * path.real + 5
    )

    assert [one.kind for one in failures(tmp_path, [(points, judge(road, Setup(), trace))])] == [kind]
