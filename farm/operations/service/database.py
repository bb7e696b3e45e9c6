"""The SQLite file in which a standing farm keeps its people, jobs and competitions."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from farm.core.errors import FarmError, InputError
from farm.engine.results.manifest import FORMAT_VERSION

_TABLES = """
CREATE TABLE IF NOT EXISTS people (
    name TEXT PRIMARY KEY, role TEXT NOT NULL, token_digest TEXT NOT NULL UNIQUE, budget TEXT, jobs INTEGER,
    created_at REAL NOT NULL, revoked_at REAL
);
CREATE TABLE IF NOT EXISTS jobs (
    id TEXT PRIMARY KEY, owner TEXT NOT NULL, role TEXT NOT NULL, campaign TEXT NOT NULL, track TEXT NOT NULL,
    location TEXT NOT NULL, status TEXT NOT NULL, error TEXT, submitted_at REAL NOT NULL,
    budget_s REAL NOT NULL, competition TEXT, paused_by TEXT,
    cancelled INTEGER NOT NULL DEFAULT 0, last_seen TEXT NOT NULL DEFAULT '{}', scores TEXT
);
CREATE INDEX IF NOT EXISTS jobs_by_owner ON jobs (owner, submitted_at);
CREATE TABLE IF NOT EXISTS plans (job TEXT PRIMARY KEY, location TEXT NOT NULL, manifest TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS competitions (
    name TEXT PRIMARY KEY, rules TEXT NOT NULL, opened_at REAL NOT NULL, closed_at REAL
);
CREATE TABLE IF NOT EXISTS drained (node TEXT PRIMARY KEY);
"""
# What format 3 has beyond format 2. They are null in older rows.
_LATER_COLUMNS = {
    "jobs": {"chosen_at": "REAL", "finalists": "TEXT"},
    "competitions": {"deadline": "REAL", "max_entries": "INTEGER", "final": "TEXT", "final_error": "TEXT"},
}


class Database:
    """The state in one folder. Any thread or process may use it, also while the farm runs."""

    def __init__(self, state: Path | None) -> None:
        self.folder = (state or user_data_path("sdc-farm", appauthor=False)).resolve()
        self.folder.mkdir(parents=True, exist_ok=True)
        self._path = self.folder / "farm.sqlite"
        self._path.touch(mode=0o600)
        with self.transaction() as connection:
            if (found := connection.execute("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
                raise InputError(f"{self._path}: its format {found} is of a later release. Upgrade sdc-farm.")
            connection.executescript(f"{_TABLES}BEGIN IMMEDIATE;")
            for table, columns in _LATER_COLUMNS.items():
                present = {column["name"] for column in connection.execute(f"PRAGMA table_info({table})")}
                for name in (name for name in columns if name not in present):
                    connection.execute(f"ALTER TABLE {table} ADD COLUMN {name} {columns[name]}")
            if found < FORMAT_VERSION:
                connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """A connection whose changes are all kept, or after an exception none."""
        try:
            with closing(sqlite3.connect(self._path, timeout=30)) as connection, connection:
                connection.row_factory = sqlite3.Row
                yield connection
        except sqlite3.DatabaseError as error:
            raise FarmError(f"{self._path}: {error}") from None

    def query(self, statement: str, *values: Any) -> list[dict[str, Any]]:
        """Run one statement, and return its rows."""
        with self.transaction() as connection:
            return [dict(row) for row in connection.execute(statement, values)]


def insert(connection: sqlite3.Connection, table: str, row: dict[str, Any]) -> None:
    """Add a row, or replace the one with its key. The names of table and columns must be the farm's own."""
    marks = ", ".join("?" * len(row))
    connection.execute(f"INSERT OR REPLACE INTO {table} ({', '.join(row)}) VALUES ({marks})", [*row.values()])
