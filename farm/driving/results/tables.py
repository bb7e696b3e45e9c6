"""Records to Parquet and back."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from farm.driving.oracle.records import Finding, Obe, TestRecord
from farm.driving.oracle.trace import COLUMNS, pack_columns, unpack_columns
from farm.driving.results import schema
from farm.driving.scenario.roads.points import is_scenario, unpack_points
from farm.engine.campaign.runs import RunKey

_FINDING_COLUMNS = [name for name in Finding._fields if name in schema.TESTS.names]
_RECORD_COLUMNS = ["charged_s", "generation_s", "queue_wait_s", "attempts"]


def tests_table(key: RunKey, records: Sequence[TestRecord], simulator: str, tolerance: float) -> pa.Table:
    """Rows of `tests`."""
    columns = _keys(key, records)
    columns |= {name: [getattr(record.finding, name) for record in records] for name in _FINDING_COLUMNS}
    columns |= {name: [getattr(record, name) for record in records] for name in _RECORD_COLUMNS}
    tests = [record.road_points for record in records]
    columns["road_points"] = _polylines(
        [unpack_points(test).tobytes() if is_scenario(test) else test for test in tests]
    )
    columns["scenario"] = [test.decode() if is_scenario(test) else None for test in tests]
    columns["oob_tolerance"] = [tolerance] * len(records)
    columns["simulator"] = [simulator] * len(records)
    return pa.table(columns, schema=schema.TESTS)


def obes_table(key: RunKey, records: Sequence[TestRecord]) -> pa.Table:
    """Rows of `obes`, for the records that have one."""
    columns = _keys(key, [record for record in records if record.finding.obe])
    obes = [record.finding.obe for record in records if record.finding.obe]
    columns |= {name: [getattr(obe, name) for obe in obes] for name in Obe._fields}
    columns["segment"] = _polylines(columns["segment"])
    return pa.table(columns, schema=schema.OBES)


def traces_table(key: RunKey, records: Sequence[TestRecord]) -> pa.Table:
    """Rows of `traces`, for the records that have one."""
    columns = _keys(key, [record for record in records if record.finding.trace])
    unpacked = [unpack_columns(record.finding.trace) for record in records if record.finding.trace]
    traces = [trace for trace, _ in unpacked]
    columns["signals"] = [list(signals.items()) or None for _, signals in unpacked]
    for name in COLUMNS:
        present = [trace[name] for trace in traces if name in trace]
        if not present:
            columns[name] = pa.nulls(len(traces), schema.TRACES.field(name).type)
            continue
        offsets = np.cumsum([0, *(len(trace.get(name, ())) for trace in traces)], dtype=np.int32)
        absent = pa.array([name not in trace for trace in traces]) if len(present) < len(traces) else None
        columns[name] = pa.ListArray.from_arrays(offsets, np.concatenate(present), mask=absent)
    return pa.table(columns, schema=schema.TRACES)


def packed_traces(traces: pa.Table) -> dict[int, bytes]:
    """Each stored trace by index, exactly as its generator saw it."""
    rows: list[dict[str, Any]] = [{} for _ in range(len(traces))]
    for name in COLUMNS:
        lists = traces[name].combine_chunks()
        if lists.null_count < len(lists):
            values, offsets = lists.values.to_numpy(), lists.offsets.to_pylist()
            for row, is_valid in enumerate(lists.is_valid().to_pylist()):
                if is_valid:
                    rows[row][name] = values[offsets[row] : offsets[row + 1]]
    logged = traces["signals"].to_pylist()
    signals = ({name: np.array(values, np.float32) for name, values in pairs or ()} for pairs in logged)
    return dict(zip(traces["index"].to_pylist(), map(pack_columns, rows, signals), strict=True))


def records_of(tests: pa.Table, obes: pa.Table, traces: pa.Table) -> list[TestRecord]:
    """The records behind one run's rows. OBEs and traces without a test, left by a crash, are dropped."""
    trace_of = packed_traces(traces)
    obe_of = {
        row["index"]: Obe(*(row[name] for name in Obe._fields))._replace(segment=_packed(row["segment"]))
        for row in obes.to_pylist()
    }
    return [
        TestRecord(
            number=row["index"],
            road_points=row["scenario"].encode() if row["scenario"] else _packed(row["road_points"]),
            finding=Finding(
                trace=trace_of.get(row["index"]),
                obe=obe_of.get(row["index"]),
                **{name: row[name] for name in _FINDING_COLUMNS},
            ),
            **{name: row[name] for name in _RECORD_COLUMNS},
        )
        for row in tests.to_pylist()
    ]


def _keys(key: RunKey, records: Sequence[TestRecord]) -> dict[str, Any]:
    columns: dict[str, Any] = {name: [value] * len(records) for name, value in key._asdict().items()}
    return columns | {"index": [record.number for record in records]}


def _polylines(packed: Sequence[bytes]) -> pa.Array:
    numbers = np.frombuffer(b"".join(packed), dtype=np.float64)
    points = pa.ListArray.from_arrays(np.arange(0, len(numbers) + 1, 2, dtype=np.int32), numbers)
    return pa.ListArray.from_arrays(
        np.cumsum([0, *(len(line) // 16 for line in packed)], dtype=np.int32), points
    )


def _packed(points: list[list[float]]) -> bytes:
    return np.array(points, dtype=np.float64).tobytes()
