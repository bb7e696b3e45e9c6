"""Results count as those of the release and the user folder that really drove them."""

import pytest

from farm import InputError
from farm.driving.analysis.measures.summary import Summary
from farm.driving.before_start import check_campaign
from farm.driving.campaign.loading import load_campaign
from farm.driving.campaign.pools import pools_of
from farm.driving.oracle import records
from farm.driving.results.folder import ResultsFolder
from farm.driving.results.writer import ResultsWriter
from farm.engine.planning.merging import merge
from farm.engine.planning.plan import plan_campaign
from farm.engine.planning.resuming import plan_resume
from farm.engine.results.runs import RunRecord


def campaign(repetitions=2, **simulator):
    setups = {"s": {"repetitions": repetitions}}
    return load_campaign(
        {"simulator": {"kind": "beamng"} | simulator, "tools": {"t": "random"}, "setups": setups}
    )


def driven(out, shard, release, more="", /, **simulator):
    finding = records.Finding(
        "pass", simulator_version=f"BeamNG.tech {release}.4.0 (beamngpy 1.29, 60 steps/s){more}"
    )
    with ResultsWriter(out, plan_campaign(campaign(**simulator), out, shard).manifest) as writer:
        for key in writer.folder.runs():
            writer.add(key, records.TestRecord(1, b"", finding, 1.0))
            writer.end_run(key, RunRecord("done"))
    return str(out)


def test_releases_that_no_campaign_names_are_not_mixed(tmp_path):
    old, new = driven(tmp_path / "1", "1/2", "0.32"), driven(tmp_path / "2", "2/2", "0.39")
    named = driven(tmp_path / "3", "2/2", "0.32", release="0.32")

    with pytest.raises(InputError, match="simulator's release"):
        merge([old, new], tmp_path / "mixed")
    assert len(Summary.of([old, new]).standings) == 2
    assert merge([old, named], tmp_path / "merged") == []


def test_resuming_keeps_to_the_release_that_drove(tmp_path, monkeypatch):
    folder = ResultsFolder.open(driven(tmp_path / "out", None, "0.32"))
    monkeypatch.delenv("BNG_HOME", raising=False)
    assert plan_resume(folder, campaign(3), [])[0].campaign.simulator.release == "0.32"

    (home := tmp_path / "BeamNG.tech.v0.39.4.0").mkdir()
    monkeypatch.setenv("BNG_HOME", str(home))
    with pytest.raises(InputError, match="simulator's release"):
        plan_resume(folder, campaign(3), [])


def test_what_a_user_template_holds_counts_but_not_its_place_or_logs(tmp_path, write):
    files = {"a/mods/car.zip": "1", "b/mods/car.zip": "1", "b/beamng.log": "", "b/temp/shaders": ""}
    here, there = (str(write(files) / name) for name in "ab")
    folder = ResultsFolder.open(driven(tmp_path / "out", None, "0.39", user_template=here))
    plan_resume(folder, campaign(3, user_template=there), [])
    write({"b/mods/car.zip": "2"})

    with pytest.raises(InputError, match="simulator's user folder"):
        plan_resume(folder, campaign(3, user_template=there), [])


def test_a_head_without_the_workers_template_can_resume(tmp_path):
    template = {"some-worker": "/srv/template"}
    out = driven(tmp_path / "out", None, "0.39", ", user folder 0123456789ab", user_template=template)

    _, lines = plan_resume(ResultsFolder.open(out), campaign(3, user_template=template), [])

    assert "1 of 3 runs are left to do." in lines


def test_setups_that_attach_to_one_instance_share_its_pool_or_are_refused():
    def attaching(**options):
        simulators = {"a": {"attach": "127.0.0.1:25252"}, "b": {"attach": "localhost:25252"} | options}
        setups = {name: {"simulator": {"kind": "beamng"} | own} for name, own in simulators.items()}
        return load_campaign({"tools": {"t": "random"}, "setups": setups})

    shared = attaching(reply_timeout=5)

    assert pools_of(shared, shared.simulators()) == {"a": 0, "b": 0}
    with pytest.raises(InputError, match=r"attach to 127\.0\.0\.1:25252"):
        check_campaign(attaching(vehicle="pickup"))
