import math
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from farm import Setup
from farm.core.errors import InputError
from farm.driving.analysis.measures.runs import read_runs
from farm.driving.failures.minimize.shrinker import Seen, Shrinker, Symptom
from farm.driving.results.folder import ResultsFolder
from farm.driving.scenario.roads.validity import validate
from tests.support.farms import farm_here
from tests.support.rehearsed import json_lines

ROAD = np.array([(20.0, 100), (70, 120), (130, 80), (180, 100)])
EXIT = Symptom("left", 130, 80)


def shrunk(answer, symptom=EXIT, **options):
    shrinker = Shrinker(ROAD, symptom, Setup(), **options)
    steps, tried = shrinker.steps(), []
    with suppress(StopIteration):
        tried.append(next(steps))
        while True:
            tried.append(steps.send(Seen(answer(tried[-1]))))
    return shrinker, tried


@pytest.mark.parametrize("other", [None, EXIT._replace(side="right"), EXIT._replace(x=100)])
def test_another_failure_does_not_count(other):
    shrinker, _ = shrunk(lambda road: EXIT if np.array_equal(road, ROAD) else other)

    assert shrinker.confirmed and shrinker.best is shrinker.original


def test_road_keeps_the_run_up_that_the_failure_needs_and_few_points():
    shrinker, _ = shrunk(lambda road: EXIT if math.dist(road[0], EXIT[1:]) > 50 else None, symptom=None)

    assert 60 < shrinker.best.length_m < 75 and len(shrinker.best.points) <= 3


def test_failure_that_is_gone_costs_one_drive():
    shrinker, _ = shrunk(lambda road: None)

    assert (shrinker.confirmed, shrinker.drives) == (False, 1)


@settings(max_examples=15)
@given(st.integers(0, 1000), st.integers(5, 60))
def test_flaky_simulator_gets_valid_roads_within_the_limit_and_confirms_twice(seed, most):
    rng, failed = np.random.default_rng(seed), []

    def answer(road):
        if rng.random() < 0.5:
            return None
        failed.append(road.tobytes())
        return EXIT

    shrinker, tried = shrunk(answer, confirmations=2, most=most)

    assert len(tried) == shrinker.drives <= most and all(map(validate, tried))
    assert not shrinker.confirmed or failed.count(shrinker.best.points.tobytes()) >= 2


def test_shrunk_roads_fail_alike_and_the_default_folder_is_carried_on(rehearsals, tmp_path):
    (run,) = read_runs(ResultsFolder.open(rehearsals.campaign("found")))

    lines = json_lines("minimize", "found", "--all", "--max-drives", 20)

    (out,) = tmp_path.glob("results/*")
    (stored,) = read_runs(ResultsFolder.open(out))
    assert [line["index"] for line in lines] == run.obe_rows["index"].to_pylist() != []
    assert [road.tolist() for road in stored.obe_roads] == [line["road_points"] for line in lines]
    for before, after, line in zip(run.obes, stored.obes, lines, strict=True):
        assert before.side == after.side and math.dist((before.x, before.y), (after.x, after.y)) <= 10
        assert line["length_m"] < line["original_length_m"]
    assert json_lines("minimize", "found", "--all", "--max-drives", 20) == lines
    assert rehearsals.drives == sum(line["drives"] for line in lines)
    with pytest.raises(InputError, match="test 99 is no failure"):
        farm_here("minimize", "found", "--index", 99)
