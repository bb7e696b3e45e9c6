"""Apex learns whichever driver it meets. `python -m benchmarks.generators` makes the full comparison."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import farm
import farm_generators
from farm.driving.analysis.measures.coverage import DEFAULT_AXES, coverage
from farm.driving.generators.dry_run.rehearsal import rehearse
from farm.driving.oracle.trace import unpack
from farm.driving.scenario.roads.points import unpack_points
from farm.driving.simulators.custom import CustomSpec
from farm_generators import apex, random_roads
from farm_generators.surrogate.driver_model import DriverModel
from farm_generators.surrogate.drives import Poses, read_drive
from farm_generators.surrogate.features import observed_features
from farm_generators.surrogate.network import Network
from farm_generators.surrogate.shapes import STEP_M, Shapes

pytestmark = pytest.mark.thorough

# A car that never brakes and is thrown outwards, or one that sticks, or a simulator that breaks.
# It logs no steering.
SIMULATOR = """
import numpy as np
import farm

class Skidding:
    def __init__(self, fault=None, pull=5, top_mps=20, grip=8.8):
        self.fault, self.pull, self.top_mps, self.grip = fault, pull, top_mps, grip

    def drive(self, road, setup):
        lane = road.lane_centre[3:] @ [1, 1j]
        heading = np.unwrap(np.angle(np.gradient(lane)))
        if self.fault == "breaks" and heading[-1] > heading[0]:
            raise RuntimeError("The simulator cannot turn left.")
        speed = np.sqrt(1 + self.pull * np.arange(len(lane))).clip(max=self.top_mps)
        force = np.convolve(np.gradient(heading) * speed**2, np.ones(20) / 20)[: len(lane)]
        car = lane - 1j * np.exp(1j * heading) * force / self.grip
        if self.fault == "sticks":
            car[10:], speed[10:] = car[10], 0.5
        return farm.Trace(np.cumsum(1 / speed), car.real, car.imag, heading, speed)
