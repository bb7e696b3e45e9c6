"""The targets, on tests recorded on BeamNG. `benchmarks.regression` measures the same at full size."""

import numpy as np
import pytest

from benchmarks import regression as bench
from farm.regression.tools.farm_tool import FarmTool

pytestmark = pytest.mark.thorough


@pytest.fixture(scope="module")
def rilast(shared_data):
    train, suite = bench.rilast_parts(shared_data / "recorded")
    return train, suite[:600]


def test_rilast_ranks_as_well_turned_moved_and_resampled(rilast):
    train, suite = rilast
    tool = bench.trained(FarmTool(), train[:600])
    dense = bench.changed(suite, bench.CHANGES["resampled to 197 points"])
    as_recorded = bench.auc(tool, suite)

    assert as_recorded >= 0.79
    assert bench.auc(tool, bench.changed(dense, bench.turned_and_moved)) >= max(0.79, as_recorded - 0.03)


def test_rilast_with_100_labels(rilast):
    train, suite = rilast

    assert bench.auc(bench.trained(FarmTool(), train[:100]), suite) >= 0.77
    assert bench.auc(bench.trained(FarmTool(as_placed=True), train[:100]), suite) >= 0.95


@pytest.mark.parametrize(
    ("source", "target"), list(zip(bench.SMALL_SOURCES, [0.95, 0.95, 0.75], strict=True))
)
def test_the_sources_of_other_setups(shared_data, source, target):
    cases = bench.read_source(shared_data / "recorded", *bench.SMALL_SOURCES[source])

    # The targets are for the benchmark's mean of 20 splits; a mean of 3 scatters by 0.02 or more around it.
    assert np.mean(bench.split_aucs(FarmTool, cases, repetitions=3)) >= target - 0.02
