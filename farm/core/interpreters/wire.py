"""Messages between two Pythons, which may differ in their own release and in NumPy's.

The farm sends pickles. So does the other side, unless it runs a user's tool or in a sandbox: unpickling runs
code, so from there the farm takes only JSON, in which bytes are marked.
"""

import base64
import io
import json
import pickle
import struct
import sys
from functools import lru_cache
from typing import IO, Any, Dict, Optional, Tuple

# Ends the line before the first message, since a wrapper script around a Python may print too.
GREETING = b"\x1esdc-farm ready\n"

_LENGTH = struct.Struct("<Q")
_PROTOCOL = 4
_BYTES = "\x1ebytes"


def encode(value: Any) -> bytes:
    """A value as one message."""
    buffer = io.BytesIO()
    pickler = pickle.Pickler(buffer, _PROTOCOL)
    if "numpy" in sys.modules:
        pickler.dispatch_table = _numpy_reducers()
    pickler.dump(value)
    return _LENGTH.pack(buffer.tell()) + buffer.getvalue()


def encode_json(value: Any) -> bytes:
    """A value as one message for a side that must not unpickle it."""
    data = json.dumps(value, default=_plain).encode()
    return _LENGTH.pack(len(data)) + data


def decode_json(data: bytes) -> Any:
    """The value in a message from `encode_json`. Arrays have become lists, and objects their attributes."""
    return json.loads(data, object_hook=lambda one: base64.b64decode(one[_BYTES]) if _BYTES in one else one)


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return {_BYTES: base64.b64encode(value).decode()}
    if hasattr(value, "tolist"):
        return value.tolist()
    return list(value) if hasattr(value, "__iter__") else vars(value)


def receive(stream: IO[bytes], max_bytes: Optional[int] = None) -> bytes:
    """The next message. Raises `EOFError` if the other side is gone, and `ValueError` for one too long."""
    (length,) = _LENGTH.unpack(_read(stream, _LENGTH.size))
    if max_bytes is not None and length > max_bytes:
        raise ValueError(f"it has over {max_bytes // 2**20} MB")
    return _read(stream, length)


def _read(stream: IO[bytes], count: int) -> bytes:
    data = stream.read(count)
    if len(data) < count:
        raise EOFError
    return data


@lru_cache(maxsize=1)
def _numpy_reducers() -> Dict[type, Any]:
    """NumPy's own pickles name modules that other releases of it lack."""
    numpy = sys.modules["numpy"]
    reducers: Dict[type, Any] = dict.fromkeys(numpy.sctypeDict.values(), _reduce_scalar)
    reducers[numpy.ndarray] = lambda array: (_array, (array.tobytes(), array.dtype.str, array.shape))
    return reducers


def _reduce_scalar(scalar: Any) -> Any:
    plain = scalar.item()
    return type(plain), (plain,)


def _array(data: bytes, dtype: str, shape: Tuple[int, ...]) -> Any:
    try:
        import numpy
    except ImportError:  # A tool may do without. Its arrays are all of doubles, and become lists.
        doubles: Any = memoryview(data)
        return doubles.cast("d", shape).tolist() if data else []
    return numpy.frombuffer(data, dtype).reshape(shape).copy()
