"""One run's files, while it is being written."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from farm.engine.campaign.runs import RunKey
from farm.engine.results import layout
from farm.engine.results.damage import Damage, set_aside
from farm.engine.results.folder import BaseFolder
from farm.engine.results.runs import RunRecord
from farm.engine.results.schema import runs_table, to_parquet

MAX_LOG_BYTES = 1_000_000
MAX_TICKS = 3
"""All that a run has reported is written by the third `tick` after it."""


class BaseRunFiles(ABC):
    """Holds a run's new rows, log and ending until a `flush`, and carries on from what is stored.

    After a failed `flush` nothing is lost, and it can be tried again.
    """

    def __init__(self, folder: BaseFolder[Any], key: RunKey) -> None:
        self._folder, self._store, self._key = folder, folder.store, key
        self.ending: RunRecord | None = None
        self._written = 0
        self._log: bytes | None = None
        self._log_changed = False
        self._ticks = 0

    @property
    @abstractmethod
    def steps(self) -> int:
        """How many tests or stages the run has, written or not."""

    @property
    def unwritten(self) -> int:
        """How many steps wait for a flush."""
        return self.steps - self._written

    @classmethod
    def mend(cls, folder: BaseFolder[Any], key: RunKey, damage: Sequence[Damage]) -> None:
        """Set a run's lost files aside, and leave it unfinished just before the first step that it lacks.

        If this is cut short, the damage is still there to be found.
        """
        if steps := [one.step for one in damage if one.step]:
            if layout.run_file(key) not in [one.file for one in damage]:
                folder.store.delete(layout.run_file(key))
            cls._cut_back(folder, key, min(steps), {one.file for one in damage})
        for one in damage:
            set_aside(folder.store, one.file)

    @classmethod
    @abstractmethod
    def _cut_back(cls, folder: BaseFolder[Any], key: RunKey, step: int, lost: set[str]) -> None:
        """Take the sound files from this step on out of the data sets, the newest first."""

    def log(self, lines: bytes) -> None:
        """Append to the log. Past its limit the middle goes, since both ends tell most."""
        if self._log is None:
            name = layout.log_file(self._key)
            self._log = self._store.read(name) if self._store.exists(name) else b""
        self._log += lines
        if len(self._log) > MAX_LOG_BYTES:
            head, tail = self._log[: MAX_LOG_BYTES // 4], self._log[-MAX_LOG_BYTES // 2 :]
            self._log = head[: head.rfind(b"\n") + 1] + tail.partition(b"\n")[2]
        self._log_changed = True

    def flush(self) -> None:
        """Write what is new: rows, log and, last, how the run ended."""
        self._write_rows()
        self._write_log()
        self._ticks = 0
        if self.ending:
            folder, key = self._folder, self._key
            row = runs_table(
                key,
                self.ending,
                seed=folder.campaign.seed_of(key),
                simulator=folder.simulator_of(key),
                superseded=folder.times_superseded(layout.run_name(key)),
                **{f"{folder.unit}s": self.steps},
            )
            self._write(layout.run_file(self._key), row)

    def tick(self) -> None:
        """Write what is due. A quick run fills its files in time, and then none is written twice."""
        self._ticks += 1
        if not self.ending and self._write_full_files():
            self._write_log()
            self._ticks = 1  # What is left has come since the last tick.
        elif self.ending or self._ticks >= MAX_TICKS:
            self.flush()

    def reopen(self) -> None:
        """Make the run unfinished again."""
        self.ending = None
        self._store.delete(layout.run_file(self._key))

    def supersede(self) -> None:
        """Move the run's files to `superseded/`. This object is then of no further use."""
        self.flush()
        run = layout.run_name(self._key)
        number = self._folder.times_superseded(run) + 1
        own_files = self._store.names(layout.own_folder(self._key))
        for name in filter(
            self._store.exists, [layout.run_file(self._key), *self._newest_first(), *own_files]
        ):
            self._store.move(name, f"{layout.SUPERSEDED}/{run}-{number}/{name}")

    @abstractmethod
    def _write_rows(self) -> None:
        """Write the rows that have come since the last call."""

    @abstractmethod
    def _newest_first(self) -> list[str]:
        """The files that may hold the run's rows, so ordered that moving only some leaves no gap."""

    def _write_full_files(self) -> bool:
        """Write the files that can take no more rows, and say whether there were any."""
        return False

    def _write_log(self) -> None:
        if self._log_changed and self._log:
            self._store.write(layout.log_file(self._key), self._log)
            self._log_changed = False

    def _write(self, name: str, table: pa.Table) -> None:
        self._store.write(name, to_parquet(self._folder.with_setup_columns(table)))
