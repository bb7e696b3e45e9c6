"""One run's files, while it is being written."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count, product, takewhile
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from farm.driving.oracle.records import Finding, TestRecord
from farm.driving.results import tables
from farm.driving.results.folder import ResultsFolder
from farm.driving.results.parameters import with_parameters
from farm.engine.campaign.runs import RunKey
from farm.engine.results import layout
from farm.engine.results.damage import Damage, DamagedFile
from farm.engine.results.folder import BaseFolder
from farm.engine.results.run_files import BaseRunFiles
from farm.engine.results.schema import to_parquet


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
    def of(cls, folder: BaseFolder[Any], key: RunKey) -> "Totals":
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


class RunFiles(BaseRunFiles):
    """A run's tests, OBEs and traces, in files that each hold a fixed range of tests."""

    _folder: ResultsFolder

    def __init__(self, folder: ResultsFolder, key: RunKey) -> None:
        super().__init__(folder, key)
        self.totals = Totals.of(folder, key)
        self._written = self.totals.tests
        # The open file's tests, then those that wait for a flush.
        self._records = folder.records_around(key, self._written + 1)
        self._waiting: list[str] = []

    @property
    def steps(self) -> int:
        return self.totals.tests

    def add(self, record: TestRecord) -> None:
        """Append the next test."""
        if record.number != self.totals.tests + 1:
            raise ValueError(f"Test {record.number} of {self._key} came after test {self.totals.tests}.")
        self._records.append(record)
        self.totals.outcomes[record.finding.outcome] += 1
        self.totals.obes += record.finding.obe is not None
        self.totals.charged_s += record.charged_s
        self.totals.generation_s += record.generation_s

    def keep_waiting(self, record: TestRecord) -> None:
        """Write a test that is not yet the next, among the salvaged ones. It goes once it is in its place."""
        folder, run = layout.salvage_folder(self._key), layout.run_name(self._key)
        for table, rows in self._tables([record], [record.finding]).items():
            if not self._store.exists(name := f"{folder}/{table}/{run}-{record.number:08d}.parquet"):
                self._write(name, rows)
                self._waiting.append(name)

    def flush(self) -> None:
        super().flush()
        is_over = self.ending and self.ending.status != "cancelled"
        for name in [name for name in self._waiting if is_over or layout.number_of(name) <= self._written]:
            self._store.delete(name)
            self._waiting.remove(name)
        if is_over:
            with suppress(DamagedFile):  # The next look at the folder names it.
                self._drop_unwanted_traces()
            for name in self._salvaged_files():
                if layout.number_of(name) <= self._written:
                    self._store.delete(name)
            self._store.delete_if_empty(layout.salvage_folder(self._key))

    @classmethod
    def mend(cls, folder: BaseFolder[Any], key: RunKey, damage: Sequence[Damage]) -> None:
        """A finished run does without traces that it has lost, and an empty file says so."""
        super().mend(folder, key, damage)
        for one in damage:
            if not one.step:
                empty = folder.with_setup_columns(folder.schemas["traces"].empty_table())
                folder.store.write(one.file, to_parquet(empty))

    @classmethod
    def _cut_back(cls, folder: BaseFolder[Any], key: RunKey, step: int, lost: set[str]) -> None:
        """They wait in `salvaged/`, and the scheduler answers from them once the run gets that far again."""
        store, run = folder.store, layout.run_name(key)
        files = [name for table in folder.data_sets for name in folder.files_of(table) if f"/{run}-" in name]
        # Of one range its tests go last, so that a file left behind still counts as part of the run.
        for name in sorted(files, key=layout.number_of, reverse=True):
            if layout.number_of(name) >= step and name not in lost:
                store.move(name, f"{layout.salvage_folder(key)}/{name}")

    def reopen(self) -> None:
        """Also drop what a crash left ahead of the run's tests."""
        super().reopen()
        for table in ("obes", "traces"):
            name = layout.range_file(table, self._key, self._written + 1)
            stored = self._folder.read_file(name)
            self._keep_rows(name, stored, pc.less_equal(stored["index"], self._written))

    def _write_rows(self) -> None:
        self._write_full_files()
        if self.unwritten:
            self._write_range(self._records)

    def _write_full_files(self) -> bool:
        full_files = len(self._records) // layout.TESTS_PER_FILE
        for _ in range(full_files):
            self._write_range(self._records[: layout.TESTS_PER_FILE])
            del self._records[: layout.TESTS_PER_FILE]
        return full_files > 0

    def _newest_first(self) -> list[str]:
        starts = range(layout.first_in_file(self._written + 1), 0, -layout.TESTS_PER_FILE)
        tables = reversed(list(self._folder.data_sets))
        files = [layout.range_file(table, self._key, start) for start, table in product(starts, tables)]
        return self._salvaged_files() + files

    def _salvaged_files(self) -> list[str]:
        return self._store.names(layout.salvage_folder(self._key))

    def _write_range(self, records: list[TestRecord]) -> None:
        fresh = [record.finding for record in records if record.number > self._written]
        for table, rows in self._tables(records, fresh).items():
            self._write(layout.range_file(table, self._key, records[0].number), rows)
        self._written = records[-1].number

    def _tables(self, records: list[TestRecord], fresh: list[Finding]) -> dict[str, pa.Table]:
        """The data sets to which the `fresh` findings add rows, in the order that they are written."""
        key, changed = self._key, {}
        if any(finding.trace for finding in fresh):
            changed["traces"] = tables.traces_table(key, records)
        if any(finding.obe for finding in fresh):
            changed["obes"] = tables.obes_table(key, records)
        tolerance = self._folder.campaign.setups[key.setup].oob_tolerance
        tests = tables.tests_table(key, records, self._folder.simulator_of(key), tolerance)
        if names := self._folder.declared_parameters:
            tests = with_parameters(tests, names, self._folder.campaign)
        return changed | {"tests": tests}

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
