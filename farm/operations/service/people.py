"""Who may use a standing farm: each person's role, quota and token."""

import hashlib
import re
import secrets
import time
from typing import Any, Literal, NamedTuple

from farm.core.errors import InputError, suggest
from farm.engine.campaign.budget import Budget
from farm.operations.service.database import Database, insert
from farm.operations.service.token import PERSONAL_PREFIX

Role = Literal["author", "operator"]


class Person(NamedTuple):
    """`budget` caps all of a person's jobs together, and `jobs` how many may be unfinished at once."""

    name: str
    role: Role
    budget: str | None = None
    jobs: int | None = None

    @property
    def is_operator(self) -> bool:
        """Whether they see and control everything."""
        return self.role == "operator"


FARM_OWNER = Person("(farm)", "operator")
"""Whoever has the farm's own token. Nobody else can have this name."""


class People:
    """The personal tokens. Only their digests are kept; they are random, so a quick hash is enough."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, person: Person) -> str:
        """Return a new token. A name whose token was revoked may have another, and keeps its jobs."""
        check_name(person.name)
        token = PERSONAL_PREFIX + secrets.token_hex(24)
        row = person._asdict() | {"token_digest": _digest(token), "created_at": time.time()}
        row["budget"] = person.budget and str(Budget.parse(person.budget))
        with self._database.transaction() as connection:
            connection.execute("BEGIN IMMEDIATE")
            taken = (
                "SELECT name FROM people WHERE name = ? COLLATE NOCASE AND (revoked_at IS NULL OR name != ?)"
            )
            if other := connection.execute(taken, [person.name] * 2).fetchone():
                raise InputError(
                    f"{other['name']} has a token already. Revoke it first, or choose another name."
                )
            insert(connection, "people", row)
        return token

    def revoke(self, name: str) -> None:
        """Refuse a person's token from now on. Their jobs go on."""
        names = [row["name"] for row in self.all()]
        if name not in names:
            raise InputError(
                f"Nobody here is called '{name}'. {suggest(name, names) if names else ''}".strip()
            )
        self._database.query(
            "UPDATE people SET revoked_at = coalesce(revoked_at, ?) WHERE name = ?", time.time(), name
        )

    def all(self) -> list[dict[str, Any]]:
        """Everybody, with `created_at` and `revoked_at`."""
        return self._database.query(
            "SELECT name, role, budget, jobs, created_at, revoked_at FROM people ORDER BY name"
        )

    def holder_of(self, token: str) -> Person | None:
        """None for a token that is unknown or revoked."""
        wanted = "SELECT name, role, budget, jobs FROM people WHERE token_digest = ? AND revoked_at IS NULL"
        return next((Person(**row) for row in self._database.query(wanted, _digest(token))), None)


def check_name(name: str) -> None:
    """Refuse a name, of a person or a competition, that couldn't stand in a command or on a leaderboard."""
    if not re.fullmatch(r"\w[\w.@ -]{0,63}(?<! )", name):
        raise InputError(f"{name!r:.80} can't be a name: use up to 64 letters, digits, spaces and . _ @ -.")


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
