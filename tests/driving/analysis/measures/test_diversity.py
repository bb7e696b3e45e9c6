import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.sparseness import plain_sparseness
from farm.core.errors import InputError
from farm.driving.analysis.measures.coverage import Axis, cell_of, coverage, parse_axis
from farm.driving.analysis.measures.distinct import originals
from farm.driving.scenario.roads.sparseness import farthest_distances, sparseness
from tests.driving.analysis.measures.scripted import finding, winding


def test_distances_match_the_competitions(shared_data):
    cases = [json.loads(line) for line in (shared_data / "golden/levenshtein.jsonl").read_text().splitlines()]

    assert len(cases) == 100
    assert [farthest_distances([c["a"], c["b"]])[0] for c in cases] == pytest.approx(
        [c["distance"] for c in cases], abs=1e-6
    )


@given(st.integers(0, 10**6), st.integers(2, 9), st.sampled_from([0.003, 0.1, 2.0]))
def test_sparseness_is_the_plain_definitions_in_any_order(seed, count, wildness):
    # Windows of one polyline align best with gaps at both ends, where the shortcut's bound is loosest.
    rng = np.random.default_rng(seed)
    points = (rng.uniform(0.8, 1.3, 30) * np.exp(1j * rng.normal(0, wildness, 30).cumsum())).cumsum()
    line = np.c_[points.real, points.imag]
    segments = [line[start : start + rng.integers(2, 20)] for start in rng.integers(0, 10, count)]

    assert sparseness(segments) == pytest.approx(plain_sparseness(segments), abs=1e-9)
    assert sparseness(segments) == sparseness([segments[n] for n in rng.permutation(count)])


def test_sparseness_is_undefined_below_two_obes():
    assert math.isnan(sparseness([])) and math.isnan(sparseness([winding(1)]))


def turned(points, angle):
    return points @ np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]]) + (
        31,
        -7,
    )


@settings(max_examples=25)
@given(st.integers(0, 1000), st.floats(0, 7))
def test_copies_of_a_failing_road_count_once(seed, angle):
    road = winding(seed)
    copies = {
        "itself": (road, 70),
        "resubmitted": (road, 70),
        "moved and turned": (turned(road, angle), 70),
        "seen a sample later": (road, 71.5),
        "nudged by a centimetre": (road + np.random.default_rng(seed).normal(0, 0.01, road.shape), 70),
        "cut short": (road[:11], 70),
        "another tail": (np.vstack([road[:11], road[10] + (road[10] - road[9]) * [[1], [2]]]), 70),
        "another start": (road[3:], 40),
    }
    obes = [finding(points, at).obe for points, at in copies.values()]

    found = originals(obes, [points for points, _ in copies.values()])

    assert dict(zip(copies, found, strict=True)) == dict.fromkeys(copies, 0)


def test_other_roads_places_and_sides_are_distinct():
    cases = [(winding(seed), 70, "left") for seed in range(60)]
    cases += [(winding(0), 100, "left"), (winding(0), 70, "right")]

    assert len(set(originals([finding(*case).obe for case in cases], [case[0] for case in cases]))) == len(
        cases
    )


def test_turning_a_road_fills_no_new_cell():
    obes = [finding(turned(winding(3), angle), 70).obe for angle in np.linspace(0, 6, 12)]

    assert coverage(obes) == 1
    assert coverage(obes, [parse_axis("dir_cov")]) > 1


def test_values_beyond_the_bounds_or_unknown_still_have_a_cell():
    obe = finding(winding(3), 70).obe
    cells = [
        cell_of(obe._replace(std_sa=value), [Axis("std_sa", 0, 100)])
        for value in (-5, 35, 100, 900, math.nan)
    ]

    assert cells == [(0,), (3,), (9,), (9,), (-1,)]


@pytest.mark.parametrize(
    ("text", "axis"),
    [
        ("MAX_CURV", Axis("max_curv", 0, 0.07, 10)),
        ("max-curv:25", Axis("max_curv", 0, 0.07, 25)),
        ("mean_lp=-2:2,5", Axis("mean_lp", -2, 2.5, 10)),
        ("std_sa:0:90:3", Axis("std_sa", 0, 90, 3)),
    ],
)
def test_axes_read_as_written_and_as_recorded(text, axis):
    assert parse_axis(text) == axis == parse_axis(str(axis))


@pytest.mark.parametrize(
    "text", ["curv", "std_sa:5:1", "std_sa:0", "std_sa:a:b", "std_sa:0:nan", "std_sa:1:2:3:4"]
)
def test_bad_axes_are_refused(text):
    with pytest.raises(InputError, match="--axis"):
        parse_axis(text)
