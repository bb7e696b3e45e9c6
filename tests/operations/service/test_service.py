import os
from pathlib import Path

import pytest

from farm import InputError
from farm.driving.campaign.flags import campaign_from_flags
from farm.driving.campaign.loading import load_campaign
from farm.driving.simulators.beamng.spec import BeamngSpec
from farm.driving.simulators.builtin.spec import BuiltinSpec
from farm.engine.campaign.budget import Budget
from farm.operations.service.client import Client
from farm.operations.service.jobs import FarmSettings, JobStore
from farm.operations.service.server import ControlServer
from farm.operations.service.submission import pack

TOKEN = "a-token-of-ample-length"


@pytest.fixture
def store(tmp_path):
    return JobStore(
        tmp_path / "jobs", FarmSettings([BuiltinSpec(instances=4)], max_budget=Budget.parse("300 tests"))
    )


def test_submission_brings_its_files_and_takes_the_farms_simulator(tmp_path, store):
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

    campaign = store.find(store.accept(data).id).plan().campaign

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
def test_refused_submission_says_why_and_leaves_nothing(tmp_path, store, more, cause):
    with pytest.raises(InputError, match=cause):
        store.accept(pack(load_campaign({"tools": {"r": "random"}} | more)))

    assert not list((tmp_path / "jobs").iterdir())


def test_campaign_that_names_no_simulator_runs_on_the_farms(tmp_path):
    store = JobStore(tmp_path, FarmSettings([BeamngSpec()]))

    job = store.accept(pack(campaign_from_flags("sbst21", {}, {"budget": "5 tests"})))

    assert job.plan().manifest["simulator"] == "beamng"


def test_job_id_cannot_name_another_folder(store):
    job = store.accept(pack(load_campaign({"tools": {"r": "random"}})))

    with pytest.raises(InputError, match="no job"):
        store.find(f"../jobs/{job.id}")


@pytest.mark.parametrize("token", [None, TOKEN[:-1], TOKEN + "x"])
def test_nothing_is_accepted_without_the_token(token):
    server, calls = ControlServer("127.0.0.1", 0, TOKEN), []
    server.routes["POST", "/drain"] = lambda query, body: calls.append(query) or {}

    with server:
        with pytest.raises(InputError, match="token is missing or wrong"):
            Client(server.url, token).post("/drain", node="stranger")
        Client(server.url, TOKEN).post("/drain", node="a&b")

    assert calls == [{"node": "a&b"}]


def test_listening_beyond_loopback_without_a_token_is_refused(tmp_path, farm_cli):
    bare = {name: value for name, value in os.environ.items() if not name.startswith("RAY_AUTH")}

    done = farm_cli(
        "serve", "--host", "0.0.0.0", env=bare | {"HOME": str(tmp_path), "USERPROFILE": str(tmp_path)}
    )

    assert (done.returncode, "needs a token" in done.stderr) == (2, True)
