"""The columns that every track has, and how tables become files. A change needs a new format version."""

from datetime import UTC, datetime
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from farm.engine.campaign.runs import RunKey
from farm.engine.results.runs import RunRecord

RUN_KEY = [("tool", pa.string()), ("setup", pa.string()), ("repetition", pa.int64())]
_INSTANT = pa.timestamp("ms", tz="UTC")

RUNS = pa.schema(
    [
        *RUN_KEY,
        ("status", pa.string()),
        ("error", pa.string()),
        ("seed", pa.int64()),
        ("tests", pa.int64()),
        ("generation_s", pa.float64()),
        ("started_at", _INSTANT),
        ("ended_at", _INSTANT),
        ("attempts", pa.int64()),
        ("simulator", pa.string()),
        ("stages", pa.int64()),
        ("diverged", pa.bool_()),
        ("superseded", pa.int64()),
    ]
)


def runs_table(key: RunKey, record: RunRecord, **columns: object) -> pa.Table:
    """A row of `runs`, with the `columns` that a record lacks."""
    row: dict[str, Any] = key._asdict() | record._asdict() | columns
    for name in ("started_at", "ended_at"):
        row[name] = row[name] and datetime.fromtimestamp(row[name], UTC)
    return pa.Table.from_pylist([row], schema=RUNS)


def to_parquet(table: pa.Table) -> pa.Buffer:
    """A table as the bytes of a Parquet file."""
    sink = pa.BufferOutputStream()
    samples = [f"{field.name}.list.element" for field in table.schema if field.type == pa.list_(pa.float32())]
    pq.write_table(
        table,
        sink,
        compression="zstd",
        use_dictionary=False,
        use_byte_stream_split=samples or False,
        write_statistics=False,
        write_page_checksum=True,
        store_schema=False,
    )
    return sink.getvalue()
