"""Old-style classes, in this process and in a Python of their own. The tools' own assertions count."""

import importlib.util
import sys
import traceback
from textwrap import dedent, indent

import pytest

import farm
from farm.driving.campaign.tool import Tool
from farm.driving.generators.dry_run.rehearsal import rehearse
from farm.driving.generators.guest.old_pipeline import clock
from farm.driving.generators.launch import launch
from farm.driving.scenario.setup import Setup

pytestmark = pytest.mark.thorough

TEMPLATE = """
import copy, json, logging, math, os, random, time
from code_pipeline.tests_generation import RoadTestFactory

STRAIGHT = [(10, 10), (10, 60)]

class Gen:
    def __init__(self, {arguments}):
        self.given = dict(locals())

    def test(self, points=STRAIGHT):
        return self.given["executor"].execute_test(RoadTestFactory.create_road_test(points))

    def start(self):
        executor = self.given["executor"]
{body}
"""


def source(body, arguments="executor=None, map_size=None"):
    return TEMPLATE.format(arguments=arguments, body=indent(dedent(body), " " * 8))


@pytest.fixture(params=["here", "own python"])
def python(request, oldest_python):
    return None if request.param == "here" else oldest_python


@pytest.fixture
def start(write, play):
    def start_class(body, budget="3 tests", arguments="executor=None, map_size=None", files=None, **fields):
        folder = write({"src/gen.py": source(body, arguments)} | (files or {}))
        return play(f"{folder}/src/gen.py:Gen", budget, root=str(folder), **fields)

    return start_class


def test_results_have_the_old_shape(start, python):
    body = """
        assert self.test([(5, 5)]) == ("INVALID", "Not enough road points.", [])
        assert executor.execute_test(STRAIGHT) == ("INVALID", "Wrong type", [])
        test = RoadTestFactory.create_road_test(STRAIGHT)
        assert test.id == 2 and test.interpolated_points[0] == (10, 10, -28, 8)
        assert executor.validate_test(test) == (True, "")
        outcome, description, records = executor.execute_test(test)
        assert (outcome, description, test.is_valid) == ("PASS", "Successful test", True)
        last = records[-1]
        assert len(last) == 17 and last[0] == last.timer > 0 and isinstance(last.vel_kmh, int)
        assert abs(last.pos[0] - 12) < 1 and last.pos[2] == -28 and last.dir[1] > 0.99
        assert abs(last.vel[1] * 3.6 - last.vel_kmh) < 1 and last.oob_distance > 1 and not last.is_oob
        assert sorted(test.features) == ["DIR_COV", "MAX_CURV", "MAX_LP", "MEAN_LP", "STD_SA"]
        assert test.features["MAX_LP"] == max(record.oob_distance for record in records)
        assert json.loads(test.to_json())["test_outcome"] == "PASS"
        stats = executor.stats
        assert (stats.test_generated, stats.test_valid, stats.test_invalid, stats.test_passed) == (3, 1, 2, 1)
        assert (executor.road_visualizer, executor.oob_tolerance, self.given["map_size"]) == (None, 0.85, 200)
        assert os.listdir("simulations/beamng_executor")
        copy.deepcopy(self).test()
    """
    assert len(start(body, "4 tests", python=python)) == 4


def test_failure_ends_with_its_out_of_bound_record(write):
    hairpin = farm.fit_into_map(farm.road_from_curvatures([0, 1 / 18, 0], [110, 55, 30]))
    body = f"""
        outcome, description, records = self.test({hairpin.tolist()})
        assert (outcome, description) == ("FAIL", "Car drove out of the lane")
        assert [record.oob_counter for record in records[-2:]] == [0, 1] and records[-1].is_oob
        assert records[-1].max_oob_percentage == records[-1].oob_percentage > 0.1
    """
    tool = Tool(generator=f"{write({'gen.py': source(body)})}/gen.py:Gen")
    setup = Setup(aggression=2, oob_tolerance=0.1, speed_limit_kmh=None)

    assert len(rehearse(lambda run: launch(tool, run), setup, 1)) == 1


