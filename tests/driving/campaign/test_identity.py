"""Resume, merge, verify and the leaderboard agree on which drives are comparable."""

import json
import zipfile

import pytest

from farm import InputError
from farm.core.interpreters.packages import python_with
from farm.driving.analysis.measures.summary import Summary
from farm.driving.campaign.loading import load_campaign
from farm.driving.failures.verify.changes import changes_since
from farm.driving.oracle import records
from farm.driving.results.folder import ResultsFolder
from farm.driving.results.writer import ResultsWriter
from farm.engine.planning.merging import merge
from farm.engine.planning.plan import plan_campaign
from farm.engine.planning.resuming import plan_resume, require_same_installation
from farm.engine.results.manifest import write_manifest
from farm.engine.results.runs import RunRecord
from tests.support.farms import farm_here

FILES = {
    "agent.py": "import steering\nWEIGHTS = 'net.npy'\ndef act(state): return 0, 1, 0\n",
    "steering.py": "GAIN = 1\n",
    "net.npy": "1",
    "sim.py": "import farm\nclass Sim(farm.BuiltinSimulator): ...\n",
}
EDITS = {"agent.py": "agent's", "steering.py": "agent's", "net.npy": "agent's", "sim.py": "simulator's"}


def campaign_in(folder, repetitions=1, **simulator):
    folder.mkdir(exist_ok=True)
    for name, text in FILES.items():
        if not (folder / name).exists():
            (folder / name).write_text(text)
    setups = {"s": {"agent": f"{folder}/agent.py:act", "repetitions": repetitions}}
    simulator = {"kind": f"{folder}/sim.py:Sim"} | simulator
    return load_campaign({"simulator": simulator, "tools": {"t": "random"}, "setups": setups})


def run(campaign, out, shard=None, outcome="pass"):
    with ResultsWriter(out, plan_campaign(campaign, out, shard).manifest) as writer:
        for key in writer.folder.runs():
            writer.add(key, records.TestRecord(1, b"", records.Finding(outcome), 1.0))
            writer.end_run(key, RunRecord("done"))
    return ResultsFolder.open(out)


def edit(file):
    file.write_text(file.read_text() + "EDITED = 1\n")


@pytest.mark.parametrize("file", EDITS)
def test_edited_file_is_refused_by_resume_and_merge_and_told_by_verify_and_report(tmp_path, file):
    whole = run(campaign_in(tmp_path), tmp_path / "whole")
    first = run(campaign_in(tmp_path, 2), tmp_path / "1", "1/2")
    assert changes_since(whole, ["s"], None) == []
    edit(tmp_path / file)
    second = run(campaign_in(tmp_path, 2), tmp_path / "2", "2/2")

    with pytest.raises(InputError, match=f"{EDITS[file]} files of setup 's' changed.*--redo t"):
        plan_resume(whole, campaign_in(tmp_path, 2), [])
    with pytest.raises(InputError, match=f"{EDITS[file]} files of setup 's'"):
        merge([first.location, second.location], tmp_path / "merged")
    assert f"{EDITS[file]} files changed" in changes_since(whole, ["s"], None)[0]
    assert len(Summary.of([first.location, second.location]).standings) == 2
    assert (
        plan_resume(whole, campaign_in(tmp_path, 2), ["t"])[0].manifest["identities"] == second.identities()
    )


def test_places_line_ends_deadlines_and_the_pools_size_do_not_count(tmp_path):
    here, there = campaign_in(tmp_path / "a"), campaign_in(tmp_path / "b", 5, instances=3, test_timeout=9)
    (tmp_path / "b" / "agent.py").write_bytes(FILES["agent.py"].replace("\n", "\r\n").encode())

    assert here.identities() == there.identities()


def test_agent_that_has_driven_nothing_may_be_mended(tmp_path):
    folder = run(campaign_in(tmp_path), tmp_path / "out", outcome="invalid")
    edit(tmp_path / "agent.py")

    plan, _ = plan_resume(folder, campaign_in(tmp_path, 2), [])

    assert plan.manifest["identities"] == plan.campaign.identities() != folder.identities()


def test_folder_without_digests_resumes_and_says_what_cannot_be_checked(tmp_path):
    manifest = run(campaign_in(tmp_path), tmp_path / "out").manifest
    del manifest["identities"]
    (tmp_path / "out" / "manifest.json").write_text(json.dumps(manifest | {"format_version": 1}))

    _, lines = plan_resume(ResultsFolder.open(tmp_path / "out"), campaign_in(tmp_path, 2), [])

    assert "agent's files of setup 's' changed can't be checked" in " ".join(lines)


