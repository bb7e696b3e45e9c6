"""Traces as other tools record them: the competition's records and SDC-Scissor's positions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from farm.driving.formats.road_files.pipeline import GROUND_Z, RECORD_FIELDS, column
from farm.driving.formats.road_files.values import finite
from farm.driving.oracle.trace import COLUMNS, Samples, Trace

_SAME_NAME = [name for name in RECORD_FIELDS if name in COLUMNS]
_VELOCITY = ("vel_x", "vel_y", "vel_z")
# Records have these only implicitly, or not at all.
_BEYOND_RECORDS = ("heading_rad", "speed_mps", "box", "others")


def trace_of_records(records: list[dict[str, Any]], exact: dict[str, Any] | None = None) -> Trace:
    """The drive in a test's `execution_data`. `exact` is what `beyond_records` wrote about it."""
    position, direction, velocity = (
        _vectors([record.get(name) for record in records], 3) for name in ("pos", "dir", "vel")
    )
    optional = {name: column(records, name) for name in _SAME_NAME} | dict(
        zip(_VELOCITY, velocity, strict=True)
    )
    optional["z"] = position[2] - GROUND_Z
    columns = {"t": column(records, "timer"), "x": position[0], "y": position[1]}
    if exact:
        columns |= {name: values for name, values in optional.items() if name in exact["columns"]}
        return Trace(
            **columns,
            **{name: np.array(exact[name], float) for name in _BEYOND_RECORDS if name in exact},
            signals={},
        )
    columns |= {name: values for name, values in optional.items() if not np.isnan(values).all()}
    return Trace(
        heading_rad=np.arctan2(direction[1], direction[0]), speed_mps=np.hypot(*velocity[:2]), **columns
    )


def trace_of_positions(positions: Any) -> Trace | None:
    """The drive in SDC-Scissor's rows of time, x and y. Its time is the wall clock, which tells no speed."""
    if not isinstance(positions, list) or len(positions) < 2:
        return None
    t, x, y = _vectors(positions, 3)
    return Trace(t, x, y, np.arctan2(np.gradient(y), np.gradient(x)), np.full(len(t), np.nan))


def records_of_trace(trace: Trace, obe_t: float | None) -> list[tuple[Any, ...]]:
    """A trace as a file's `execution_data`, with NaN for what it lacks. `obe_t` is the time of its OBE."""
    exit_t = np.inf if obe_t is None else trace.t[np.abs(trace.t - obe_t).argmin()]
    fields = record_columns(trace, trace.t >= exit_t, np.nan)
    # These are only derived, and their last digits would fill the file.
    fields["dir"] = fields["dir"].round(6)
    fields["vel"] = np.where(
        [name in trace.columns() for name in _VELOCITY], fields["vel"], fields["vel"].round(4)
    )
    return list(zip(*(fields[name].tolist() for name in RECORD_FIELDS), strict=True))


def record_columns(trace: Trace, is_oob: NDArray[np.bool_], missing: float | None) -> dict[str, NDArray[Any]]:
    """A trace as the columns of the old pipeline's records, with `missing` for what it lacks."""
    given, zeros = trace.columns(), np.zeros(len(trace))
    cos, sin = np.cos(trace.heading_rad), np.sin(trace.heading_rad)
    along = (trace.speed_mps * cos, trace.speed_mps * sin, zeros)
    kmh = np.rint(trace.speed_mps * 3.6)
    return {name: given.get(name, np.full(len(trace), missing)) for name in _SAME_NAME} | {
        "timer": trace.t,
        "pos": np.column_stack([trace.x, trace.y, given.get("z", zeros) + GROUND_Z]),
        "dir": np.column_stack([cos, sin, zeros]),
        "vel": np.column_stack(
            [given.get(name, values) for name, values in zip(_VELOCITY, along, strict=True)]
        ),
        "wheelspeed": given.get("wheelspeed", trace.speed_mps),
        "vel_kmh": kmh.astype(int) if np.isfinite(kmh).all() else kmh,
        "is_oob": is_oob,
        "oob_counter": is_oob.astype(int),
        "max_oob_percentage": np.maximum.accumulate(
            np.where(is_oob, given.get("oob_percentage", zeros), 0.0)
        ),
    }


def beyond_records(trace: Trace) -> dict[str, Any]:
    """What it takes, beside the records, to restore the trace exactly."""
    given = trace.columns()
    return {"columns": list(given)} | {name: given[name] for name in _BEYOND_RECORDS if name in given}


def _vectors(rows: list[Any], size: int) -> Samples:
    """The first `size` columns of rows of numbers; NaN where a row has none."""
    whole = [row[:size] if isinstance(row, list) and len(row) >= size else [None] * size for row in rows]
    numbers = [[value if type(value) is float else finite(value) for value in row] for row in whole]
    return np.array(numbers, dtype=np.float64).T
