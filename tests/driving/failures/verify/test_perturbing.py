import json

import numpy as np
import pytest

from farm import Setup
from farm.core.errors import InputError
from farm.driving.analysis.measures.runs import read_runs
from farm.driving.failures.verify.perturbing import perturbed
from farm.driving.results.folder import ResultsFolder
from farm.driving.scenario.roads.builders import fit_into_map, road_from_curvatures
from farm.driving.scenario.roads.validity import validate
from tests.support.farms import farm_here
from tests.support.rehearsed import json_lines

ALONG_THE_EDGE = np.array([(0.5, 4.2), (199.5, 4.2)])
TIGHT_AND_DENSE = fit_into_map(road_from_curvatures([0.068], 60, spacing_m=0.5))


@pytest.mark.parametrize("road", [ALONG_THE_EDGE, TIGHT_AND_DENSE])
def test_copies_of_a_road_at_the_rules_limit_are_valid_near_and_different(road):
    copies = perturbed(road, Setup(), 10)

    assert len({copy.tobytes() for copy in [road, *copies]}) == 11
    assert all(validate(copy) and np.abs(copy - road).max() < 8 for copy in copies)
    assert np.array_equal(copies[:3], perturbed(road, Setup(), 3))


def test_robustness_is_the_share_that_still_fails_and_ranks_the_report(rehearsals, tmp_path):
    found = rehearsals.campaign("found", agent=None, speed_limit_kmh=70, oob_tolerance=0.3, budget="30 tests")
    with pytest.raises(InputError, match="--perturb"):
        farm_here("report", found, "--rank-by", "robust_failures")

    lines = json_lines("verify", found, "--perturb", 4)

    (copies,) = read_runs(ResultsFolder.open(next(tmp_path.glob("results/*/*-perturbed"))))
    shares = (copies.column("outcome") == "fail").reshape(-1, 4).mean(axis=1)
    assert [line["robustness"] for line in lines] == shares.tolist() and len(set(shares)) > 1
    assert json_lines("verify", found, "--perturb", 4) == lines and rehearsals.drives == 5 * len(lines)
    report = json.loads(farm_here("report", found, "--rank-by", "robust_failures", "--json"))
    assert report["tools"][0]["robust_failures"] == (shares >= 0.5).sum()
