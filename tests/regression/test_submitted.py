import pandas as pd
import pytest

from tests.regression.roads import random_cases, write_cases
from tests.regression.test_commands import farm
from tests.release.standing_farm import TOKEN, serving, wait_until


@pytest.mark.usefixtures("ray_cluster")
def test_an_evaluation_runs_and_shows_on_a_standing_farm_beside_another_ray(tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_AUTH_TOKEN", TOKEN)
    source = write_cases(tmp_path / "labelled.jsonl", random_cases(40))
    with serving(tmp_path / "state", tmp_path / "hold") as standing:
        there = ["--address", standing.url]
        job = farm("evaluate", source, "--tool", "random", "--repetitions", 2, *there).stdout.strip()
        source.unlink()
        (shown,) = wait_until(lambda: [one for one in standing.call("/status.json")["jobs"] if one["tools"]])
        fetched = farm("fetch", job, "--wait", "--out", tmp_path / "out", *there)

    assert (shown["id"], shown["track"], [tool["tool"] for tool in shown["tools"]]) == (
        job,
        "regression",
        ["random"],
    )
    assert "AUC" in fetched.stdout
    assert list(pd.read_parquet(tmp_path / "out" / "calls.parquet").status) == ["ok"] * 4