@pytest.mark.parametrize(
    ("arguments", "plain_type"),
    [("time_budget=None, executor=None, map_size=None", "float"), ("executor, map_size", "dict")],
)
def test_both_forms_of_time_count_48_seconds_a_test(start, python, arguments, plain_type):
    body = f"""
        budget = executor.time_budget
        assert budget == budget.time_budget == self.given.get("time_budget", 144) == 144
        for left in (144, 96, 48):
            now = executor.get_remaining_time()
            assert isinstance(now, {plain_type}) and "time-budget" in now and now.get("time-budget") == left
            assert now == now["time-budget"] == now["execution-budget"] == left
            assert 0 < now < left + 1 and 144 - now == 144 - left and "%d" % now == str(left)
            assert budget.get_remaining_real_time() == budget.get_remaining_time()["time-budget"] == left
            assert budget.can_run_a_test() and not executor.is_over()
            self.test()
        assert executor.is_over() and budget.is_over() and not executor.get_remaining_time() > 0
    """
    assert len(start(body, arguments=arguments, python=python)) == 3


def test_submitting_after_the_end_exits_with_123_and_is_done(start, python):
    body = """
        try:
            while True:
                try:
                    self.test()
                except Exception:
                    pass
        except SystemExit as stop:
            assert stop.code == 123 and executor.is_over()
            raise
    """
    assert len(start(body, "100s", python=python)) == 2


def test_traceback_keeps_its_lines_after_the_copy_is_gone(start):
    with pytest.raises(KeyError) as caught:
        start("{}['the culprit'[:3]]")

    assert "the culprit" in "".join(traceback.format_exception(caught.value))


def test_geometry_helpers(start):
    body = """
        from code_pipeline.validation import TestValidator, min_radius
        from code_pipeline.visualization import RoadTestVisualizer
        from self_driving.bbox import RoadBoundingBox
        from self_driving.road_polygon import RoadPolygon
        test = RoadTestFactory.create_road_test(STRAIGHT)
        RoadTestVisualizer(200).visualize_road_test(test)
        assert TestValidator(50).validate_test(test) == (False, "Not entirely inside the map boundaries")
        circle = [(50 + 20 * math.cos(a / 20), 50 + 20 * math.sin(a / 20), -28, 8) for a in range(140)]
        assert min_radius(test.interpolated_points) == 0 and abs(min_radius(circle) - 65.617) < 0.01
        road = RoadPolygon.from_nodes(test.interpolated_points)
        assert road.is_valid() and not RoadPolygon.from_nodes(circle).is_valid()
        assert road.polygon.area == 400
        assert RoadBoundingBox((0, 0, 50, 50)).intersects_boundary(road.polygon)
        assert not RoadBoundingBox((0, 0, 200, 200)).intersects_boundary(road.polygon)
        self.test()
    """
    assert len(start(body)) == 1


def test_our_modules_beat_a_copy_of_the_pipeline_which_fills_the_gaps(start, python):
    files = {
        "code_pipeline/__init__.py": "import beamngpy_1_18",
        "code_pipeline/tests_generation.py": "import beamngpy_1_18",
        "code_pipeline/validation.py": "EXTRA = 1",
        "self_driving/catmull.py": "MORE = 2",
    }
    body = """
        from code_pipeline.validation import EXTRA, min_radius
        from self_driving.catmull import MORE
        import tool.src.gen
        self.test()
    """
    assert len(start(body, files=files, python=python)) == 1
    assert not any(name.startswith(("code_pipeline", "self_driving")) for name in sys.modules)
    assert importlib.util.find_spec("code_pipeline") is None


def test_run_writes_into_a_private_copy_and_its_files_are_kept(write, python):
    body = """
        with open(os.path.join(os.path.dirname(__file__), "notes.txt"), "a") as notes:
            notes.write(open("data.txt").read())
    """
    folder = write({"gen.py": source(body), "data.txt": "x"})
    kept = []

    def generator(run):
        launch(Tool(generator=f"{folder}/gen.py:Gen", python=python), run)
        kept.append({path.name: path.read_text() for path in run.dir.iterdir()})

    for _ in range(2):
        rehearse(generator, Setup(), 1)

    assert kept == [{"notes.txt": "x"}] * 2
    assert sorted(path.name for path in folder.iterdir()) == ["data.txt", "gen.py"]


