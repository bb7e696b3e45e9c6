"""The decisions of `python -m benchmarks.generators`."""

import math
from dataclasses import replace
from itertools import product

import pytest

from benchmarks.generators import kept_runs
from benchmarks.generators.command import main
from benchmarks.generators.comparison import lead_of, scores_of
from benchmarks.generators.conditions import CONDITIONS
from benchmarks.generators.measuring import figures_of, measure
from benchmarks.generators.robustness import holds_up
from benchmarks.generators.shared_simulator import SharedSimulator
from benchmarks.generators.tables import leads_table
from farm.driving.analysis.measures.robustness import ROBUST_FROM
from farm.driving.campaign.loading import load_campaign
from farm.driving.campaign.tool import Tool
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.builtin.simulator import BuiltinSimulator
from farm.driving.simulators.builtin.spec import BuiltinSpec

OLD_STYLE = """
from code_pipeline.tests_generation import RoadTestFactory

class WOGAN:
    def __init__(self, executor, map_size):
        self.executor = executor

    def start(self):
        while not self.executor.is_over():
            self.executor.execute_test(RoadTestFactory.create_road_test([(20, 20), (20, {end})]))
"""


def runs_with(measure, **values):
    empty = figures_of([], 0.0)
    return {
        tool: {seed: replace(empty, **{measure: value}) for seed, value in enumerate(own)}
        for tool, own in values.items()
    }


def lead(measure, **values):
    return lead_of(scores_of(runs_with(measure, **values), measure, 150))


def original_in(folder, end):
    (folder / "src").mkdir(parents=True, exist_ok=True)
    (folder / "src/wogan.py").write_text(OLD_STYLE.format(end=end))
    return folder


def test_apex_is_set_against_the_best_rival_and_p_is_corrected_for_the_others():
    alone = lead("coverage", apex=[20, 21, 22, 23], strong=[9, 10, 11, 13])
    among = lead("coverage", weak=[1, 2, 3, 4], apex=[20, 21, 22, 23], strong=[9, 10, 11, 13], once=[5])

    assert alone == ("strong", 2.0, 1.0, pytest.approx(2 / 70))
    assert among == ("strong", 2.0, 1.0, pytest.approx(4 / 70))


def test_a_best_rival_with_too_few_runs_stays_the_best_and_gets_no_p():
    found = lead("coverage", apex=[20, 21, 22, 23], tested=[1, 2, 3, 4], lucky=[43])

    assert found[:2] == ("lucky", 0.5)
    assert math.isnan(found.p)


def test_a_run_without_a_failure_counts_as_waiting_past_the_budget():
    found = lead("first_failure", apex=[9, 10, 10, 11], rare=[1, None, None, None], steady=[28, 29, 31, 32])

    assert found[:3] == ("steady", 3.0, 1.0)


def test_the_table_says_which_targets_are_met_missed_or_not_measured():
    def verdicts(apex):
        table = leads_table([(CONDITIONS["sbst21"], runs_with("coverage", apex=[apex], random=[10]))])
        return [line.split("|")[-2].strip() for line in table.splitlines()[2:4]]

    assert verdicts(30) == ["3: met", "2: not measured"]
    assert verdicts(29) == ["3: missed", "2: not measured"]


def test_stopping_early_gives_the_verdict_of_driving_every_copy():
    for count in range(7):
        for outcomes in product(["fail", "pass", "error"], repeat=count):
            judged = count - outcomes.count("error")
            is_robust = bool(judged) and outcomes.count("fail") / judged >= ROBUST_FROM
            assert holds_up(outcomes, str) == is_robust, outcomes


@pytest.mark.parametrize("name", ["sbst21", "beamng39"])
def test_a_condition_named_after_a_preset_is_that_preset(name):
    campaign, condition = load_campaign(name), CONDITIONS[name]
    own = {"budget", "repetitions"}

    assert campaign.simulator_of(name) == condition.simulator
    assert campaign.setups[name].conditions.model_dump(exclude=own) == condition.setup.model_dump(exclude=own)


def test_a_repeated_road_is_driven_once_and_the_figures_stay_the_same(monkeypatch):
    tool, setup, driven = Tool(generator="gabexploit"), Setup(budget="60 tests", oob_tolerance=0.1), []
    plain, drive = measure(tool, setup, 1, BuiltinSpec()), BuiltinSimulator.drive
    monkeypatch.setattr(BuiltinSimulator, "drive", lambda *given: driven.append(1) or drive(*given))

    with SharedSimulator(BuiltinSpec()) as simulator:
        shared = measure(tool, setup, 1, simulator.spec)

    assert plain.repeated > 10 and plain.distinct > 1
    assert len(driven) <= plain.tests - plain.repeated
    assert replace(shared, generation_ms=0) == replace(plain, generation_ms=0)


def test_kept_runs_are_made_again_only_for_a_tool_that_changed(tmp_path, monkeypatch, capsys):
    made = []
    monkeypatch.setattr(kept_runs, "measure", lambda *given: made.append(given[2]) or measure(*given))

    def benchmark(repetitions, end):
        made.clear()
        wogan = original_in(tmp_path / "wogan", end)
        flags = f"--conditions sbst21 --tools random wogan --tests 3 --repetitions {repetitions}".split()
        main([str(tmp_path / "runs"), "--wogan", str(wogan), *flags])
        return made

    assert benchmark(1, end=90) == [5000, 5000]
    assert benchmark(2, end=90) == [5001, 5001]
    assert benchmark(1, end=100) == [5000]
    last = capsys.readouterr().out.rpartition("means per run")[2]
    assert "| random | 2 |" in last
    assert "| wogan | 1 | 1 | 3.0 | 0.0 | 0.0 | 2.0 |" in last


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--wogan", "."], "there is no src/wogan.py"),
        (["--tools", "crag"], "Give its folder with --crag"),
        (["--crag-python", "python"], "give the tool's folder too"),
    ],
)
def test_a_wrong_original_is_refused_before_any_run(tmp_path, capsys, flags, message):
    with pytest.raises(SystemExit):
        main([str(tmp_path / "runs"), *flags])

    assert message in capsys.readouterr().err
    assert not (tmp_path / "runs").exists()
