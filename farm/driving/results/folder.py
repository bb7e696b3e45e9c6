"""Reading a results folder, whether finished, under way or interrupted."""

import os
from collections.abc import Iterator
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from farm.core.errors import InputError
from farm.driving.campaign.campaign import Campaign
from farm.driving.oracle.trace import Trace, unpack
from farm.driving.records import TestRecord
from farm.driving.results import tables
from farm.driving.results.schema import SCHEMAS
from farm.engine.campaign.runs import RunKey
from farm.engine.results import layout
from farm.engine.results.manifest import Manifest, planned_runs, read_manifest
from farm.engine.results.runs import RunRecord
from farm.engine.results.store import Store


class ResultsFolder:
    """A campaign's results, at a path or an `s3://` URI."""

    def __init__(self, store: Store, manifest: Manifest) -> None:
        self.store = store
        self.manifest = manifest
        self.location = store.location
        self.simulator: str = manifest["simulator"]

    @classmethod
    def open(cls, location: str | os.PathLike[str]) -> "ResultsFolder":
        """Raises `InputError` where there is no readable manifest."""
        store = Store(location)
        return cls(store, read_manifest(store))

    @cached_property
    def campaign(self) -> Campaign:
        """The campaign, with grids expanded and paths absolute."""
        return Campaign.model_validate(self.manifest["campaign"])

    def runs(self) -> list[RunKey]:
        """The planned runs. Those without a row in `runs` are unfinished."""
        return planned_runs(self.manifest)

    def endings(self) -> dict[RunKey, RunRecord]:
        """How each finished run ended. A cancelled run isn't finished."""
        rows = self.table("runs", [*RunKey._fields, "status", "error", "generation_s"]).to_pylist()
        return {
            RunKey(*map(row.pop, RunKey._fields)): RunRecord(**row)
            for row in rows
            if row["status"] != "cancelled"
        }

    def started_runs(self) -> set[RunKey]:
        """The runs that have stored tests."""
        files = set(self.store.names("tests"))
        return {key for key in self.runs() if layout.range_file("tests", key, 1) in files}

    def table(self, name: str, columns: list[str] | None = None) -> pa.Table:
        """All of `tests`, `obes`, `runs` or `traces`.

        OBEs and traces are written before their tests, so while a campaign runs, or after a crash, they
        may be a few rows ahead: read `tests` first, and join on it.
        """
        files = [file for file in self.store.names(name) if file.endswith(".parquet")]
        parts = [self.read_file(file, columns) for file in files]
        return pa.concat_tables([_empty(name, columns), *parts]).combine_chunks()

    def read_file(self, file: str, columns: list[str] | None = None) -> pa.Table:
        """One Parquet file of a data set; no rows if it isn't there."""
        empty = _empty(file.partition("/")[0], columns)
        try:
            data = self.store.read(file)
        except FileNotFoundError:
            return empty
        try:
            table = pq.ParquetFile(pa.BufferReader(data)).read(empty.column_names, use_threads=False)
            return pa.Table.from_arrays(table.columns, schema=empty.schema)
        except (pa.ArrowException, OSError, ValueError) as error:
            raise InputError(f"{self.store}/{file}: the file is damaged: {error}") from None

    def records_around(self, key: RunKey, index: int) -> list[TestRecord]:
        """The stored tests of the file that holds `index`, with their OBEs and traces."""
        parts = [self.read_file(layout.range_file(name, key, index)) for name in ("tests", "obes", "traces")]
        return tables.records_of(*parts)

    def records(self, key: RunKey) -> Iterator[TestRecord]:
        """One run's stored tests, in order."""
        index = 1
        while self.store.exists(layout.range_file("tests", key, index)):
            yield from self.records_around(key, index)
            index += layout.TESTS_PER_FILE

    def trace(self, key: RunKey, index: int) -> Trace | None:
        """One test's trace, if it was driven and kept."""
        traces = self.read_file(layout.range_file("traces", key, index))
        packed = tables.packed_traces(traces.filter(pc.equal(traces["index"], index))).get(index)
        return None if packed is None else unpack(packed)

    def write_bytes(self, name: str, data: bytes) -> None:
        """Put a derived file, such as the report, beside the data."""
        self.store.write(name, data)


def _empty(name: str, columns: list[str] | None) -> pa.Table:
    table = SCHEMAS[name].empty_table()
    return table if columns is None else table.select(columns)
