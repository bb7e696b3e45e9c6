"""Messages between two Pythons, which may differ in their own release and in NumPy's."""

from __future__ import annotations

import io
import json
import pickle
import struct
import sys
from functools import lru_cache
from typing import IO, Any

# Ends the line before the first message, since a wrapper script around a Python may print too.
GREETING = b"\x1esdc-farm ready\n"

_LENGTH = struct.Struct("<Q")
_PROTOCOL = 4


def encode(value: Any) -> bytes:
    """A value as one message."""
    buffer = io.BytesIO()
    pickler = pickle.Pickler(buffer, _PROTOCOL)
    if "numpy" in sys.modules:
        pickler.dispatch_table = _numpy_reducers()
    pickler.dump(value)
    return _LENGTH.pack(buffer.tell()) + buffer.getvalue()


def encode_json(value: Any) -> bytes:
    """A value as one message for a side that must not unpickle it. An object goes as its attributes."""
    data = json.dumps(value, default=lambda other: other.item() if hasattr(other, "item") else vars(other))
    return _LENGTH.pack(len(data)) + data.encode()


def receive(stream: IO[bytes], max_bytes: int | None = None) -> bytes:
    """The next message. Raises `EOFError` if the other side is gone, and `ValueError` for one too long."""
    (length,) = _LENGTH.unpack(_read(stream, _LENGTH.size))
    if max_bytes is not None and length > max_bytes:
        raise ValueError(f"The message has {length} bytes.")
    return _read(stream, length)


def _read(stream: IO[bytes], count: int) -> bytes:
    data = stream.read(count)
    if len(data) < count:
        raise EOFError
    return data


@lru_cache(maxsize=1)
def _numpy_reducers() -> dict[type, Any]:
    """NumPy's own pickles name modules that other releases of it lack."""
    numpy = sys.modules["numpy"]
    reducers: dict[type, Any] = dict.fromkeys(numpy.sctypeDict.values(), _reduce_scalar)
    reducers[numpy.ndarray] = lambda array: (_array, (array.tobytes(), array.dtype.str, array.shape))
    return reducers


def _reduce_scalar(scalar: Any) -> Any:
    plain = scalar.item()
    return type(plain), (plain,)


def _array(data: bytes, dtype: str, shape: tuple[int, ...]) -> Any:
    import numpy

    return numpy.frombuffer(data, dtype).reshape(shape).copy()
