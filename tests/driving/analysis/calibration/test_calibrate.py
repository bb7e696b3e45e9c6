import json

import numpy as np
import pandas as pd
import pytest

from farm.core.errors import InputError
from farm.driving.analysis.calibration.calibrate import calibrate
from farm.driving.analysis.calibration.figures import auc
from farm.driving.analysis.calibration.reading import read_recordings
from farm.driving.analysis.calibration.split import split
from farm.driving.campaign.campaign import Campaign
from farm.driving.oracle.records import TestRecord as Record
from farm.driving.results.writer import ResultsWriter
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.builtin.profile import Profile, load_profile
from farm.driving.simulators.builtin.spec import BuiltinSpec
from farm.driving.simulators.runner import SimulatorRunner
from farm.engine.results.manifest import new_manifest
from tests.driving.simulators.builtin.roads import winding_roads

pytestmark = pytest.mark.thorough

SLOWER = load_profile().parameters._replace(cornering_g=0.55, look_ahead_s=0.95)


def write_results(folder, label):
    """Three runs of eight tests, by another driver on another kind of graph."""
    Profile(SLOWER, graph="even").write(profile := folder.with_suffix(".json"))
    campaign = Campaign(tools={"random": "random"}, setups={"usual": {"repetitions": 3}})
    runner, roads = SimulatorRunner(BuiltinSpec(profile=str(profile))), iter(winding_roads(24))
    with ResultsWriter(folder, new_manifest(campaign, simulator=label)) as writer:
        for key in campaign.runs():
            for number, road in zip(range(1, 9), roads, strict=False):
                writer.add(key, Record(number, road.points.tobytes(), runner.test(road, Setup()), 1.0))
    return str(folder)


@pytest.fixture
def tests():
    rows = [{"road_points": road.points.tolist(), "outcome": "PASS"} for road in winding_roads(12)]
    return pd.DataFrame(rows).assign(id=range(12), group=list("abc") * 4)


def test_a_fit_finds_the_driver_that_made_the_results(tmp_path):
    recordings = read_recordings([write_results(tmp_path / "results", "beamng")])

    profile, before, after = calibrate(recordings, load_profile(), 16, 6, print)

    assert profile.graph == "even"
    # Sixteen tests move a parameter only part of the way: it is anchored to where it starts.
    assert profile.parameters.cornering_g < 0.75
    assert after["usual"].tests == 8
    assert after["usual"].speed_rms_mps < before["usual"].speed_rms_mps / 2
    assert after["usual"].offset_rms_m < before["usual"].offset_rms_m / 2


def test_the_command_refuses_builtin_results_and_an_existing_file_unless_asked(tmp_path, farm_cli):
    out = tmp_path / "mine.json"
    command = ["calibrate", write_results(tmp_path / "results", "builtin"), "--out", out, "--rounds", 1]

    refused = farm_cli(*command)
    done = farm_cli(*command, "--any-simulator", "--json")
    again = farm_cli(*command, "--any-simulator")

    assert (refused.returncode, done.returncode, again.returncode) == (2, 0, 2)
    assert "not on BeamNG" in refused.stderr
    assert "--force" in again.stderr
    assert json.loads(done.stdout)["version"] == load_profile(out).version != load_profile().version


def test_a_pair_of_files_reads_like_their_folder_whatever_the_order_of_rows(tmp_path, tests):
    tests.rename(columns=str.upper).to_parquet(tmp_path / "tests.parquet")
    traces = {"id": [3, 3, 3, 3], "t": [2, 0, 1, 3], "x": [5, 3, 4, None], "y": [1.0, 1, 1, 1]}
    pd.DataFrame(traces).to_parquet(tmp_path / "traces.parquet")

    for locations in ([tmp_path], [tmp_path / "traces.parquet", tmp_path / "tests.parquet"]):
        recordings = read_recordings(list(map(str, locations)))

        assert [test.id for test in recordings if test.track] == ["3"]
        assert recordings[3].track.x.tolist() == [3, 4, 5]
        assert np.isnan(recordings[3].track.speed_mps).all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda tests: tests.drop(columns="outcome"), "missing: outcome"),
        (lambda tests: tests.drop(columns="road_points"), "road_points"),
        (lambda tests: tests.assign(outcome="error"), "no passed or failed test"),
        (lambda tests: tests.assign(aggression=9), "row 1: aggression"),
        (lambda tests: tests.assign(max_oob="much"), "row 1: max_oob"),
        (lambda tests: tests.assign(max_oob=85), "row 1: max_oob"),
        (lambda tests: tests.assign(road_points="none"), "row 1: A road"),
    ],
)
def test_bad_tests_name_file_place_and_cause(tmp_path, tests, change, cause):
    change(tests).to_parquet(tmp_path / "tests.parquet")

    with pytest.raises(InputError, match=rf"tests\.parquet.*{cause}"):
        read_recordings([str(tmp_path / "tests.parquet")])


def test_other_files_and_empty_folders_are_refused(tmp_path):
    with pytest.raises(InputError, match="neither"):
        read_recordings([str(tmp_path)])
    (tmp_path / "tests.parquet").write_text("id,outcome")
    with pytest.raises(InputError, match="not a sound Parquet file"):
        read_recordings([str(tmp_path)])


def test_a_single_run_is_cut_in_two_and_too_few_tests_are_refused(tmp_path, tests):
    tests.drop(columns="group").to_parquet(tmp_path / "tests.parquet")
    recordings = read_recordings([str(tmp_path)])

    assert split(recordings) == (recordings[:8], recordings[8:], ["tests"])
    with pytest.raises(InputError, match="at least 10"):
        split(recordings[:9])


def test_auc_counts_ties_as_half():
    assert auc([1, 2, 2, 3], [False, False, True, True]) == 3.5 / 4
    assert auc([1, 2], [True, True]) is None
