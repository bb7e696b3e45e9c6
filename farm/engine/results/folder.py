"""Reading a results folder of any track, whether finished, under way or interrupted."""

import json
import logging
import os
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from itertools import count
from typing import Any, ClassVar, Generic, Self, TypeVar

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from farm.core.errors import InputError
from farm.core.wording import count_of
from farm.engine.campaign.base import BaseCampaign
from farm.engine.campaign.checking import checked
from farm.engine.campaign.runs import RunKey
from farm.engine.results import layout
from farm.engine.results.damage import MISSING, Damage, DamagedFile, describe
from farm.engine.results.layout import MANIFEST
from farm.engine.results.manifest import Manifest, planned_runs, read_manifest, track_of
from farm.engine.results.runs import NOT_INSTALLED, RunRecord
from farm.engine.results.schema import RUNS
from farm.engine.results.store import Store

# The step of a run that has lost only the word of its end.
_PAST_ANY_STEP = 2**62
_LEFT_OUT = "left out of the means, not scored as zero."
_log = logging.getLogger("farm")

TrackCampaign = TypeVar("TrackCampaign", bound=BaseCampaign)


class BaseFolder(Generic[TrackCampaign]):
    """A campaign's results, at a path or an `s3://` URI.

    A track's subclass names its campaign's model and its data sets, in the order that they are written.
    `unit` is what a run stores one after another; the data set of that name has a row for each.
    `later_columns` are null in the files that were written before them.
    """

    campaign_model: type[TrackCampaign]
    data_sets: ClassVar[Mapping[str, pa.Schema]]
    unit: ClassVar[str]
    # The columns that files of an older format lack, and their value there.
    later_columns: ClassVar[Mapping[str, Any]] = {"reused": False, "diverged": False, "stages": None}

    def __init__(self, store: Store, manifest: Manifest) -> None:
        self.store = store
        self.manifest = manifest
        self.location = store.location
        self._unreadable: dict[str, str] = {}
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

    def outdated(self) -> str | None:
        """Why today's results can't stand beside these, and what to do, if that is so."""
        return None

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

    def identities(self) -> dict[str, dict[str, Any]]:
        """What decided each setup's results, as `Track.identities` gave it when they were stored."""
        return self.manifest.get("identities", {})

    def endings(self) -> dict[RunKey, RunRecord]:
        """How each finished run ended. A cancelled run isn't finished, nor one that has lost rows."""
        rows = self.table("runs", [*RunKey._fields, "status", "error", "generation_s"]).to_pylist()
        damaged = {damage.key for damage in self.damage() if damage.step}
        endings = {RunKey(*map(row.pop, RunKey._fields)): RunRecord(**row) for row in rows}
        return {key: end for key, end in endings.items() if end.status != "cancelled" and key not in damaged}

    def final_endings(self) -> dict[RunKey, RunRecord]:
        """The endings that a resumed campaign leaves alone. An install that failed may work now."""
        return {key: end for key, end in self.endings().items() if NOT_INSTALLED not in (end.error or "")}

    def times_superseded(self, run_name: str) -> int:
        """How often a run has started afresh."""
        return next(n for n in count() if not self.store.exists(f"{layout.SUPERSEDED}/{run_name}-{n + 1}"))

    def damage(self, thorough: bool = False) -> list[Damage]:
        """The files that are lost. Only a `thorough` look reads every byte that no score depends on."""
        last_numbers = self.last_numbers()
        ended = set(self.files_of("runs"))
        found = [
            damage
            for key in self.runs()
            if (last := last_numbers.get(layout.run_name(key), 0)) or layout.run_file(key) in ended
            for damage in self.damage_of(key, last, thorough)
        ]
        known = {damage.file for damage in found}
        return found + [Damage(*other) for other in self._unreadable.items() if other[0] not in known]

    def warn_of_gaps(self) -> None:
        """Name the missing files of rows, which `table` can't know of."""
        for line in describe(self.store, (one for one in self.damage() if one.step and one.cause == MISSING)):
            _log.warning("%s", line)

    def damage_of(self, key: RunKey, last: int, thorough: bool, is_resumed: bool = False) -> list[Damage]:
        """One run's lost files. It got as far as step `last`, and needs them all if it `is_resumed`."""
        rows, cause = self.inspect(layout.run_file(key), ["status", f"{self.unit}s"])
        status, steps = rows[0].values() if rows else ("cancelled", 0)
        found = self._lost_rows(
            key, max(last, steps or 0), status != "cancelled" and not is_resumed, thorough
        )
        if cause and cause != MISSING:
            found.append(Damage(layout.run_file(key), cause, key, _PAST_ANY_STEP))
        return found

    def last_numbers(self) -> dict[str, int]:
        """By a run's file name, the number that ends the name of its last file of tests or stages."""
        numbers: dict[str, int] = {}
        for file in self.files_of(f"{self.unit}s"):
            run = file.partition("/")[2].rpartition("-")[0]
            numbers[run] = max(layout.number_of(file), numbers.get(run, 0))
        return numbers

    def inspect(self, file: str, columns: list[str], thorough: bool = False) -> tuple[list[Any], str | None]:
        """Some columns of a file's rows, or none and the reason."""
        if not self.store.exists(file):
            return [], MISSING
        try:
            table = self.read_file(file, None if thorough or file in self._unreadable else columns)
        except DamagedFile as error:
            return [], error.cause
        return table.select(columns).to_pylist(), None

    def _lost_rows(self, key: RunKey, last: int, is_finished: bool, thorough: bool) -> list[Damage]:
        """The lost files of a run's stages."""
        found = []
        for number in range(1, last + 1):
            marks, _ = self.inspect(layout.stage_file("stages", key, number), ["data_sets"])
            for name in [*((marks[0]["data_sets"] or []) if marks else []), "stages"]:
                file = layout.stage_file(name, key, number)
                if cause := self.inspect(file, [], thorough=True)[1]:
                    found.append(Damage(file, cause, key, number))
        return found

    def unscored(self, crashed: str | None = None) -> list[str]:
        """Warnings about the runs that are not `done`. A track that ranks the `crashed` ones says how."""
        endings = self.endings()
        causes = Counter(
            (key.tool, ending.status, (ending.error or "").strip().rpartition("\n")[2])
            if (ending := endings.get(key))
            else (key.tool, "unfinished", "")
            for key in self.runs()
        )
        return describe(self.store, self.damage()) + [
            f"{count_of(runs, 'run')} of {tool} ({status}): "
            + f"{crashed if crashed and status != 'unfinished' else _LEFT_OUT} {cause}".strip()
            for (tool, status, cause), runs in causes.items()
            if status != "done"
        ]

    def stored_counts(self) -> Counter[RunKey]:
        """How many tests or stages each run has stored."""
        rows = self.table(f"{self.unit}s", list(RunKey._fields)).to_pylist()
        return Counter(RunKey(**row) for row in rows)

    def setups_with_results(self) -> set[str]:
        """The setups whose identity has decided something that is stored."""
        return {key.setup for key in self.started_runs()}

    def started_runs(self) -> set[RunKey]:
        """The runs that have stored anything."""
        return set(self.stored_counts())

    def files_of(self, name: str) -> list[str]:
        """A data set's files."""
        return [file for file in self.store.names(name) if file.endswith(".parquet")]

    def table(self, name: str, columns: list[str] | None = None) -> pa.Table:
        """A whole data set, without its damaged files, which are named in a warning.

        Under way, or after a crash, the data sets written first may be a few rows ahead.
        """
        parts = [self._schema(name, columns).empty_table()]
        for file in self.files_of(name):
            try:
                parts.append(self.read_file(file, columns))
            except DamagedFile as error:
                if file not in self._unreadable:
                    _log.warning("%s It is left out; `farm resume` mends the folder.", error)
                self._unreadable[file] = error.cause
        return pa.concat_tables(parts).combine_chunks()

    def read_file(self, file: str, columns: list[str] | None = None) -> pa.Table:
        """One Parquet file of a data set; no rows if it isn't there. Raises `DamagedFile`."""
        schema = self._schema(file.split("/")[-2], columns)
        try:
            data = self.store.read(file)
        except FileNotFoundError:
            return schema.empty_table()
        try:
            stored = pq.ParquetFile(pa.BufferReader(data), page_checksum_verification=True)
            table = stored.read(schema.names, use_threads=False)
            arrays = [
                table[field.name]
                if field.name in table.column_names
                else pa.array(self._column_in_older_file(field.name, stored, file), field.type)
                for field in schema
            ]
            return pa.Table.from_arrays(arrays, schema=schema)
        except (pa.ArrowException, OSError, ValueError) as error:
            raise DamagedFile(self.store, file, " ".join(str(error).split())) from None

    def _column_in_older_file(self, column: str, stored: pq.ParquetFile, file: str) -> list[Any]:
        """The values of a column in a file whose format is older than the column."""
        rows = stored.metadata.num_rows
        if column == "superseded":
            return [self.times_superseded(file.rpartition("/")[2].removesuffix(".parquet"))] * rows
        if column not in self.later_columns:
            raise ValueError(f"it has no column '{column}'.")
        return [self.later_columns[column]] * rows

    def printed_by(self, key: RunKey) -> list[str]:
        """The lines that a run's tool printed, as far as its log has them."""
        name, lines = layout.log_file(key), []
        for line in self.store.read(name).splitlines() if self.store.exists(name) else ():
            with suppress(ValueError, LookupError, TypeError):
                entry = json.loads(line)
                lines += [str(entry["message"])] * (entry["level"] == "info")
        return lines

    def write_summaries(self) -> None:
        """Write the files that sum up the data sets, if the track has any. They come with the report."""

    def write_bytes(self, name: str, data: bytes) -> None:
        """Put a derived file, such as the report, beside the data."""
        self.store.write(name, data)

    def _schema(self, name: str, columns: list[str] | None) -> pa.Schema:
        schema = self.schemas[name]
        return schema if columns is None else pa.schema([schema.field(column) for column in columns])
