"""Ranks the agents of setups that differ in nothing else."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from farm.driving.analysis.measures.standings import Standings
from farm.engine.campaign.identity import key_of


def agent_ranks(standings: Sequence[Standings]) -> list[list[dict[str, Any]]]:
    """For each such group a row per agent, the lowest share of failed tests first. All tools' runs count.

    An error counts in that share, or an agent would win by raising where it is hard. `passed_in_s` shows one
    that passes by crawling.
    """
    groups: dict[str, list[dict[str, Any]]] = {}
    for contest, scored in ((one.contest, one.scored) for one in standings):
        runs = [run for own in scored.values() for run in own]
        failed, errors, passed = (sum(run.count(one) for run in runs) for one in ("fail", "error", "pass"))
        if driven := failed + errors + passed:
            seconds = np.concatenate(
                [run.column("duration_s")[run.column("outcome") == "pass"] for run in runs]
            )
            row = {"setup": contest.name, "agent": contest.setup.agent_label, **contest.grid_values}
            row |= {
                "driven": driven,
                "failed": failed,
                "errors": errors,
                "failed_share": (failed + errors) / driven,
            }
            row["passed_in_s"] = float(seconds.mean()) if passed else math.nan
            groups.setdefault(
                key_of(contest.without_agent | {"budget": str(contest.setup.budget)}), []
            ).append(row)
    return [
        [
            {"rank": 1 + sum(other["failed_share"] < row["failed_share"] for other in rows), **row}
            for row in sorted(rows, key=lambda row: row["failed_share"])
        ]
        for rows in groups.values()
        if len(rows) > 1
    ]
