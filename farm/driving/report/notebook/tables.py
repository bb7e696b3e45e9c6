"""The tables of `farm.Results` that are worked out, and not merely read."""

from collections.abc import Collection, Sequence
from typing import Any

import pandas as pd

from farm.core.errors import InputError, suggest
from farm.driving.analysis.measures.agent_ranks import agent_ranks
from farm.driving.analysis.measures.coverage import AXES
from farm.driving.analysis.measures.runs import StoredRun
from farm.driving.analysis.measures.summary import Summary
from farm.engine.statistics import holm

TEST_KEY = ["tool", "setup", "repetition", "index"]
_COMPARED = ["setup", "measure", "tool", "other", "mean", "other_mean", "a12", "effect", "p", "p_holm"]


def recorded(runs: Sequence[StoredRun], taken: Collection[str]) -> pd.DataFrame:
    """What the generators attached, by test."""
    rows = {(*run.key, index): values for run in runs for index, values in run.recorded.items()}
    return _by_test(rows).rename(columns=lambda name: f"recorded_{name}" if name in taken else name)


def obe_features(runs: Sequence[StoredRun]) -> pd.DataFrame:
    """What a stored OBE lacks, by test."""
    rows = {
        (*run.key, index): {"turn_deg": AXES["turn_deg"].value(obe), "distinct": is_new}
        for run in runs
        for index, obe, is_new in zip(
            run.obe_rows["index"].to_pylist(), run.obes, run.is_original, strict=True
        )
    }
    return _by_test(rows).reindex(columns=["turn_deg", "distinct"])


def _by_test(rows: dict[tuple[Any, ...], dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(list(rows.values()), pd.MultiIndex.from_tuples(list(rows), names=TEST_KEY))


def measures(summary: Summary) -> pd.DataFrame:
    """A row per planned run."""
    return pd.DataFrame(
        {**run.key._asdict(), **standings.contest.grid_values, "status": run.status, **values}
        for standings in summary.standings
        for run, values in standings.values.items()
    )


def agents(summary: Summary) -> pd.DataFrame:
    """All groups' rankings, one after another."""
    return pd.DataFrame(row for rows in agent_ranks(summary.standings) for row in rows)


def comparisons(summary: Summary, tool: str, measure: str | None) -> pd.DataFrame:
    """With too few repetitions for a test, its figures are NaN."""
    tools = {name for standings in summary.standings for name in standings.scored}
    if tool not in tools:
        raise InputError(f"There is no tool '{tool}'. {suggest(tool, tools)}")
    rows = []
    for standings in (one for one in summary.standings if tool in one.scored):
        for key in [measure] if measure else standings.main_keys:
            others = [other for other in standings.scored if other != tool]
            pairs = [
                pair for other in others for pair in standings.scores(key, [tool, other]).comparison().pairs
            ]
            tested = {
                pair.second: (pair.a12, pair.magnitude, pair.p, p)
                for pair, p in zip(pairs, holm([pair.p for pair in pairs]), strict=True)
            }
            for other in others:
                means = (standings.mean(name, key) for name in (tool, other))
                rows.append(
                    [standings.contest.name, key, tool, other, *means, *tested.get(other, [None] * 4)]
                )
    return pd.DataFrame(rows, columns=_COMPARED).astype(dict.fromkeys(["a12", "p", "p_holm"], float))
