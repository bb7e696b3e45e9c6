import csv
import json

import numpy as np

from farm.driving.analysis.measures.runs import read_runs
from farm.driving.failures.verify.verdicts import failures_of, verdicts
from farm.driving.oracle.records import Finding
from farm.driving.results.folder import ResultsFolder
from tests.driving.analysis.measures.scripted import failing, finding, passing, winding, write_folder
from tests.support.farms import farm_here

SIMULATOR = """
import numpy as np
import farm

class Fussy:
    \"\"\"Leaves its lane on roads that start high on the map, if the setup is the campaign's.\"\"\"

    def drive(self, road, setup):
        along = np.arange(len(road.spine))[3:]
        x, y = road.lane_centre[3:].T
        veers = road.points[0, 1] > 100 and setup.speed_limit_kmh == 33
        return farm.Trace(along / 10, x, y + veers * 0.3 * np.maximum(0, along - 70), 0 * x, 0 * x + 10)
"""


def runs_in(folder):
    return read_runs(ResultsFolder.open(folder))


def test_each_failure_gets_a_verdict_and_a_repeated_road_is_driven_once(tmp_path):
    original = [passing(), failing(1), failing(2), failing(1), failing(3), failing(4)]
    runs = runs_in(write_folder(tmp_path / "original", {"a": [original]}))
    error = (winding(4), Finding("error"))
    rounds = [[failing(1), failing(2, "right"), passing(3), error], [failing(1), passing(2), passing(3)]]

    rows = verdicts(failures_of(runs), runs_in(write_folder(tmp_path / "again", {"replay": rounds})))

    assert [(row["index"], row["verdict"], row["reproduced"], row["same_place"]) for row in rows] == [
        (2, "reproduced", 2, 2),
        (3, "flaky", 1, 0),
        (4, "reproduced", 2, 2),
        (5, "not reproduced", 0, 0),
        (6, "not driven", 0, 0),
    ]
    assert [failure.index for failure in failures_of(runs, distinct=True)] == [2, 3, 5, 6]


def test_failures_are_driven_on_another_simulator_under_their_own_setup(ray_cluster, tmp_path, monkeypatch):
    roads = [np.array([(20.0, y), (180.0, y)]) for y in (150, 50)]
    tests = {"a": [[(road, finding(road, 70)) for road in roads]]}
    folder = write_folder(tmp_path / "found", tests, speed_limit_kmh=33, budget="1m")
    (tmp_path / "sim").mkdir()
    (tmp_path / "sim/fussy.py").write_text(SIMULATOR)

    flags = ["--simulator", "sim/fussy.py:Fussy", "--times", 2, "--out", "again", "--json"]
    monkeypatch.chdir(tmp_path)
    printed = farm_here("verify", folder, *flags)

    rows = [json.loads(line) for line in printed.splitlines()]
    assert [(row["outcomes"], row["same_place"]) for row in rows] == [(["fail"] * 2, 2), (["pass"] * 2, 0)]
    saved = csv.DictReader((tmp_path / "again/verification.csv").read_text().splitlines())
    assert [(row["found_on"], row["Simulator"]) for row in saved] == [("builtin", "fussy.py:Fussy")] * 2
