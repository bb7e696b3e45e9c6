import os
from pathlib import Path

import pytest

from farm import InputError
from farm.driving.campaign.flags import campaign_from_flags
from farm.driving.campaign.loading import load_campaign
from farm.driving.simulators.beamng.spec import BeamngSpec
from farm.driving.simulators.builtin.spec import BuiltinSpec
from farm.engine.campaign.budget import Budget
from farm.operations.service.database import Database
from farm.operations.service.intake import FarmSettings, Intake
from farm.operations.service.jobs import JobStore
from farm.operations.service.submission import pack


@pytest.fixture
def intake(tmp_path):
    return intake_in(tmp_path, BuiltinSpec(instances=4), max_budget=Budget.parse("300 tests"))


def intake_in(folder, simulator, **settings):
    return Intake(JobStore(Database(folder)), FarmSettings([simulator], **settings))


def test_submission_brings_its_files_and_takes_the_farms_simulator(tmp_path, intake):
    (tmp_path / "laptop" / "src").mkdir(parents=True)
    (tmp_path / "laptop" / "src" / "weights.txt").write_text("0.5")
    (tmp_path / "laptop" / "mine.py").write_text("def search(run): ...")
    (tmp_path / "roads.jsonl").write_text('{"id": "a", "road_points": [[10, 10], [90, 90]]}')
    replay = {"generator": "replay", "params": {"path": str(tmp_path / "roads.jsonl")}}
    data = pack(
        load_campaign(
            {"simulator": "builtin", "tools": {"m": f"{tmp_path}/laptop/mine.py:search", "r": replay}}
        )
    )
    (tmp_path / "laptop").rename(tmp_path / "gone")
    (tmp_path / "roads.jsonl").unlink()

    campaign = intake.accept(data).plan().campaign

    assert (Path(campaign.tools["m"].generator).parent / "src" / "weights.txt").read_text() == "0.5"
    assert Path(campaign.tools["r"].params["path"]).is_file()
    assert campaign.simulator.instances == 4


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"simulator": "beamng"}, "names the simulator beamng, but this farm runs builtin"),
        ({"setups": {"s": {"budget": "2h", "repetitions": 3}}}, "450 tests together.*allows 300 tests"),
    ],
)
def test_refused_submission_says_why_and_leaves_nothing(tmp_path, intake, more, cause):
    with pytest.raises(InputError, match=cause):
        intake.accept(pack(load_campaign({"tools": {"r": "random"}} | more)))

    assert not list((tmp_path / "jobs").iterdir())


def test_campaign_that_names_no_simulator_runs_on_the_farms(tmp_path):
    intake = intake_in(tmp_path, BeamngSpec())

    job = intake.accept(pack(campaign_from_flags("sbst21", {}, {"budget": "5 tests"})))

    assert job.plan().manifest["simulator"] == "beamng"


def test_job_id_cannot_name_another_folder(tmp_path, intake):
    job = intake.accept(pack(load_campaign({"tools": {"r": "random"}})))

    with pytest.raises(InputError, match="no job"):
        JobStore(Database(tmp_path)).find(f"../jobs/{job.id}")


def test_listening_beyond_loopback_without_a_token_is_refused(tmp_path, farm_cli):
    bare = {name: value for name, value in os.environ.items() if not name.startswith("RAY_AUTH")}

    done = farm_cli(
        "serve", "--host", "0.0.0.0", env=bare | {"HOME": str(tmp_path), "USERPROFILE": str(tmp_path)}
    )

    assert (done.returncode, "needs a token" in done.stderr) == (2, True)
