"""Competitions on a standing farm: fixed setups, and a leaderboard of each author's latest entry."""

import json
import math
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from farm.core.errors import FarmError, InputError, suggest
from farm.engine.campaign.base import BaseCampaign
from farm.engine.hosting import EntryScores, OfferedSimulator
from farm.engine.results.manifest import FORMAT_VERSION
from farm.engine.statistics import Scores
from farm.engine.track import Track, find_track, hosting_of
from farm.operations.service.database import Database, insert
from farm.operations.service.jobs import ENDED, JobStore, Record
from farm.operations.service.people import check_name

# Every entry's tool has this name, so that all get the same seeds.
ENTRY = "entry"


class Competition(NamedTuple):
    """`rules` is a campaign whose tools don't count."""

    name: str
    rules: BaseCampaign
    is_open: bool

    def entry(self, submitted: BaseCampaign, simulators: Sequence[OfferedSimulator]) -> BaseCampaign:
        """The campaign in which a submitted tool competes."""
        if not self.is_open:
            raise InputError(f"The competition {self.name} is closed.")
        if submitted.track != self.rules.track or len(submitted.tools) != 1:
            raise InputError(f"An entry of {self.name} is one tool of track {self.rules.track}.")
        hosting_of(self.rules).pools_of(self.rules, simulators)
        return self.rules.model_copy(
            update={"name": self.name, "tools": {ENTRY: next(iter(submitted.tools.values()))}}
        )

    def leaderboard(self, jobs: Sequence[Record]) -> list[dict[str, Any]]:
        """For each setup, the means of every owner's latest finished entry. It names no job."""
        entries = [job for job in jobs if job["competition"] == self.name]
        latest = {job["owner"]: job for job in entries if job["status"] == "done"}
        pending = {job["owner"] for job in entries if job["status"] not in ENDED}
        measures, rows = hosting_of(self.rules).measures, []
        for setup in self.rules.setups:
            means = {owner: job["scores"].get(setup, {}) for owner, job in latest.items()}
            values = {
                owner: {1: math.nan if (mean := own.get(measures[0])) is None else mean}
                for owner, own in means.items()
            }
            rows += [
                {"setup": setup, "rank": rank, "owner": owner, "submitted_at": latest[owner]["submitted_at"]}
                | {"newer_under_way": owner in pending}
                | {key: means[owner].get(key) for key in (*measures, "scored_runs")}
                for owner, rank in Scores(values).ranks().items()
            ]
        return rows


def score_anew(store: JobStore) -> None:
    """Score the entries that an earlier release scored, so that one leaderboard has one set of rules."""
    for record in store.records():
        if record["competition"] and any(
            own.get("format") != FORMAT_VERSION for own in (record["scores"] or {}).values()
        ):
            job = store.find(record["id"])
            with suppress(FarmError, OSError):
                job.update(scores=entry_scores(job.plan().track, job.plan().location))


def entry_scores(track: Track[Any], location: str) -> EntryScores:
    """An entry's means under each setup, with the format whose rules gave them."""
    scores = track.hosting.entry_scores(location, ENTRY)
    return {setup: own | {"format": FORMAT_VERSION} for setup, own in scores.items()}


class Competitions:
    """All competitions, open and closed."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def open(self, name: str, rules: BaseCampaign) -> None:
        """Take entries under a campaign's setups, seed and simulator."""
        check_name(name)
        if not hosting_of(rules).measures:
            raise InputError(f"Track {rules.track} has no competitions.")
        rules = rules.pinned()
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
            Competition(row["name"], _rules_of(json.loads(row["rules"])), not row["closed_at"])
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


def _rules_of(values: dict[str, Any]) -> BaseCampaign:
    return find_track(values.get("track")).campaign_model.model_validate(values)
