"""Folders that release f5a0c09 wrote, whose scores follow earlier rules."""

import json
import shutil

import pandas as pd
import pyarrow.parquet as pq
import pytest

from farm.core.errors import InputError
from farm.engine.planning.merging import merge
from farm.engine.planning.resuming import plan_resume
from farm.java import runs
from farm.java.jvm.toolkit import RULES
from farm.java.results.folder import JavaFolder
from farm.java.track import JavaTrack
from tests.java.samples import SUM, junit, runtool, writing
from tests.java.test_track import campaign_file
from tests.support.farms import farm_here

ADDED = {"stability": ["tests"], "coverage": ["missed_lines", "partly_covered_lines"]}


def make_old(path):
    """Give a folder the earlier release's label, digests, columns, and count of tests."""
    folder = JavaFolder.open(path)
    label = folder.simulator.removesuffix(f", {RULES}")
    old = {"format_version": 2, "simulator": label, "sources": runs.versions(folder.campaign, label)}
    (path / "manifest.json").write_text(json.dumps(folder.manifest | old))
    for name, columns in ADDED.items():
        for file in (path / name).glob("*.parquet"):
            pq.write_table(pq.read_table(file).drop_columns(columns), file)
    for file in (path / "compilation").glob("*.parquet"):
        table = pq.read_table(file)
        place = table.schema.get_field_index("tests")
        pq.write_table(
            table.set_column(place, table.field(place), [[2] * len(table)]) if table else table, file
        )


def test_old_scores_open_but_mix_with_no_new_ones_until_they_are_rescored(ray_cluster, classes, tmp_path):
    tool = runtool(tmp_path / "tool", writing("T", junit("T", sum=SUM) + "\n// @Test"))
    campaign = campaign_file(tmp_path, classes, {"mine": tool}, short="60s", long="120s")
    old, new, rescored = (tmp_path / name for name in ("old", "new", "rescored"))
    farm_here("run", campaign, "--shard", "1/2", "--out", old)
    farm_here("run", campaign, "--shard", "2/2", "--out", new)
    make_old(old)

    folder = JavaFolder.open(old)
    assert [(run["tests"], run["missed_lines"]) for run in folder.scored] == [(2, None)]
    farm_here("report", old)
    assert "scored under earlier rules" in (old / "report.html").read_text()
    assert len(merge([str(old)], tmp_path / "half")) == 1
    half = JavaFolder.open(tmp_path / "half")
    for mixing in (
        lambda: merge([str(new), str(old)], tmp_path / "mixed"),
        lambda: plan_resume(half, half.campaign, []),
        lambda: plan_resume(folder, folder.campaign, ["mine"]),
        lambda: JavaTrack().writer(half.location, half.manifest),
    ):
        with pytest.raises(InputError, match=r"don't mix.*farm rescore"):
            mixing()

    farm_here("rescore", old, "--out", rescored)
    assert merge([str(rescored), str(new)], tmp_path / "whole") == []
    shutil.rmtree(rescored)
    farm_here("rescore", tmp_path / "half", "--out", rescored)
    farm_here("resume", rescored)
    assert pd.read_parquet(rescored / "scores.parquet").tests.tolist() == [1, 1]
