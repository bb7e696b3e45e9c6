"""Roads in Parquet files and in results folders."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from farm.core.errors import InputError
from farm.core.wording import size
from farm.driving.formats.road_files.conditions import conditions_in
from farm.driving.formats.road_files.entry import TEST_KEY, NoRoads, Row
from farm.driving.formats.road_files.tables import gather_points, has_point_columns, road_column
from farm.driving.formats.road_files.values import field_name
from farm.driving.results.folder import ResultsFolder
from farm.driving.scenario.roads.points import MAX_KEPT_POINTS

# Parquet packs repeats so well that a file's size says little about the memory that it needs.
MAX_VALUES = 200_000_000
MAX_ROWS = 2_000_000
MAX_UNPACKED_BYTES = 2 * 2**30
_BATCH_VALUES, _BATCH_ROWS = 500_000, 256


def parquet_rows(data: bytes, where: str) -> Iterator[Row]:
    """The roads of a table with a road, or a point, in each row."""
    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        names = [field_name(name) for name in file.schema_arrow.names]
        # Traces and OBEs have an x and a y too.
        if not road_column(names) and ("t" in names or not has_point_columns(names)):
            raise NoRoads(f"{where}: No column is named road_points (it has {', '.join(names[:12])}).")
        groups = [file.metadata.row_group(i) for i in range(file.num_row_groups)]
        chunks = [group.column(i) for group in groups for i in range(group.num_columns)]
        values, count = sum(chunk.num_values for chunk in chunks), file.metadata.num_rows
        for amount, most, what in ((values, MAX_VALUES, "values"), (count, MAX_ROWS, "rows")):
            if amount > most:
                raise InputError(f"{where}: The table is over the limit of {most:,} {what}.")
        # A text is stored once, and each row may repeat it.
        texts = [chunk.total_uncompressed_size for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"]
        fitting = MAX_UNPACKED_BYTES // 4 // max([1, *texts])
        step = 1 + min(_BATCH_VALUES * count // (values + 1), fitting, _BATCH_ROWS)
        rows = _table_rows(names, _within_limit(file.iter_batches(step, use_threads=False), where), where)
        yield from gather_points(rows) if has_point_columns(names) else rows
    except MemoryError:
        raise InputError(f"{where}: Unpacked, the table doesn't fit into memory. Split it.") from None
    except (pa.ArrowException, OSError, UnicodeError, OverflowError) as error:
        raise InputError(f"{where}: The Parquet file is damaged ({str(error).strip():.200}).") from None


def results_rows(location: str) -> Iterator[Row]:
    """A results folder's tests, each with its setup, and its run as its `group`."""
    folder = ResultsFolder.open(location)
    setups = {
        name: conditions_in(setup) | {"agent": setup.agent_label}
        for name, setup in folder.campaign.setups.items()
    }
    folder.warn_of_gaps()
    tests = folder.table("tests").sort_by([(name, "ascending") for name in TEST_KEY])
    for place, fields in _table_rows(tests.column_names, tests.to_batches(4096), location):
        group = "/".join(str(fields[name]) for name in TEST_KEY[:3])
        yield Row(place, setups.get(fields["setup"], {}) | fields | {"group": group})


def _within_limit(batches: Iterable[pa.RecordBatch], where: str) -> Iterator[pa.RecordBatch]:
    """A long text counts as one value, however often it is repeated."""
    unpacked = 0
    for batch in batches:
        if (unpacked := unpacked + batch.nbytes) > MAX_UNPACKED_BYTES:
            raise InputError(f"{where}: Unpacked, the table is over the limit of {size(MAX_UNPACKED_BYTES)}.")
        yield batch


def _table_rows(names: list[str], batches: Iterable[pa.RecordBatch], where: str) -> Iterator[Row]:
    road, count = road_column(names), 0
    names = ["road_points" if name == road else name for name in names]
    for batch in batches:
        columns = [
            _roads(column) if name == "road_points" else column.to_pylist()
            for name, column in zip(names, batch.columns, strict=True)
        ]
        for values in zip(*columns, strict=True):
            count += 1
            yield Row(f"{where}, row {count}", dict(zip(names, values, strict=True)))


def _roads(column: pa.Array) -> list[Any]:
    """Slices of one array where the column is plain pairs: a Python list per point costs far more."""
    is_lists = pa.types.is_list(column.type) or pa.types.is_large_list(column.type)
    if is_lists and (pc.max(pc.list_value_length(column)).as_py() or 0) > MAX_KEPT_POINTS:
        column = pc.list_slice(column, 0, MAX_KEPT_POINTS + 1)  # One more, so that the cut is reported.
    if column.type != pa.list_(pa.list_(pa.float64())) or column.null_count:
        return list(column.to_pylist())
    pairs = column.flatten()
    if pairs.null_count or (np.diff(np.from_dlpack(pairs.offsets)) != 2).any() or pairs.flatten().null_count:
        return list(column.to_pylist())
    points = np.from_dlpack(pairs.flatten()).reshape(-1, 2).copy()
    ends = np.from_dlpack(column.offsets)
    return [points[start:end] for start, end in pairwise(ends - ends[0])]
