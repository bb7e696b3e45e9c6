"""Competitions on a standing farm: fixed setups, and a leaderboard of each author's latest entry."""

import json
import math
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from farm.core.errors import InputError, suggest
from farm.driving.campaign.campaign import Campaign
from farm.driving.campaign.pools import pools_of
from farm.driving.simulators.spec import SimulatorSpec
from farm.engine.campaign.base import BaseCampaign
from farm.engine.statistics import Scores
from farm.operations.service.database import Database, insert
from farm.operations.service.jobs import ENDED, Record
from farm.operations.service.people import check_name

MEASURES = ("coverage", "distinct_obes", "obes", "sparseness")
"""What a leaderboard shows of an entry. The first one ranks."""

# Every entry's tool has this name, so that all get the same seeds.
_ENTRY = "entry"


class Competition(NamedTuple):
    """`rules` is a campaign whose tools don't count."""

    name: str
    rules: Campaign
    is_open: bool

    def entry(self, submitted: BaseCampaign, simulators: Sequence[SimulatorSpec]) -> Campaign:
        """The campaign in which a submitted tool competes."""
        if not self.is_open:
            raise InputError(f"The competition {self.name} is closed.")
        if not isinstance(submitted, Campaign) or len(submitted.tools) != 1:
            raise InputError(f"An entry of {self.name} is one road generator.")
        pools_of(self.rules, simulators)
        return self.rules.model_copy(
            update={"name": self.name, "tools": {_ENTRY: next(iter(submitted.tools.values()))}}
        )

    def leaderboard(self, jobs: Sequence[Record]) -> list[dict[str, Any]]:
        """For each setup, the means of every owner's latest finished entry. It names no job."""
        entries = [job for job in jobs if job["competition"] == self.name]
        latest = {job["owner"]: job for job in entries if job["status"] == "done"}
        pending = {job["owner"] for job in entries if job["status"] not in ENDED}
        rows = []
        for setup in self.rules.setups:
            means = {owner: job["scores"].get(setup, {}) for owner, job in latest.items()}
            values = {
                owner: {1: math.nan if (mean := own.get(MEASURES[0])) is None else mean}
                for owner, own in means.items()
            }
            rows += [
                {"setup": setup, "rank": rank, "owner": owner, "submitted_at": latest[owner]["submitted_at"]}
                | {"newer_under_way": owner in pending}
                | {key: means[owner].get(key) for key in (*MEASURES, "scored_runs")}
                for owner, rank in Scores(values).ranks().items()
            ]
        return rows


class Competitions:
    """All competitions, open and closed."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def open(self, name: str, rules: BaseCampaign) -> None:
        """Take entries under a campaign's setups, seed and simulator."""
        check_name(name)
        if not isinstance(rules, Campaign):
            raise InputError(f"A competition is one of road generators, not of track {rules.track}.")
        with self._database.transaction() as connection:
            connection.execute("BEGIN IMMEDIATE")
            if connection.execute("SELECT 1 FROM competitions WHERE name = ?", [name]).fetchone():
                raise InputError(f"There is a competition called {name} already.")
            insert(
                connection,
                "competitions",
                {"name": name, "rules": rules.model_dump_json(), "opened_at": time.time()},
            )

    def close(self, name: str) -> None:
        """Take no more entries. Those under way still count."""
        self._database.query(
            "UPDATE competitions SET closed_at = ? WHERE name = ?", time.time(), self.find(name).name
        )

    def all(self) -> list[Competition]:
        """The newest first."""
        return [
            Competition(row["name"], Campaign.model_validate(json.loads(row["rules"])), not row["closed_at"])
            for row in self._database.query("SELECT * FROM competitions ORDER BY opened_at DESC")
        ]

    def find(self, name: str) -> Competition:
        """Raises `InputError` for an unknown name."""
        known = {competition.name: competition for competition in self.all()}
        if name not in known:
            raise InputError(
                f"The farm has no competition {name!r:.80}. {suggest(name, known) if known else ''}".strip()
            )
        return known[name]


def scores_of(location: str) -> dict[str, dict[str, float | None]]:
    """An entry's means under each setup, for the leaderboard."""
    from farm.driving.analysis.measures.summary import Summary

    return {
        standings.contest.setup_name: {"scored_runs": len(standings.scored[_ENTRY])}
        | {key: None if math.isnan(mean := standings.mean(_ENTRY, key)) else mean for key in MEASURES}
        for standings in Summary.of([location]).standings
    }
