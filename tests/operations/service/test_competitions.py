import json
import shutil
import sqlite3
from contextlib import closing

from farm.driving.results.folder import ResultsFolder
from farm.engine.planning.plan import Plan
from farm.operations.service.competitions import ENTRY, Competitions
from farm.operations.service.database import Database
from farm.operations.service.entries import leaderboards, score_anew
from farm.operations.service.jobs import JobStore
from farm.operations.service.people import FARM_OWNER
from tests.driving.analysis.measures.scripted import failing, passing, write_folder
from tests.release.stored import LATEST, recorded, restore


def test_an_entry_that_an_earlier_release_scored_is_scored_by_todays_rules(tmp_path):
    tests, endings = {ENTRY: [[failing(1)], [passing()]]}, {(ENTRY, 2): "crashed"}
    folder = ResultsFolder.open(write_folder(tmp_path / "results", tests, endings))
    store = JobStore(Database(tmp_path / "state"))
    (tmp_path / "state" / "jobs" / "0000000a").mkdir(parents=True)
    store.add(
        "0000000a", Plan.from_manifest(folder.location, folder.manifest), FARM_OWNER, 0, competition="cup"
    )
    store.find("0000000a").update(status="done", scores={"main": {"coverage": 1.0}})

    score_anew(store)

    assert store.records()[0]["scores"]["main"]["coverage"] == 0.5


def test_the_releases_competition_keeps_its_leaderboard_without_its_crashed_entry(tmp_path):
    state, jobs = restore("state", tmp_path, LATEST), recorded("jobs", LATEST)
    crashed = write_folder(tmp_path / "crashed", {ENTRY: [[]]}, {(ENTRY, 1): "crashed"})
    with closing(sqlite3.connect(state / "farm.sqlite")) as old, old:
        rules = json.loads(old.execute("SELECT manifest FROM plans").fetchone()[0])["campaign"]
        old.execute("INSERT INTO competitions VALUES ('cup', ?, 1, NULL)", [json.dumps(rules)])
        for job, coverage in ((jobs["finished"], 3.0), (jobs["unfinished"], None)):
            scores = json.dumps({"plain": {"scored_runs": 1, "coverage": coverage, "obes": 4.0}})
            old.execute(
                "UPDATE jobs SET competition = 'cup', status = 'done', scores = ? WHERE id = ?", [scores, job]
            )
        old.execute("UPDATE plans SET location = ? WHERE job = ?", [str(crashed), jobs["unfinished"]])
    shutil.rmtree(state / "jobs" / jobs["finished"])

    store = JobStore(Database(state))
    score_anew(store)

    competitions, (row,) = (
        Competitions(Database(state)),
        leaderboards(store.of_competition("cup"))["leaderboard"],
    )
    assert (row["rank"], row["coverage"], competitions.find("cup").is_open) == (1, 3, True)
    assert "Every run crashed" in store.records()[0]["error"]
    competitions.close("cup")
    assert competitions.awaiting_final() == []
