"""Reading a results folder of any track, whether finished, under way or interrupted."""

import json
import os
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import ClassVar, Generic, Self, TypeVar

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from farm.core.errors import InputError
from farm.core.wording import count_of
from farm.engine.campaign.base import BaseCampaign
from farm.engine.campaign.checking import checked
from farm.engine.campaign.runs import RunKey
from farm.engine.results.layout import MANIFEST, log_file
from farm.engine.results.manifest import Manifest, planned_runs, read_manifest, track_of
from farm.engine.results.runs import RunRecord
from farm.engine.results.schema import RUNS
from farm.engine.results.store import Store

_LEFT_OUT = "left out of the means, not scored as zero."

TrackCampaign = TypeVar("TrackCampaign", bound=BaseCampaign)


class BaseFolder(Generic[TrackCampaign]):
    """A campaign's results, at a path or an `s3://` URI.

    A track's subclass names its campaign's model and its data sets, in the order that they are written.
    `unit` is what a run stores one after another; the data set of that name has a row for each.
    """

    campaign_model: type[TrackCampaign]
    data_sets: ClassVar[Mapping[str, pa.Schema]]
    unit: ClassVar[str]

    def __init__(self, store: Store, manifest: Manifest) -> None:
        self.store = store
        self.manifest = manifest
        self.location = store.location
        self.simulator: str = manifest["simulator"]
        self.schemas = {**self.data_sets, "runs": RUNS}
        track = track_of(manifest)
        if track != self.campaign_model.model_fields["track"].default:
            raise InputError(f"{store}: these are results of track {track}, which this can't be done with.")
        self.campaign = checked(
            self.campaign_model, manifest["campaign"], f"{store}/{MANIFEST}: the file is damaged"
        )

    @classmethod
    def open(cls, location: str | os.PathLike[str]) -> Self:
        """Raises `InputError` where there is no readable manifest."""
        store = Store(location)
        return cls(store, read_manifest(store))

    def simulator_of(self, key: RunKey) -> str:
        """What a run's rows name as their simulator."""
        return self.simulator

    def with_setup_columns(self, table: pa.Table) -> pa.Table:
        """Rows with the values that a grid gave their setups."""
        for name, values in self._setup_columns.items():
            if name not in table.column_names:
                places = pc.index_in(table["setup"], pa.array(list(self.campaign.setups)))
                table = table.append_column(name, values.take(places))
        return table

    @cached_property
    def _setup_columns(self) -> dict[str, pa.Array]:
        return {name: pa.array(values.values()) for name, values in self.campaign.setup_columns().items()}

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

    def unscored(self) -> list[str]:
        """Warnings about the runs that are not `done`. On any track they are in no mean, and no zero."""
        endings = self.endings()
        causes = Counter(
            (key.tool, ending.status, (ending.error or "").strip().rpartition("\n")[2])
            if (ending := endings.get(key))
            else (key.tool, "unfinished", "")
            for key in self.runs()
        )
        return [
            f"{count_of(count, 'run')} of {tool} ({status}): {_LEFT_OUT} {cause}".strip()
            for (tool, status, cause), count in causes.items()
            if status != "done"
        ]

    def stored_counts(self) -> Counter[RunKey]:
        """How many tests or stages each run has stored."""
        rows = self.table(f"{self.unit}s", list(RunKey._fields)).to_pylist()
        return Counter(RunKey(**row) for row in rows)

    def started_runs(self) -> set[RunKey]:
        """The runs that have stored anything."""
        return set(self.stored_counts())

    def table(self, name: str, columns: list[str] | None = None) -> pa.Table:
        """A whole data set. Under way, or after a crash, those written first may be a few rows ahead."""
        files = [file for file in self.store.names(name) if file.endswith(".parquet")]
        parts = [self.read_file(file, columns) for file in files]
        return pa.concat_tables([self._empty(name, columns), *parts]).combine_chunks()

    def read_file(self, file: str, columns: list[str] | None = None) -> pa.Table:
        """One Parquet file of a data set; no rows if it isn't there."""
        empty = self._empty(file.partition("/")[0], columns)
        try:
            data = self.store.read(file)
        except FileNotFoundError:
            return empty
        try:
            table = pq.ParquetFile(pa.BufferReader(data)).read(empty.column_names, use_threads=False)
            return pa.Table.from_arrays(table.columns, schema=empty.schema)
        except (pa.ArrowException, OSError, ValueError) as error:
            raise InputError(f"{self.store}/{file}: the file is damaged: {error}") from None

    def printed_by(self, key: RunKey) -> list[str]:
        """The lines that a run's tool printed, as far as its log has them."""
        name, lines = log_file(key), []
        for line in self.store.read(name).splitlines() if self.store.exists(name) else ():
            with suppress(ValueError, LookupError, TypeError):
                entry = json.loads(line)
                lines += [str(entry["message"])] * (entry["level"] == "info")
        return lines

    def write_bytes(self, name: str, data: bytes) -> None:
        """Put a derived file, such as the report, beside the data."""
        self.store.write(name, data)

    def _empty(self, name: str, columns: list[str] | None) -> pa.Table:
        table = self.schemas[name].empty_table()
        return table if columns is None else table.select(columns)
