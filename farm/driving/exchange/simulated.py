"""What `farm simulate` puts out: a line for each road, and a table of their drives."""

import math
import os
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any

import numpy as np

from farm.core.errors import InputError
from farm.driving.oracle.judge import judge_and_cut
from farm.driving.oracle.trace import Trace
from farm.driving.records import Finding
from farm.driving.road_files.entry import RoadEntry
from farm.driving.roads.validity import validate
from farm.driving.setup import Setup

if TYPE_CHECKING:
    from farm.driving.simulators.builtin.simulator import BuiltinSimulator

SIMULATOR = "builtin"

_COLUMNS = (
    "t",
    "x",
    "y",
    "speed_mps",
    "heading_rad",
    "steering",
    "throttle",
    "brake",
    "oob_distance",
    "oob_percentage",
)
_DRIVES_PER_GROUP = 500


def simulate_entry(
    entry: RoadEntry, setup: Setup, simulator: "BuiltinSimulator"
) -> tuple[dict[str, Any], Trace | None]:
    """A road's line, fit for strict JSON, and its judged trace. An invalid road has no figures."""
    _, reason, road = validate(entry.points, setup.map_size, setup.lane_width_m)
    finding, trace, risk = Finding("invalid", reason), None, math.nan
    if road is not None:
        finding, trace = judge_and_cut(road, setup, simulator.drive(road, setup))
        risk = float(simulator.risk(road, setup))
    line = {
        "id": entry.id,
        "outcome": finding.outcome,
        "reason": finding.reason,
        "risk": risk if math.isfinite(risk) else None,
        **{name: getattr(finding, name) for name in ("duration_s", "max_oob", "min_oob_distance")},
        "oob_tolerance": setup.oob_tolerance,
        "simulator": SIMULATOR,
    }
    return line, trace


class TraceFile:
    """A new Parquet file with a row per observation. It appears only once it is complete."""

    def __init__(self, path: Path, setup: Setup) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        if path.exists():
            raise InputError(f"{path}: This already exists. Remove it, or give --traces another name.")
        self._path, self._draft = path, path.with_name(f".{path.name}.{os.getpid()}")
        self._waiting: list[tuple[str, Trace]] = []
        self._schema = pa.schema(
            [("id", pa.string()), *((name, pa.float64()) for name in _COLUMNS)],
            metadata={"simulator": SIMULATOR, "setup": setup.model_dump_json()},
        )
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self._draft.open("wb")
        except OSError as error:
            raise InputError(f"{path}: The traces can't go here ({error.strerror}).") from None
        self._writer = pq.ParquetWriter(self._file, self._schema, compression="zstd", use_dictionary=["id"])

    def add(self, road_id: str, trace: Trace) -> None:
        """Append one drive."""
        self._waiting.append((road_id, trace))
        if len(self._waiting) == _DRIVES_PER_GROUP:
            self._flush()

    def __enter__(self) -> "TraceFile":
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        try:
            with self._file, self._writer:
                self._flush()
            if error is None:
                self._draft.replace(self._path)
        finally:
            self._draft.unlink(missing_ok=True)

    def _flush(self) -> None:
        import pyarrow as pa

        waiting, self._waiting = self._waiting, []
        if waiting:
            ids = [road_id for road_id, trace in waiting for _ in range(len(trace))]
            columns = [
                np.concatenate(
                    [trace.columns().get(name, np.full(len(trace), np.nan)) for _, trace in waiting]
                )
                for name in _COLUMNS
            ]
            self._writer.write_table(pa.table([ids, *columns], schema=self._schema))
