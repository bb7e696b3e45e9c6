"""The gate gives the right answer with no flag but its own."""

import json
import random
from pathlib import Path

import numpy as np
import pytest

import farm
from farm.driving.simulators.builtin.simulator import BuiltinSimulator
from farm.engine.results.layout import QUESTION
from tests.support.farms import farm_here
from tests.support.rehearsed import json_lines

KEEPER = """
import json, random
from pathlib import Path
import numpy as np

def steer(state, gain):
    lane = (state.road.lane_centre - (state.x, state.y)) @ (1, 1j) * np.exp(-1j * state.heading_rad)
    aim = lane[min(abs(lane).argmin() + 7, len(lane) - 1)]
    return -gain * aim.imag / abs(aim) ** 2, 0.3 * (state.setup.speed_limit_mps - state.speed_mps), 0

def good(state):
    return steer(state, 8)

def wrong(state):
    return steer(state, -8)

def tuned(state):
    return steer(state, json.loads(Path(__file__).with_name("gains.json").read_text())["gain"])

def configured(state):
    return steer(state, float((Path(__file__).parents[1] / "gain").read_text()))

def noisy(state):
    steering, *pedals = good(state)
    return steering + np.random.normal(0, 0.5) + random.gauss(0, 0.5), *pedals
"""
OWN = {"speed_limit_kmh": 25, "lane_width_m": 5, "map_size": 300, "oob_tolerance": 0.5, "friction": 0.8}


@pytest.fixture
def gate(rehearsals, write):
    write({"keeper/keeper.py": KEEPER, "keeper/gains.json": '{"gain": 8}'})
    folder = next(Path().rglob("keeper.py")).parent

    def compare(roads, old, new, *flags, status=0):
        agents = [f"--agent={name}={folder}/keeper.py:{act}" for name, act in (("old", old), ("new", new))]
        return json_lines(
            "compare", roads, *agents, "--max-regressions=0", "--out=out", *flags, status=status
        )[0]

    compare.folder = folder
    return compare


@pytest.mark.parametrize("layout", [None, "opendrive", "competition"])
def test_a_folder_and_its_exports_are_driven_under_the_conditions_that_they_record(rehearsals, layout):
    roads = rehearsals.campaign("suite", agent=None, budget="4 tests", **OWN)
    stored = farm.Results(roads).tests
    if layout:
        farm_here("export", roads, "--format", layout, "--out", roads := "exported")

    lines = json_lines("simulate", roads)

    assert [line["outcome"] for line in lines] == stored.outcome.tolist()
    assert [line["duration_s"] for line in lines] == pytest.approx(stored.duration_s.tolist())
    assert lines[0].items() >= OWN.items()
    assert all(line["valid"] for line in json_lines("validate", roads))
    assert json_lines("simulate", roads, "--speed-limit=70")[0]["duration_s"] < lines[0]["duration_s"]
    assert "25 km/h" in farm_here("simulate", roads)


@pytest.mark.parametrize("layout", ["competition", "opendrive"])
def test_an_export_keeps_what_the_agent_could_sense(rehearsals, layout):
    roads = rehearsals.campaign("suite", budget="1 tests", delay_s=0.3)
    farm_here("export", roads, "--format", layout, "--out", "exported")

    assert float(farm.read_roads("exported")[0].extra["delay_s"]) == 0.3


def test_an_agent_that_steers_the_wrong_way_fails_at_the_folders_speed(rehearsals, gate):
    line = gate(rehearsals.campaign("suite", speed_limit_kmh=30), "good", "wrong", status=3)

    assert (line["speed_limit_kmh"], len(line["regressed"])) == (30, 8)


def test_a_baseline_that_passes_nothing_fails_the_gate(rehearsals, gate):
    assert gate(rehearsals.campaign("suite"), "wrong", "wrong", status=3)["regressed"] == []


def test_roads_that_record_different_conditions_need_a_flag(gate):
    lines = ({"road_points": [[20, 20], [90, 20]], "speed_limit_kmh": limit} for limit in (30, 40))
    Path("roads.jsonl").write_text("\n".join(map(json.dumps, lines)))

    with pytest.raises(farm.InputError, match=r"speed_limit_kmh is 30.*--speed-limit"):
        gate("roads.jsonl", "good", "good")
    assert gate("roads.jsonl", "good", "good", "--speed-limit=35")["tests"] == 2
    assert [line["speed_limit_kmh"] for line in json_lines("simulate", "roads.jsonl")] == [30, 40]


