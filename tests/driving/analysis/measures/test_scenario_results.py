"""What is made of stored scenarios, whose verdicts are scripted."""

import numpy as np

import farm
from farm.driving.analysis.measures.agent_ranks import agent_ranks
from farm.driving.analysis.measures.summary import Summary
from farm.driving.formats.spaces import space_of
from farm.driving.oracle.records import Finding
from tests.driving.analysis.measures.scripted import write_folder

PASS = Finding("pass", min_gap_m=1.0)
HIT = Finding("fail", failure="collision", avoidable=True, min_gap_m=0.0)


def stored(folder, verdicts, **setup):
    """`verdicts` has each test's parameters and finding."""
    space = space_of(farm.Setup(**setup))
    tests = [(space.scenario(values), found) for values, found in verdicts]
    return farm.Results(write_folder(folder, {"a": [tests]}, budget="1000 tests", **setup))


def test_nudging_a_parameter_without_a_range_makes_no_distinct_collision(tmp_path):
    speeds = [60, 60.001, 60.002, 60.003, 90]

    results = stored(tmp_path, [({"ego_kmh": kmh}, HIT) for kmh in speeds], scenario="cut-in")

    assert results.summary.distinct_avoidable[0] == 2


def test_map_keeps_the_failures_in_which_a_parameter_is_null(tmp_path):
    sights = [None, 20, 50]
    verdicts = [
        ({"gap_m": gap, "visibility_m": sight}, PASS if sight else HIT)
        for gap in range(1, 61)
        for sight in sights
    ]
    parameters = {"gap_m": [1, 60], "visibility_m": {"choice": sights}}

    safety = stored(tmp_path, verdicts, scenario="cut-in", parameters=parameters).safety()

    assert not any(sentence.startswith("No failure") for sentence in safety.sentences)
    found = [safety.verdict(gap_m=np.int64(30), visibility_m=sight) for sight in sights]
    assert found == ["failed avoidably", "passed", "passed"]


def test_agent_that_raises_does_not_outrank_one_that_drives(tmp_path):
    folders = {"pure-pursuit": [PASS, Finding("error"), Finding("error")], "idm": [PASS, PASS, HIT]}
    for agent, findings in folders.items():
        stored(tmp_path / agent, [({}, found) for found in findings], scenario="cut-in", agent=agent)

    (rows,) = agent_ranks(Summary.of([tmp_path / agent for agent in folders]).standings)

    assert [(row["agent"], row["errors"]) for row in rows] == [("idm", 0), ("pure-pursuit", 2)]