def test_seed_reproduces_the_roads_and_parameters_arrive(start, python):
    body = "self.test([(10, 10), (self.given['x'] + random.random(), 60)])"
    options = {"arguments": "executor, x, **rest", "params": {"x": 30}, "python": python}

    first, other, again = (start(body, seed=seed, **options)[0].road_points for seed in (1, 2, 1))

    assert first == again != other


@pytest.mark.timeout(60)
@pytest.mark.parametrize(
    "wait",
    [
        "while not executor.is_over(): pass",
        "while executor.get_remaining_time() >= 0: time.sleep(0.01)",
        """
        while not executor.time_budget.is_over():
            left = executor.get_remaining_time()["time-budget"]
            logging.info("%s left", left)
            if left > 1e6:
                self.test()
        """,
    ],
)
def test_waiting_for_the_end_ends_the_run(start, wait):
    assert len(start("self.test()\n" + dedent(wait), "2h")) == 1
    assert sys.getprofile() is None


@pytest.mark.timeout(60)
def test_waiting_ends_the_run_in_its_own_python_too(start, oldest_python):
    body = "while not executor.is_over(): print('waiting'); time.sleep(0.05)\nself.test()"

    assert len(start(body, "1h wall", python=oldest_python)) == 1


@pytest.mark.timeout(60)
def test_busy_stall_near_the_end_ends_the_run(start, monkeypatch):
    monkeypatch.setattr(clock, "STALL_S", 0.2)
    body = """
        while not executor.is_over():
            road = [(10, 10), (10 + random.random(), 60)]
            if executor.get_remaining_time()["time-budget"] > 300:
                self.test(road)
    """
    assert len(start(body, "10 tests")) == 4


@pytest.mark.parametrize("work", ["until > time.time()", "self.step()"])
def test_offline_search_that_polls_is_left_alone(start, work, monkeypatch):
    monkeypatch.setattr(clock, "STALL_S", 600)  # However slow the machine.
    body = f"""
        def step():
            self.given["count"] += 1
            return self.given["count"] < 150000
        self.step, self.given["count"], until = step, 0, time.time() + 0.9
        self.test()
        while {work}:
            assert executor.get_remaining_time() == 96
        while not executor.is_over():
            self.test()
    """
    assert len(start(body)) == 3


def test_long_offline_search_far_from_the_end_is_left_alone(start, monkeypatch):
    monkeypatch.setattr(clock, "STALL_S", 0.05)
    body = """
        self.test()
        until = time.time() + 0.5
        while time.time() < until:
            assert not executor.is_over()
        self.test()
    """
    assert len(start(body, "10 tests")) == 2


def test_pause_near_the_end_is_allowed_if_the_tool_always_paused(start, monkeypatch):
    monkeypatch.setattr(clock, "STALL_S", 0.05)
    body = """
        for pause_s in (1, 0.1, 0.1):
            until = time.time() + pause_s
            while time.time() < until:
                assert not executor.is_over()
            self.test()
    """
    assert len(start(body)) == 3


def test_search_that_only_draws_from_numpy_is_not_idle(start):
    body = """
        import numpy
        rng = numpy.random.default_rng(1)
        def draw():
            while not executor.is_over():
                time.sleep(0.01)
                if rng.random() < 0.006:
                    return True
        assert draw()
        self.test()
    """
    assert len(start(body, "10 tests")) == 1


@pytest.mark.timeout(60)
def test_offline_phase_that_the_clock_bounds_ends_and_costs_nothing(start, monkeypatch):
    monkeypatch.setattr(clock, "STALL_S", 0.1)
    body = """
        while executor.get_remaining_time() > 143.8:
            random.random()
        self.test()
        assert executor.get_remaining_time() == 96
    """
    assert len(start(body)) == 1
