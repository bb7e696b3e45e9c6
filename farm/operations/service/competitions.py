"""Competitions on a standing farm: an open phase with its rules and limits, and a hidden final."""

import json
import secrets
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from farm.core.errors import InputError, suggest
from farm.engine.campaign.base import BaseCampaign
from farm.engine.campaign.checking import errors_at
from farm.engine.hosting import OfferedSimulator
from farm.engine.planning.loading import presets, read_campaign_file
from farm.engine.track import find_track, hosting_of
from farm.operations.service.database import Database, insert
from farm.operations.service.people import check_name

# Every entry's tool has this name, so that all get the same seeds.
ENTRY = "entry"


class Competition(NamedTuple):
    """`rules` is a campaign whose tools don't count. Those of the `final` are the baselines.

    Times are Unix times. A competition that an earlier release opened has no final.
    """

    name: str
    rules: BaseCampaign
    opened_at: float
    closed_at: float | None
    deadline: float | None
    max_entries: int | None
    final: BaseCampaign | None
    final_error: str | None

    @property
    def is_open(self) -> bool:
        """Whether it takes entries now."""
        return not self.closed_at and not (self.deadline and self.deadline <= time.time())

    def require_open(self) -> None:
        """Raises `InputError` once it is closed."""
        if not self.is_open:
            raise InputError(f"The competition {self.name} is closed.")

    def entry(self, submitted: BaseCampaign, simulators: Sequence[OfferedSimulator]) -> BaseCampaign:
        """The campaign in which a submitted tool competes."""
        if submitted.track != self.rules.track or len(submitted.tools) != 1:
            raise InputError(f"An entry of {self.name} is one tool of track {self.rules.track}.")
        hosting_of(self.rules).pools_of(self.rules, simulators)
        (tool,) = submitted.tools.values()
        return self.rules.model_copy(update={"name": submitted.name, "tools": {ENTRY: tool}})


class Competitions:
    """All competitions, open and closed."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def open(
        self,
        name: str,
        rules: BaseCampaign,
        final: BaseCampaign | None = None,
        deadline: float | None = None,
        max_entries: int | None = None,
    ) -> None:
        """Take entries under a campaign's setups and seed. Without a `final`, that has another seed."""
        check_name(name)
        _require_ahead(deadline)
        rules, final = _phases(rules, final or rules)
        row = {"name": name, "opened_at": time.time(), "deadline": deadline, "max_entries": max_entries}
        row |= {"rules": rules.model_dump_json(), "final": final.model_dump_json()}
        with self._database.transaction() as connection:
            connection.execute("BEGIN IMMEDIATE")
            if connection.execute("SELECT 1 FROM competitions WHERE name = ?", [name]).fetchone():
                raise InputError(f"There is a competition called {name} already.")
            insert(connection, "competitions", row)

    def move_deadline(self, name: str, deadline: float) -> None:
        """Give an open competition another deadline."""
        self.find(name).require_open()
        _require_ahead(deadline)
        self._database.query("UPDATE competitions SET deadline = ? WHERE name = ?", deadline, name)

    def close(self, name: str) -> None:
        """Take no more entries. Those under way still count."""
        closing = (
            "UPDATE competitions SET closed_at = coalesce(closed_at, ?), final_error = NULL WHERE name = ?"
        )
        self._database.query(closing, time.time(), self.find(name).name)

    def note_no_final(self, name: str, error: str) -> None:
        """Keep why a final could not start. It is tried again at the next `close`."""
        self._database.query("UPDATE competitions SET final_error = ? WHERE name = ?", error, name)

    def all(self) -> list[Competition]:
        """The newest first."""
        return self._where("1")

    def awaiting_final(self) -> list[Competition]:
        """Those that are closed, and whose final has no job yet."""
        return self._where(
            "final NOT NULL AND final_error IS NULL AND (closed_at NOT NULL OR deadline <= ?) "
            "AND name NOT IN (SELECT competition FROM jobs WHERE finalists NOT NULL)",
            time.time(),
        )

    def find(self, name: str) -> Competition:
        """Raises `InputError` for an unknown name."""
        for competition in self._where("name = ?", name):
            return competition
        known = [row["name"] for row in self._database.query("SELECT name FROM competitions")]
        raise InputError(
            f"The farm has no competition {name!r:.80}. {suggest(name, known) if known else ''}".strip()
        )

    def _where(self, condition: str, *values: Any) -> list[Competition]:
        rows = self._database.query(
            f"SELECT * FROM competitions WHERE {condition} ORDER BY opened_at DESC", *values
        )
        for row in rows:
            row.update(rules=_loaded(row["rules"]), final=row["final"] and _loaded(row["final"]))
        return [Competition(**row) for row in rows]


def _require_ahead(deadline: float | None) -> None:
    if deadline is not None and deadline <= time.time():
        raise InputError("The deadline has already passed.")


def _phases(rules: BaseCampaign, final: BaseCampaign) -> tuple[BaseCampaign, BaseCampaign]:
    """Both campaigns, checked now rather than at the deadline."""
    if not hosting_of(rules).form:
        raise InputError(f"Track {rules.track} has no competitions.")
    if final.track != rules.track:
        raise InputError(f"The final is of track {final.track}, and the open phase of track {rules.track}.")
    public = [read_campaign_file(preset)[0].get("seed") for preset in presets().values()]
    if final.seed in (rules.seed, type(final).model_fields["seed"].default, *public):  # Authors know these.
        final = final.replacing(seed=secrets.randbits(62))
    rules, final = hosting_of(rules).as_phases(rules, final)
    for phase, campaign in (("The open phase", rules), ("The final", final)):
        with errors_at(phase):
            find_track(campaign.track).check(campaign)
    return rules.pinned(), final.pinned()


def _loaded(text: str) -> BaseCampaign:
    values = json.loads(text)
    return find_track(values.get("track")).campaign_model.model_validate(values)
