"""Road points as generators give them, and as bytes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]
Values = NDArray[np.float64]

# Far past the 500 that a valid road may have; the cut keeps a runaway list from filling the results.
MAX_KEPT_POINTS = 10_000


def as_points(given: Any) -> Points | None:
    """An (n, 2) array from pairs of numbers, or None if that is not what was given.

    Further numbers after x and y, such as the competition's height and width, are dropped.
    """
    try:
        if not isinstance(given, np.ndarray | list | tuple):
            if isinstance(given, str | bytes | dict | set):
                return None
            given = given.to_numpy() if hasattr(given, "to_numpy") else _first_points(given)
        array = np.asarray(given[:MAX_KEPT_POINTS])
        if array.dtype.kind == "O":
            array = np.array([[float(point[0]), float(point[1])] for point in array])
    except (TypeError, ValueError, LookupError, OverflowError):
        return None
    if array.ndim > 0 and len(array) == 0:
        return np.empty((0, 2))
    if array.ndim != 2 or array.shape[1] < 2 or array.dtype.kind not in "fiu":
        return None
    return np.ascontiguousarray(array[:, :2], dtype=np.float64)


def _first_points(iterable: Any) -> list[Any]:
    return [point for _, point in zip(range(MAX_KEPT_POINTS), iterable, strict=False)]


def pack_points(given: Any) -> bytes | None:
    """The points as bytes, or None if they are not points."""
    points = as_points(given)
    return None if points is None else points.tobytes()


def is_scenario(packed: bytes) -> bool:
    """Whether a packed test is a scenario's JSON, whose length is odd, and not a bare road."""
    return len(packed) % 2 == 1


def unpack_points(packed: bytes) -> Points:
    """The inverse of `pack_points`. Of a packed scenario, the points of its road."""
    if is_scenario(packed):
        import orjson  # A simulator's own Python has none, and gets no packed test.

        return np.array(orjson.loads(packed).get("road", ()), dtype=np.float64).reshape(-1, 2)
    return np.frombuffer(packed, dtype=np.float64).reshape(-1, 2).copy()