def test_two_beamng_vehicles_have_two_leaderboards(tmp_path):
    for vehicle in ("etk800", "pickup"):
        campaign = load_campaign(
            {"simulator": {"kind": "beamng", "vehicle": vehicle}, "tools": {"t": "random"}}
        )
        run(campaign, tmp_path / vehicle)

    assert len(Summary.of([tmp_path / "etk800", tmp_path / "pickup"]).standings) == 2


@pytest.mark.parametrize(
    "line",
    ["simulator:beamng", "seed:7", "Seed = 7", "seed 7", "simulater:beamng", "keep traces:none", "rng:7"],
)
def test_mistyped_first_line_is_no_title(tmp_path, line):
    (tmp_path / "c.yaml").write_text(f"My campaign\n{line}\ntools: {{t: random}}\n")

    with pytest.raises(InputError, match=r"c\.yaml, line 2: write `\w+: VALUE`"):
        load_campaign(tmp_path / "c.yaml")


@pytest.mark.parametrize("line", ["Simulator comparison", "Run of 12:30", "https://example.org", "# seed:7"])
def test_title_is_passed_over(tmp_path, line):
    (tmp_path / "c.yaml").write_text(f"{line}\ntools: {{t: random}}\n")

    assert load_campaign(tmp_path / "c.yaml").seed == 1


def test_merge_keeps_robustness_and_the_note_that_results_were_rescored(tmp_path):
    shards = [run(campaign_in(tmp_path, 2), tmp_path / str(n), f"{n}/2") for n in (1, 2)]
    for number, shard in enumerate(shards):
        shard.write_bytes(f"robustness/{number}.json", b"{}")
        write_manifest(shard.store, shard.manifest | {"steered_by": {"s": 0.95}})

    merge([shard.location for shard in shards], tmp_path / "merged")

    assert len(list(tmp_path.glob("merged/robustness/*"))) == 2
    assert "old OOB tolerance of 0.95" in " ".join(Summary.of([tmp_path / "merged"]).notes)


def test_packages_are_resolved_once_stored_and_kept_on_resuming(tmp_path, monkeypatch):
    def publish(version):
        with zipfile.ZipFile(tmp_path / f"extra-{version}-py3-none-any.whl", "w") as wheel:
            for name, text in {
                "METADATA": f"Metadata-Version: 2.1\nName: extra\nVersion: {version}\n",
                "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
                "RECORD": "",
            }.items():
                wheel.writestr(f"extra-{version}.dist-info/{name}", text)

    def campaign(repetitions):
        pip = ["--no-index", f"--find-links {tmp_path}", "extra"]
        setups = {"s": {"agent": {"kind": "pure-pursuit", "pip": pip}, "repetitions": repetitions}}
        return load_campaign({"tools": {"t": {"generator": "random", "pip": pip}}, "setups": setups})

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    publish(1)
    whole, first = run(campaign(1), tmp_path / "whole"), run(campaign(2), tmp_path / "1", "1/2")
    publish(2)
    second = run(campaign(2), tmp_path / "2", "2/2")

    resumed, redone = (plan_resume(whole, campaign(2), redo)[0].campaign for redo in ([], ["t"]))
    assert [one.tools["t"].pip_versions for one in (resumed, redone)] == [["extra==1"], ["extra==2"]]
    assert whole.identities()["s"]["agent's packages"] == ["extra==1"]
    installed = python_with(resumed.tools["t"].requirements()).parents[1].rglob("extra-*")
    assert [path.name for path in installed] == ["extra-1.dist-info"]
    with pytest.raises(InputError, match="not a shard of the same"):
        merge([first.location, second.location], tmp_path / "merged")


def test_a_queued_job_notices_that_its_simulator_has_changed(tmp_path):
    plan = plan_campaign(campaign_in(tmp_path), tmp_path / "out")
    require_same_installation(plan)
    edit(tmp_path / "sim.py")

    with pytest.raises(InputError, match="simulator's files"):
        require_same_installation(plan)


def test_the_report_shows_no_password_of_a_package_index(tmp_path):
    tool = {"generator": "random", "pip": ["-i https://me:hunter2@index.invalid/simple"], "pip_versions": []}

    farm_here("report", run(load_campaign({"tools": {"t": tool}}), tmp_path / "out").location)

    page = (tmp_path / "out" / "report.html").read_text()
    assert "index.invalid" in page and "hunter2" not in page
