"""What a car did on one road."""

import struct
from collections.abc import Mapping
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float64]


@dataclass(eq=False)
class Trace:
    """A drive, as equally long arrays with one entry per observation, in metres, seconds and radians.

    `heading_rad` runs anticlockwise from +x and `z` is the height above the road. `steering` is in
    steering-wheel degrees, positive to the left; pedals run from 0 to 1. `box` has shape (n, 4, 2): the
    car's ground corners rear-left, rear-right, front-right, front-left. Without it the oracle places the
    competition's car at each pose. The oracle fills in the two `oob_` columns. In a scenario the position is
    the middle of the car, and `others` has shape (n, road users, 4): each one's x, y, heading and speed.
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
        return head


COLUMNS = tuple(field.name for field in fields(Trace))

# Snapping to a binary grid of about a millimetre zeroes the low bits, which halves the stored size.
# Columns that verdicts and charges derive from keep full single precision.
_GRID = 1024.0
_UNSNAPPED = frozenset({"t", "oob_percentage"})
_BITS = {name: 1 << place for place, name in enumerate(COLUMNS)}
_HEADER = struct.Struct("<II")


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
    return _packed(columns, values)


def pack_columns(columns: Mapping[str, NDArray[np.floating]]) -> bytes:
    """Columns as bytes in single precision: a header that says which are present, then their values."""
    return _packed(columns, np.concatenate([columns[name] for name in COLUMNS if name in columns], axis=None))


def _packed(columns: Mapping[str, NDArray[np.floating]], values: NDArray[np.floating]) -> bytes:
    return (
        _HEADER.pack(sum(map(_BITS.__getitem__, columns)), len(columns["t"])) + values.astype("<f4").tobytes()
    )


def unpack_columns(packed: bytes) -> dict[str, NDArray[np.floating]]:
    """Flat single-precision views of a packed trace's columns."""
    mask, count = _HEADER.unpack_from(packed)
    values = np.frombuffer(packed, dtype="<f4", offset=_HEADER.size)
    columns: dict[str, NDArray[np.floating]] = {}
    start = 0
    for bit, name in enumerate(COLUMNS):
        if mask >> bit & 1:
            end = len(values) if name == "others" else start + count * (8 if name == "box" else 1)
            columns[name], start = values[start:end], end
    return columns


def unpack(packed: bytes) -> Trace:
    """The inverse of `pack`."""
    columns = {name: values.astype(np.float64) for name, values in unpack_columns(packed).items()}
    if "box" in columns:
        columns["box"] = columns["box"].reshape(-1, 4, 2)
    if "others" in columns:
        count = len(columns["t"])
        columns["others"] = columns["others"].reshape(count, len(columns["others"]) // max(4 * count, 1), 4)
    return Trace(**columns)