"""


@pytest.fixture(scope="module")
def skidding(tmp_path_factory):
    path = tmp_path_factory.mktemp("simulator") / "skidding.py"
    path.write_text(SIMULATOR)
    return lambda **params: CustomSpec(kind=f"{path}:Skidding", params=params)


def obes_of(search, simulator=None):
    tests = rehearse(search, farm.Setup(budget="48 tests"), 5, simulator)
    return [test.finding.obe for test in tests if test.finding.obe]


def test_it_covers_twice_what_random_roads_do_against_a_driver_that_cuts():
    assert coverage(obes_of(apex.search)) >= 2 * max(coverage(obes_of(random_roads.search)), 8)


def test_it_learns_a_driver_that_runs_wide_instead(skidding):
    found, baseline = obes_of(apex.search, skidding()), obes_of(random_roads.search, skidding())

    assert len(found) >= 3 * max(len(baseline), 10)
    assert coverage(found) >= 2 * coverage(baseline)
    for obe in found:
        steps = np.diff(unpack_points(obe.segment)[:30] @ [1, 1j])
        turned_left = np.angle(steps[-1] / steps[-10]) > 0
        assert obe.side == ("right" if turned_left else "left")


def test_it_takes_the_run_up_that_a_slow_car_needs(skidding):
    slow = skidding(pull=1, top_mps=40, grip=7.5)

    tests = rehearse(apex.search, farm.Setup(budget="24 tests", map_size=300), 1, slow)

    exits_m = [Poses.of(*drive_of(test)).along_m[-1] for test in tests if test.finding.obe]
    assert len(exits_m) >= 12
    assert min(exits_m) > 200


def drive_of(test):
    return farm.Road.from_points(unpack_points(test.road_points)), unpack(test.finding.trace)


def test_it_places_a_failure_in_the_map_where_the_report_does():
    tests = rehearse(random_roads.search, farm.Setup(budget="32 tests", oob_tolerance=0.3), 1)
    failed = [test for test in tests if test.finding.obe]

    own = [observed_features(road, Poses.of(road, trace), trace) for road, trace in map(drive_of, failed)]

    reported = [
        [
            (axis.value(test.finding.obe) - axis.low) / (axis.high - axis.low) * axis.bins
            for axis in DEFAULT_AXES
        ]
        for test in failed
    ]
    assert len(failed) > 10
    assert np.abs(np.subtract(own, reported)).mean(axis=0).max() < 0.1


def test_the_network_learns_what_only_its_memory_can_tell():
    rng = np.random.default_rng(1)
    network, unseen = Network(1, 1, rng), rng.normal(size=(20, 50, 1))

    for inputs in rng.normal(size=(300, 20, 8, 1)):
        network.train(inputs, inputs.cumsum(axis=0) / 4, np.full_like(inputs, 0.01), rate=0.005)

    assert np.std(network.predict(unseen) - unseen.cumsum(axis=0) / 4) < 0.2 * np.std(
        unseen.cumsum(axis=0) / 4
    )


@pytest.mark.parametrize(("fault", "outcome"), [("breaks", "error"), ("sticks", "fail")])
def test_it_carries_on_through_tests_that_teach_nothing(skidding, fault, outcome):
    tests = rehearse(apex.search, farm.Setup(budget="24 tests"), 1, skidding(fault=fault))

    assert len({test.road_points for test in tests}) == 24
    assert any(test.finding.outcome == outcome and not test.finding.obe for test in tests)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(("tolerance", "outcome"), [(0, "fail"), (1, "pass")])
def test_it_carries_on_when_every_test_ends_alike(tolerance, outcome):
    tests = rehearse(apex.search, farm.Setup(budget="24 tests", oob_tolerance=tolerance), 1)

    assert [test.finding.outcome for test in tests] == [outcome] * 24


def test_every_submission_is_a_whole_batch():
    sizes = []

    def counting(run):
        execute_many = run.execute_many
        run.execute_many = lambda roads: sizes.append(len(roads)) or execute_many(roads)
        apex.search(run, batch=16, candidates=400)

    rehearse(counting, farm.Setup(budget="40 tests"), 1)

    assert sizes == [16, 16, 16]


def test_a_seed_gives_the_same_roads_with_other_linear_algebra():
    script = (
        "import farm, farm.driving.generators.dry_run.rehearsal as r, farm_generators.apex as a;"
        "print([test.road_points for test in r.rehearse(a.search, farm.Setup(budget='30 tests'), 3)])"
    )
    other = os.environ | {"OPENBLAS_NUM_THREADS": "2", "OPENBLAS_CORETYPE": "Nehalem"}

    there = subprocess.run(
        [sys.executable, "-c", script], env=other, capture_output=True, text=True, check=True
    )

    here = [test.road_points for test in rehearse(apex.search, farm.Setup(budget="30 tests"), 3)]
    assert ast.literal_eval(there.stdout) == here


def test_no_generator_reaches_past_what_an_entrant_is_given():
    modules, names = set(), set()
    for file in Path(farm_generators.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                modules.add(node.module)
            elif isinstance(node, ast.Import):
                modules.update(alias.name for alias in node.names)
            elif isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "farm":
                names.add(node.attr)

    assert not [module for module in modules if module.startswith(("farm.", "farm_actors"))]
    assert "Run" in names
    assert names <= set(farm.__all__) - {"BuiltinSimulator", "run"}


def test_the_model_predicts_real_beamng_drives_from_a_hundred_others(shared_data):
    tests = pd.read_parquet(shared_data / "recorded/tests.parquet").query(
        "source == 'frenetic21' and has_trace"
    )
    learning, checking = tests.iloc[:100], tests.iloc[-60:]
    ids = [*learning["id"], *checking["id"]]
    traces = pd.read_parquet(shared_data / "recorded/traces.parquet", filters=[("id", "in", ids)]).groupby(
        "id"
    )
    model = DriverModel(farm.Setup(speed_limit_kmh=None), np.random.default_rng(1))

    def drives(rows):
        for row in rows.itertuples():
            road = farm.Road.from_points(np.stack(row.road_points))
            columns = traces.get_group(row.id)[["t", "x", "y", "heading_rad", "speed_mps", "steering"]]
            shape, trace = shape_of(road, 170), farm.Trace(*columns.to_numpy().T)
            yield shape, read_drive(Poses.of(road, trace), trace, shape.counts[0])

    for shape, drive in drives(learning):
        model.learn(shape, drive)
    model.refit()
    pairs = [
        (d.offset_m, model.predict(shape).offset_m[0, : len(d.offset_m)]) for shape, d in drives(checking)
    ]
    real, predicted = np.hstack(pairs)

    assert np.std(real - predicted) < 0.5 * np.std(real)


def shape_of(road, stations):
    count = round(road.length_m / STEP_M)
    headings = np.unwrap(np.angle(np.gradient(road.spine @ [1, 1j])))
    at_stations = np.interp(
        np.arange(count + 1) * STEP_M, np.linspace(0, road.length_m, len(headings)), headings
    )
    genes = np.pad(np.diff(at_stations) / STEP_M, (0, stations - count))
    return Shapes(genes[None], np.array([count]), headings[:1])
