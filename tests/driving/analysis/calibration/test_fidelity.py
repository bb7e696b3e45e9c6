"""The default profile against real BeamNG, on the generator runs that its fit never saw."""

import pytest

from farm.driving.analysis.calibration.figures import measure
from farm.driving.analysis.calibration.reading import read_recordings
from farm.driving.analysis.calibration.split import split
from farm.driving.simulators.builtin.profile import load_profile

pytestmark = pytest.mark.thorough


@pytest.fixture(scope="module")
def parts(shared_data):
    return split(read_recordings([str(shared_data / "recorded")]))


@pytest.fixture(scope="module")
def figures(parts):
    return measure(parts.apart, load_profile())


def test_runs_are_kept_apart_whole(parts):
    fitted, apart = ({test.group for test in part if test.source not in parts.mixed} for part in parts[:2])

    assert parts.mixed == ["scissor22"]
    assert apart
    assert not fitted & apart


def test_the_default_profile_was_measured_on_this_very_split(figures):
    noted = load_profile().notes["figures_kept_apart"]

    assert {name: one.tests for name, one in figures.items()} == {
        name: noted[name]["tests"] for name in noted
    }
    assert figures["rilast24"].auc == pytest.approx(noted["rilast24"]["auc"], abs=0.002)


def test_todays_pipeline_is_predicted(figures):
    assert figures["rilast24"].auc >= 0.95
    assert figures["rilast24"].spearman >= 0.9
    assert 0.06 <= figures["rilast24"].fail_share <= 0.13


def test_real_traces_are_followed(figures):
    assert figures["frenetic21"].offset_rms_m <= 0.3
    assert figures["frenetic21"].speed_rms_mps <= 0.8


def test_failures_of_a_source_that_the_fit_leaves_out_are_found(figures):
    assert "gabe22_failonly" not in load_profile().notes["graph_of_source"]
    assert figures["gabe22_failonly"].recall >= 0.9
