"""What a car did on one road."""

import json
import struct
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cache

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float64]
Columns = Mapping[str, NDArray[np.floating]]

# The competition's steering wheel at full lock.
WHEEL_LOCK_DEG = 510.0


@dataclass(eq=False)
class Trace:
    """A drive, as equally long arrays with one entry per observation, in metres, seconds and radians.

    `heading_rad` runs anticlockwise from +x and `z` is the height above the road. `steering` is in
    steering-wheel degrees, positive to the left; pedals run from 0 to 1. `box` has shape (n, 4, 2): the
    car's ground corners rear-left, rear-right, front-right, front-left. Without it the oracle places the
    competition's car at each pose. The oracle fills in the two `oob_` columns. In a scenario the position is
    the middle of the car, and `others` has shape (n, road users, 4): each one's x, y, heading and speed.
    `signals` are what the agent logged, with NaN where it didn't.
    """

    t: Samples
    x: Samples
    y: Samples
    heading_rad: Samples
    speed_mps: Samples
    steering: Samples | None = None
    throttle: Samples | None = None
    brake: Samples | None = None
    steering_input: Samples | None = None
    throttle_input: Samples | None = None
    brake_input: Samples | None = None
    wheelspeed: Samples | None = None
    z: Samples | None = None
    vel_x: Samples | None = None
    vel_y: Samples | None = None
    vel_z: Samples | None = None
    oob_distance: Samples | None = None
    oob_percentage: Samples | None = None
    box: Samples | None = None
    others: Samples | None = None
    signals: dict[str, Samples] = field(default_factory=dict, kw_only=True)

    def __post_init__(self) -> None:
        count = len(self.t)
        for name, values in self.columns().items():
            array = np.ascontiguousarray(values, dtype=np.float64)
            array = array.reshape(count, 0, 4) if name == "others" and not array.size else array
            expected = (count, *{"box": (4, 2), "others": (*array.shape[1:2], 4)}.get(name, ()))
            if array.shape != expected:
                raise ValueError(f"The trace's {name} has shape {array.shape}; its t calls for {expected}.")
            setattr(self, name, array)

    def __len__(self) -> int:
        return len(self.t)

    def columns(self) -> dict[str, Samples]:
        """The columns that are present, by name."""
        return {name: values for name in COLUMNS if (values := getattr(self, name)) is not None}

    def head(self, count: int) -> "Trace":
        """The first `count` observations."""
        # Made without `__init__`: checking the shapes again would be a good part of judging a drive.
        head = Trace.__new__(Trace)
        vars(head).update(
            {name: None if (values := getattr(self, name)) is None else values[:count] for name in COLUMNS}
        )
        head.signals = {name: values[:count] for name, values in self.signals.items()}
        return head


COLUMNS = tuple(one.name for one in fields(Trace) if one.name != "signals")

# Snapping to a binary grid of about a millimetre zeroes the low bits, which halves the stored size.
# Columns that verdicts and charges derive from keep full single precision.
_GRID = 1024.0
_UNSNAPPED = frozenset({"t", "oob_percentage"})
_BITS = {name: 1 << place for place, name in enumerate(COLUMNS)}
# Which columns there are, how many observations, and the length of the signals' names as JSON.
_HEADER = struct.Struct("<III")


def pack(trace: Trace) -> bytes:
    """The trace as it travels and is stored: single precision, on a grid of 1/1024."""
    columns = trace.columns()
    values = np.concatenate(list(columns.values()), axis=None)
    values *= _GRID
    np.rint(values, out=values)
    values /= _GRID
    for place, name in enumerate(columns):
        if name in _UNSNAPPED:  # Only the last two columns have more than a number for each observation.
            values[place * len(trace) : (place + 1) * len(trace)] = columns[name]
    return _packed(columns, values, trace.signals)


def pack_columns(columns: Columns, signals: Columns) -> bytes:
    """Columns as bytes in single precision: a header, the signals, then those that are present."""
    values = np.concatenate([columns[name] for name in COLUMNS if name in columns], axis=None)
    return _packed(columns, values, signals)


def _packed(columns: Columns, values: NDArray[np.floating], signals: Columns) -> bytes:
    names = b""
    if signals:
        names, values = json.dumps(list(signals)).encode(), np.concatenate([*signals.values(), values])
        names, values = names + b" " * (-len(names) % 4), np.where(abs(values) < 1e38, values, np.nan)
    header = _HEADER.pack(sum(map(_BITS.__getitem__, columns)), len(columns["t"]), len(names))
    return header + names + values.astype("<f4").tobytes()


def unpack_columns(packed: bytes) -> tuple[Columns, Columns]:
    """Flat single-precision views of a packed trace's columns, and of its signals."""
    mask, count, length = _HEADER.unpack_from(packed)
    values = np.frombuffer(packed, dtype="<f4", offset=_HEADER.size + length)
    names = json.loads(packed[_HEADER.size : _HEADER.size + length]) if length else ()
    signals = {name: values[row * count : (row + 1) * count] for row, name in enumerate(names)}
    columns: dict[str, NDArray[np.floating]] = {}
    start = len(names) * count
    for name, width in _widths(mask):
        end = start + count * width if width else len(values)
        columns[name], start = values[start:end], end
    return columns, signals


@cache
def _widths(mask: int) -> list[tuple[str, int]]:
    """The columns that are present, with their numbers for each observation; 0 stands for all the rest."""
    return [(name, {"box": 8, "others": 0}.get(name, 1)) for name, bit in _BITS.items() if mask & bit]


def unpack(packed: bytes) -> Trace:
    """The inverse of `pack`."""
    columns, signals = (
        {name: values.astype(np.float64) for name, values in part.items()} for part in unpack_columns(packed)
    )
    if "box" in columns:
        columns["box"] = columns["box"].reshape(-1, 4, 2)
    if "others" in columns:
        count = len(columns["t"])
        columns["others"] = columns["others"].reshape(count, len(columns["others"]) // max(4 * count, 1), 4)
    return Trace(**columns, signals=signals)
