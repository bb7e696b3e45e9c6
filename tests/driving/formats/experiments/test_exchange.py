import json
import math
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import shapely
from pyxodr.road_objects.network import RoadNetwork

from farm.core.errors import InputError
from farm.driving.campaign.campaign import Campaign
from farm.driving.formats.experiments import competition, opendrive
from farm.driving.formats.experiments.exporting import export_runs
from farm.driving.formats.experiments.importing import import_runs
from farm.driving.formats.road_files.roads import read_roads
from farm.driving.generators.dry_run.rehearsal import rehearse
from farm.driving.results.folder import ResultsFolder
from farm.driving.results.writer import ResultsWriter
from farm.driving.scenario.roads.road import Road
from farm.engine.results.manifest import new_manifest
from farm.engine.results.runs import RunRecord

BEND = [(20, 20), (70, 25), (100, 55), (90, 100), (120, 150)]
# The third is of a length at which the spine runs one sample past the last point.
ROADS = [BEND, [(20, 100), (80, 120), (150, 100)], [(20, 20), (48.5, 20)], [(5, math.nan), (math.inf, 1)], []]


def submit_all(run):
    run.execute_many(ROADS)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Runs that are done, crashed with and without tests, and unfinished."""
    setups = {
        "strict": {"oob_tolerance": 0.05, "repetitions": 2},
        "wide": {"lane_width_m": 5, "speed_limit_kmh": 0},
    }
    campaign = Campaign(seed=7, tools={"=b/ü": "random", "a": "frenetic"}, setups=setups)
    endings = [
        RunRecord("done", None, 1.5, 1.7e9, 1.7e9 + 0.123),
        RunRecord("crashed", "Traceback\n..."),
        None,
    ]
    location = tmp_path_factory.mktemp("results")
    with ResultsWriter(location, new_manifest(campaign)) as writer:
        for count, key in enumerate(campaign.runs()):
            for record in rehearse(submit_all, campaign.setups[key.setup], 1) if count != 4 else []:
                writer.add(key, record)
            if ending := endings[count % 3]:
                writer.end_run(key, ending)
    return ResultsFolder.open(location)


def imported(tmp_path, *paths, **options):
    import_runs(list(map(str, paths)), str(tmp_path / "imported"), **options)
    return ResultsFolder.open(tmp_path / "imported")


def refuse(constant):
    raise AssertionError(f"{constant} is not JSON")


def test_an_export_imports_again_without_loss(results, tmp_path):
    export_runs(results.location, tmp_path / "out", competition.write_run)

    again = imported(tmp_path, tmp_path / "out")

    assert len(results.table("obes")) > 0
    for name in ("tests", "obes", "traces", "runs"):
        assert repr(again.table(name).to_pylist()) == repr(results.table(name).to_pylist()), name
    assert (again.campaign, again.runs(), again.simulator) == (results.campaign, results.runs(), "builtin")
    for file in (tmp_path / "out").rglob("*.json"):
        json.loads(file.read_text(), parse_constant=refuse)


def test_an_export_imports_again_with_its_grids_and_each_setups_simulator(tmp_path):
    setups = {"own": {"grid": {"friction": [0.5, 1]}}, "other": {"simulator": "metadrive"}}
    campaign = Campaign(tools={"a": "random"}, setups=setups)
    with ResultsWriter(tmp_path / "first", new_manifest(campaign)) as writer:
        for key in campaign.runs():
            writer.end_run(key, RunRecord("done"))
    export_runs(str(tmp_path / "first"), tmp_path / "out", competition.write_run)

    again = imported(tmp_path, tmp_path / "out")

    assert again.campaign == campaign
    rows = again.table("runs").to_pydict()
    assert dict(zip(rows["setup"], rows["simulator"], strict=True)) == {
        "own[friction=0.5]": "builtin",
        "own[friction=1]": "builtin",
        "other": "metadrive",
    }


def test_the_competitions_own_fields_tell_the_same_story(results, tmp_path):
    export_runs(results.location, tmp_path / "out", competition.write_run)
    (run,) = (tmp_path / "out").glob("a-strict-*1")
    (run / "farm_run.json").unlink()
    for file in run.glob("test.*.json"):
        file.write_text(
            json.dumps(
                {name: value for name, value in json.loads(file.read_text()).items() if name != "farm"}
            )
        )

    again = imported(tmp_path, run)

    tests, obes = (
        results.table(name).to_pandas().query("tool == 'a' and setup == 'strict' and repetition == 1")
        for name in ("tests", "obes")
    )
    assert again.table("tests")["outcome"].to_pylist() == list(tests.outcome)
    assert again.table("obes")["side"].to_pylist() == list(obes.side)
    assert again.table("obes")["x"].to_pylist() == pytest.approx(list(obes.x), abs=0.001)
    assert (again.simulator, list(again.campaign.tools)) == ("builtin", ["a"])
    counts = pd.read_csv(run / "generation_stats.csv").iloc[0]
    assert (counts.test_generated, counts.test_invalid, counts.test_failed) == (5, 2, len(obes))
    assert pd.read_csv(run / "oob_stats.csv").total_oob[0] == len(obes)


def test_an_independent_reader_finds_the_lane_in_the_opendrive(results, tmp_path):
    assert export_runs(results.location, tmp_path, opendrive.write_run) == 15

    files = sorted(tmp_path.glob("a-wide-*/*.xodr"))
    for file, points in zip(files, ROADS[:3], strict=True):
        (theirs,), ours = RoadNetwork(str(file), resolution=0.1).get_roads(), Road.from_points(points, 5)
        lane = theirs.lane_sections[0].right_lanes[0]
        for line, expected in ((theirs.reference_line, ours.spine), (lane.boundary_line, ours.right_edge)):
            assert (
                shapely.hausdorff_distance(shapely.LineString(line[:, :2]), shapely.LineString(expected))
                < 0.2
            )
        # ASAM's schema allows a piece one child.
        assert {len(piece) for piece in ElementTree.parse(file).iter("geometry")} == {1}
        (entry,) = read_roads(file)
        assert entry.points == pytest.approx(np.array(points), abs=1e-9)
        assert (entry.extra["simulator"], entry.extra["lane_width_m"]) == ("builtin", 5)


def test_earlier_opendrive_with_the_mark_on_its_last_piece_reads_the_same(results, tmp_path):
    export_runs(results.location, tmp_path, opendrive.write_run)
    file = sorted(tmp_path.glob("a-wide-*/*.xodr"))[2]
    tree = ElementTree.parse(file)
    mark = tree.find("road/userData")
    tree.find("road").remove(mark)
    tree.findall("road/planView/geometry")[-1].append(mark)
    tree.write(file)

    assert read_roads(file)[0].points == pytest.approx(np.array(ROADS[2]), abs=1e-9)


def test_a_results_folder_reads_as_roads(results):
    entries = read_roads(results.location)

    assert len({entry.id for entry in entries}) == 25
    assert (entries[0].id, entries[0].extra["group"]) == ("=b/ü/strict/1/1", "=b/ü/strict/1")
    assert entries[0].points.tolist() == [list(point) for point in BEND]


def test_nothing_is_overwritten(results, tmp_path):
    (tmp_path / "mine.txt").write_text("keep")

    with pytest.raises(InputError, match="already exists"):
        export_runs(results.location, tmp_path, competition.write_run)
    with pytest.raises(InputError, match="already exists"):
        import_runs([results.location], str(tmp_path))


def old_run(folder, executor=None):
    folder.mkdir(parents=True)
    test = {"is_valid": True, "road_points": BEND, "id": 1, "test_outcome": "FAIL", "execution_data": []}
    (folder / "test.0001.json").write_text(json.dumps(test))
    if executor:
        (folder / "experiment_description.csv").write_text(f"executor,map_size\n{executor},300\n")


def test_runs_of_one_tool_become_repetitions_and_an_unreadable_file_is_named(tmp_path, caplog):
    for stamp in (1612345678, 1612349999):
        old_run(run := tmp_path / "old" / f"src.mine_Mine_{stamp}", "mock")
    (run / "test.0002.json").write_text('{"road_points": [[1,')

    results = imported(tmp_path, tmp_path / "old")

    assert [str(key) for key in results.runs()] == ["Mine/map 300/1", "Mine/map 300/2"]
    assert (results.simulator, len(results.table("tests")), len(results.table("obes"))) == ("mock", 2, 2)
    assert "test.0002.json" in caplog.text


def test_no_simulator_is_passed_off_as_another(tmp_path):
    for name, executor in (("a", "beamng"), ("b", "mock"), ("c", None)):
        old_run(tmp_path / "old" / name, executor)

    results = imported(tmp_path, tmp_path / "old")

    assert results.simulator == "beamng + mock + unknown"
    assert results.table("tests")["simulator"].to_pylist() == ["beamng", "mock", "unknown"]
    assert len(results.campaign.setups) == 3


def test_the_fields_real_files_keep_their_verdicts(shared_data, tmp_path):
    results = imported(tmp_path, shared_data / "formats")

    tests, obes = results.table("tests").to_pandas(), results.table("obes").to_pandas()
    assert results.simulator == "beamng"
    assert tests.outcome.value_counts().to_dict() == {"fail": 25, "pass": 6, "invalid": 2, "error": 2}
    assert obes[obes.tool == "CRAG"].side.value_counts().to_dict() == {"right": 14, "left": 6}
    (deeper,) = (key for key in results.runs() if key.tool == "DeeperTestGenerator")
    setup = results.campaign.setups[deeper.setup]
    assert (setup.oob_tolerance, setup.speed_limit_kmh, len(results.trace(deeper, 1))) == (0.85, None, 150)
    assert list(obes[obes.tool == deeper.tool].side) == ["right"]
