from farm.driving.results.folder import ResultsFolder
from farm.engine.planning.plan import Plan
from farm.operations.service.competitions import ENTRY, score_anew
from farm.operations.service.database import Database
from farm.operations.service.jobs import JobStore
from farm.operations.service.people import FARM_OWNER
from tests.driving.analysis.measures.scripted import failing, passing, write_folder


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