def test_drives_are_not_reused_once_a_file_that_the_agent_reads_has_changed(rehearsals, gate):
    suite = rehearsals.campaign("suite", speed_limit_kmh=30, budget="2 tests")
    gate(suite, "good", "tuned")
    (gate.folder / "notes.md").write_text("unread")
    gate(suite, "good", "tuned")
    (gate.folder / "gains.json").write_text('{"gain": 0}')

    with pytest.raises(farm.InputError, match="differ from these in the agents"):
        gate(suite, "good", "tuned")


def test_a_users_agent_carries_on_after_a_stop_and_drives_afresh_after_an_answer(rehearsals, gate):
    suite = rehearsals.campaign("suite", speed_limit_kmh=30, budget="2 tests")
    (outside := gate.folder.parent / "gain").write_text("8")
    rehearsals.runs_left = 1
    with pytest.raises(InterruptedError):
        gate(suite, "good", "configured")
    rehearsals.runs_left = 1
    assert gate(suite, "good", "configured")["regressed"] == []

    rehearsals.runs_left = 100
    outside.write_text("-8")
    assert len(gate(suite, "good", "configured", status=3)["regressed"]) == 2
    assert set(farm.Results("out/superseded/answer-1").tests.outcome) == {"pass"}
    assert json_lines("verify", "out")[0]["verdict"] == "reproduced"
    assert json_lines("minimize", "out", "--max-drives=5")[0]["confirmed"]

    outside.write_text("8")
    assert json_lines("verify", "out")[0]["verdict"] == "not reproduced"
    assert not json_lines("minimize", "out", "--max-drives=5")[0]["confirmed"]
    assert gate(suite, "good", "configured")["regressed"] == []


def test_a_folder_whose_identities_have_fewer_parts_carries_on(rehearsals, gate):
    suite = rehearsals.campaign("suite", speed_limit_kmh=30, budget="2 tests")
    rehearsals.runs_left = 1
    with pytest.raises(InterruptedError):
        gate(suite, "good", "tuned")
    question = json.loads((file := Path("out", QUESTION)).read_text())
    for identity in question["setups"].values():
        del identity["agent's data"]
    file.write_text(json.dumps(question))

    rehearsals.runs_left = 1
    assert gate(suite, "good", "tuned")["regressed"] == []


def test_an_agent_that_draws_random_numbers_does_not_regress_against_itself(rehearsals, gate):
    line = gate(rehearsals.campaign("suite", speed_limit_kmh=30, budget="12 tests"), "noisy", "noisy")

    first, second = (rows.max_oob.tolist() for _, rows in farm.Results("out").tests.groupby("setup"))
    assert first == second and line["regressed"] == line["fixed"] == line["flaky"] == []


def test_minimize_drives_the_failure_of_a_users_agent_twice(rehearsals, gate):
    gate(rehearsals.campaign("suite", speed_limit_kmh=30, budget="1 tests"), "good", "wrong", status=3)

    json_lines("minimize", "out", "--all", "--max-drives", 6, "--out", "shrunk")

    (drives,) = Path("shrunk").glob("*/**/manifest.json")
    first, second = farm.Results(drives.parent).tests.sort_values("index").road_points[:2]
    assert np.array_equal(np.stack(first), np.stack(second))


def test_each_test_has_its_own_seed_and_the_callers_generators_are_left_alone(write):
    agent = "def act(state):\n    raise ValueError(f'seed {state.seed}')"
    setup = farm.Setup(agent=f"{write({'seeded.py': agent})}/seeded.py:act")
    before, told = (random.getstate(), np.random.get_state()[1].tolist()), []
    for end in (90, 91, 90):
        with pytest.raises(farm.InputError, match=r"seed \d+") as raised:
            BuiltinSimulator().drive(farm.Road.from_points([(20, 20), (end, 20)]), setup)
        told.append(str(raised.value))

    assert told[0] == told[2] != told[1]
    assert before == (random.getstate(), np.random.get_state()[1].tolist())


def test_farm_report_leaves_a_comparisons_page_alone(rehearsals, gate):
    gate(rehearsals.campaign("suite", speed_limit_kmh=30, budget="1 test"), "good", "good")
    page = Path("out/report.html").read_bytes()

    assert "scores.html" in farm_here("report", "out")
    assert Path("out/report.html").read_bytes() == page
