from collections import Counter

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from farm import InputError
from farm.driving.campaign.campaign import Campaign
from farm.driving.campaign.estimate import estimate
from farm.driving.campaign.loading import load_campaign
from farm.driving.oracle.records import Finding
from farm.driving.oracle.records import TestRecord as Record
from farm.driving.results.folder import ResultsFolder
from farm.driving.results.writer import ResultsWriter
from farm.engine.campaign.runs import RunKey
from farm.engine.planning.merging import merge
from farm.engine.planning.plan import plan_campaign, share_of
from farm.engine.planning.resuming import plan_resume
from farm.engine.results.runs import RunRecord


def campaign_in(folder, repetitions=2, seed=1, **tools):
    if not (folder / "mine.py").exists():
        (folder / "mine.py").write_text("import helper\ndef search(run): ...")
        (folder / "helper.py").write_text("SIZE = 1")
    tools = {"mine": f"{folder}/mine.py:search"} | tools
    return load_campaign({"seed": seed, "tools": tools, "setups": {"s": {"repetitions": repetitions}}})


def half_done(campaign, out, shard=None):
    """Every run has a test, and first repetitions have ended."""
    plan = plan_campaign(campaign, out, shard)
    with ResultsWriter(out, plan.manifest) as writer:
        for key in writer.folder.runs():
            writer.add(key, Record(1, b"", Finding("invalid"), 1.0))
            writer.end_run(key, RunRecord("done" if key.repetition == 1 else "cancelled"))
    return ResultsFolder.open(out)


@given(st.integers(1, 5), st.integers(1, 12), st.integers(1, 9))
def test_shards_partition_the_runs_evenly(tools, repetitions, count):
    setups = {"a": {"repetitions": repetitions}, "b": {"repetitions": 3}}
    campaign = Campaign(tools={f"t{n}": "random" for n in range(tools)}, setups=setups)

    shards = [share_of(campaign, f"{number}/{count}") for number in range(1, count + 1)]

    assert sorted(key for shard in shards for key in shard) == sorted(campaign.runs())
    for sizes in ([len(s) for s in shards], [Counter(key[:2] for key in s)["t0", "a"] for s in shards]):
        assert max(sizes) - min(sizes) <= 1


def test_resume_takes_added_tools_and_repetitions(tmp_path):
    folder = half_done(campaign_in(tmp_path), tmp_path / "out")

    plan, lines = plan_resume(folder, campaign_in(tmp_path, repetitions=3, base="random"), [])

    assert lines[0] == "5 of 6 runs are left to do."
    assert "mine/s/2 replays its 1 stored tests" in lines[1]
    assert (plan.redo, plan.manifest["id"]) == ([], folder.manifest["id"])


def test_resume_refuses_a_changed_source_unless_that_tool_is_redone(tmp_path):
    campaign = campaign_in(tmp_path, base="random")
    folder = half_done(campaign, tmp_path / "out")
    (tmp_path / "helper.py").write_text("SIZE = 2")

    with pytest.raises(InputError, match=r"source of tool 'mine'.*--redo mine"):
        plan_resume(folder, campaign, [])
    plan, lines = plan_resume(folder, campaign, ["mine"])
    with ResultsWriter(plan.location, plan.manifest, plan.redo):
        pass

    assert lines[1] == "To be superseded: 2 tests in 2 runs of mine."
    assert set(pd.read_parquet(tmp_path / "out" / "tests").tool) == {"base"}
    assert len(list(tmp_path.glob("out/superseded/*/tests/*.parquet"))) == 2


@pytest.mark.parametrize(
    ("change", "cause"), [({"seed": 2}, "seed can't change"), ({"repetitions": 1}, "only be added")]
)
def test_resume_refuses_what_would_falsify_stored_runs(tmp_path, change, cause):
    folder = half_done(campaign_in(tmp_path), tmp_path / "out")

    with pytest.raises(InputError, match=cause):
        plan_resume(folder, campaign_in(tmp_path, **change), [])


def test_merge_takes_shards_from_other_machines_and_names_what_is_missing(tmp_path):
    for number in (1, 2):
        (tmp_path / f"pc{number}").mkdir()
        half_done(campaign_in(tmp_path / f"pc{number}", repetitions=3), tmp_path / str(number), f"{number}/3")

    unfinished = merge([str(tmp_path / "1"), str(tmp_path / "2")], tmp_path / "all")

    assert unfinished == [RunKey("mine", "s", 2), RunKey("mine", "s", 3)]
    assert pd.read_parquet(tmp_path / "all" / "tests").repetition.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("seed", "shard", "cause"), [(2, "2/2", "differ in their seed"), (1, "1/2", "is also in")]
)
def test_merge_refuses_strangers_and_doubles(tmp_path, seed, shard, cause):
    half_done(campaign_in(tmp_path), tmp_path / "a", "1/2")
    half_done(campaign_in(tmp_path, seed=seed), tmp_path / "b", shard)

    with pytest.raises(InputError, match=cause):
        merge([str(tmp_path / "a"), str(tmp_path / "b")], tmp_path / "all")

    assert not (tmp_path / "all").exists()


def test_estimate_of_the_2021_competition_is_its_225_machine_hours(tmp_path):
    campaign = load_campaign("sbst21").model_dump(mode="json") | {
        "simulator": {"kind": "beamng", "instances": 15}
    }

    loaded = load_campaign(campaign)
    cost = estimate(loaded, loaded.runs())

    assert (cost.runs, cost.tests, cost.machine_hours, cost.longest_s / 3600) == (75, 16875, 225, 15)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-g", "frenetc"], "Did you mean 'frenetic'"),
        (["-g", "gone.py:search"], "gone.py"),
        (["-g", "random", "--budget", "soon"], "not a budget"),
        (["-g", "random", "--shard", "0/2"], "the first is 1/6"),
        (["sbst22"], "Did you mean 'sbst21'"),
    ],
)
def test_bad_command_line_exits_with_2_and_one_line_before_anything_starts(
    tmp_path, farm_cli, arguments, cause
):
    done = farm_cli("run", *arguments, cwd=tmp_path)

    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr
    assert not list(tmp_path.iterdir())


def test_name_that_the_console_cannot_show_is_escaped(tmp_path, farm_cli, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    (tmp_path / "c.yaml").write_text("name: Zo\u00eb\ntools: {r: random}", encoding="utf-8")

    done = farm_cli("run", tmp_path / "c.yaml", "--dry-run")

    assert (done.returncode, done.stderr) == (0, "")
    assert "Campaign Zo\\xeb is valid" in done.stdout
