from pathlib import Path

import pytest

from farm.core.errors import InputError
from farm.driving.analysis.measures.runs import read_runs
from farm.driving.results.folder import ResultsFolder
from tests.support.farms import farm_here


def run_in(folder):
    return read_runs(ResultsFolder.open(folder))[0]


@pytest.mark.parametrize(("tolerance", "keep_traces"), [(0.1, "all"), (0.1, "none"), (0.95, "all")])
def test_rescored_campaign_equals_one_driven_under_the_new_tolerance(rehearsals, tolerance, keep_traces):
    old = run_in(rehearsals.campaign("old", keep_traces, oob_tolerance=0.5))
    fresh = run_in(rehearsals.campaign("fresh", oob_tolerance=tolerance))

    for _ in range(2):
        farm_here("rescore", "old", "--oob-tolerance", tolerance, "--out", "new")

    new = run_in("new")
    assert new.status == "done" and new.column("outcome").tolist() == fresh.column("outcome").tolist()
    for name in ("max_oob", "min_oob_distance", "duration_s", "charged_s", "oob_tolerance"):
        assert new.column(name) == pytest.approx(fresh.column(name), abs=1e-3)
    assert [obe.side for obe in new.obes] == [obe.side for obe in fresh.obes] != []
    exceeds, failed = old.column("max_oob") > tolerance, old.column("outcome") == "fail"
    undecided = exceeds if keep_traces == "none" else failed & ~exceeds
    assert rehearsals.drives == undecided.sum()
    assert "steered by the old OOB tolerance of 0.5" in Path("new/report.html").read_text()


def test_changed_agent_may_be_judged_from_its_traces_but_not_driven_again(rehearsals, write):
    agent = write({"blind.py": "def act(state):\n    return 0, 0.3, 0"}) / "blind.py"
    rehearsals.campaign("old", agent=f"{agent}:act", budget="2 tests")
    agent.write_text("def act(state):\n    return 0, 0.4, 0")

    farm_here("rescore", "old", "--oob-tolerance", 0.5, "--out", "stricter")
    with pytest.raises(InputError, match="two versions don't mix"):
        farm_here("rescore", "old", "--oob-tolerance", 1, "--out", "looser")

    assert run_in("stricter").count("fail") == 2 and not Path("looser").exists()
