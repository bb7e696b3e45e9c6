"""One run's files, while it is being written."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import count, takewhile

import pyarrow as pa
import pyarrow.compute as pc

from farm.driving.records import TestRecord
from farm.driving.results import tables
from farm.driving.results.folder import ResultsFolder
from farm.engine.campaign.runs import RunKey
from farm.engine.results import layout
from farm.engine.results.runs import RunRecord

MAX_LOG_BYTES = 1_000_000


@dataclass
class Totals:
    """What a run has come to so far."""

    outcomes: Counter[str] = field(default_factory=Counter)
    obes: int = 0
    charged_s: float = 0.0
    generation_s: float = 0.0

    @property
    def tests(self) -> int:
        """How many tests there are."""
        return self.outcomes.total()

    @classmethod
    def of(cls, folder: ResultsFolder, key: RunKey) -> "Totals":
        """The totals of what is stored."""
        totals = cls()
        starts = count(1, layout.TESTS_PER_FILE)
        for first in takewhile(lambda first: first == totals.tests + 1, starts):
            name = layout.range_file("tests", key, first)
            for row in folder.read_file(name, ["outcome", "charged_s", "generation_s"]).to_pylist():
                totals.outcomes[row["outcome"]] += 1
                # Added one by one, as the scheduler did, so that the sum is the same to the last bit.
                totals.charged_s += row["charged_s"]
                totals.generation_s += row["generation_s"]
            obes = folder.read_file(layout.range_file("obes", key, first), ["index"])
            totals.obes += sum(index <= totals.tests for index in obes["index"].to_pylist())
        return totals


class RunFiles:
    """Carries on from what is stored. After a failed `flush` nothing is lost, and it can be tried again."""

    def __init__(self, folder: ResultsFolder, key: RunKey) -> None:
        self._folder = folder
        self._store = folder.store
        self._key = key
        self.totals = Totals.of(folder, key)
        self.ending: RunRecord | None = None
        self._written = self.totals.tests
        # The open file's tests, then those that wait for a flush.
        self._records = folder.records_around(key, self._written + 1)
        self._log: bytes | None = None
        self._log_changed = False

    def add(self, record: TestRecord) -> None:
        """Append the next test."""
        if record.number != self.totals.tests + 1:
            raise ValueError(f"Test {record.number} of {self._key} came after test {self.totals.tests}.")
        self._records.append(record)
        self.totals.outcomes[record.finding.outcome] += 1
        self.totals.obes += record.finding.obe is not None
        self.totals.charged_s += record.charged_s
        self.totals.generation_s += record.generation_s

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
        """Write what is new: tests, log and, last, how the run ended."""
        while self._written < self.totals.tests:
            in_file = self._records[: layout.TESTS_PER_FILE]
            self._write_range(in_file)
            self._written = in_file[-1].number
            if len(in_file) == layout.TESTS_PER_FILE:
                del self._records[: layout.TESTS_PER_FILE]
        if self._log_changed and self._log:
            self._store.write(layout.log_file(self._key), self._log)
            self._log_changed = False
        if self.ending:
            seed = self._folder.campaign.seed_of(self._key)
            row = tables.runs_table(self._key, self.ending, seed, self._written, self._folder.simulator)
            self._write(layout.run_file(self._key), row)
            if self.ending.status != "cancelled":
                self._drop_unwanted_traces()

    def reopen(self) -> None:
        """Make the run unfinished again, and drop what a crash left ahead of its tests."""
        self.ending = None
        self._store.delete(layout.run_file(self._key))
        for table in ("obes", "traces"):
            name = layout.range_file(table, self._key, self._written + 1)
            stored = self._folder.read_file(name)
            self._keep_rows(name, stored, pc.less_equal(stored["index"], self._written))

    def supersede(self) -> None:
        """Move the run's files to `superseded/`. This object is then of no further use."""
        self.flush()
        run = layout.run_name(self._key)
        number = next(n for n in count(1) if not self._store.exists(f"superseded/{run}-{n}"))
        # The last range goes first, so that an interruption still leaves a prefix without gaps.
        starts = range(layout.first_in_file(self._written + 1), 0, -layout.TESTS_PER_FILE)
        names = [
            layout.run_file(self._key),
            *(
                layout.range_file(table, self._key, start)
                for start in starts
                for table in ("tests", "obes", "traces")
            ),
            *self._store.names(layout.own_folder(self._key)),
        ]
        for name in filter(self._store.exists, names):
            self._store.move(name, f"superseded/{run}-{number}/{name}")

    def _write_range(self, records: list[TestRecord]) -> None:
        key, first = self._key, records[0].number
        fresh = [record.finding for record in records if record.number > self._written]
        if any(finding.trace for finding in fresh):
            self._write(layout.range_file("traces", key, first), tables.traces_table(key, records))
        if any(finding.obe for finding in fresh):
            self._write(layout.range_file("obes", key, first), tables.obes_table(key, records))
        tolerance = self._folder.campaign.setups[key.setup].oob_tolerance
        tests = tables.tests_table(key, records, self._folder.simulator, tolerance)
        self._write(layout.range_file("tests", key, first), tests)

    def _drop_unwanted_traces(self) -> None:
        keep = self._folder.campaign.keep_traces
        for first in range(1, self._written + 1, layout.TESTS_PER_FILE):
            name = layout.range_file("traces", self._key, first)
            if keep == "none":
                self._store.delete(name)
            elif keep == "failures":
                tests = self._folder.read_file(
                    layout.range_file("tests", self._key, first), ["index", "outcome"]
                )
                failed = tests.filter(pc.equal(tests["outcome"], "fail"))["index"]
                traces = self._folder.read_file(name)
                self._keep_rows(name, traces, pc.is_in(traces["index"], failed.combine_chunks()))

    def _keep_rows(self, name: str, stored: pa.Table, wanted: pa.ChunkedArray) -> None:
        kept = stored.filter(wanted)
        if 0 < len(kept) < len(stored):
            self._write(name, kept)
        elif len(kept) < len(stored):
            self._store.delete(name)

    def _write(self, name: str, table: pa.Table) -> None:
        self._store.write(name, tables.to_parquet(table))
