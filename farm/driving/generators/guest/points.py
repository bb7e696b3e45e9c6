"""Road points without NumPy, as `farm.driving.scenario.roads.points` reads and packs them with it."""

from array import array
from itertools import chain, islice
from typing import Any, List, Optional

_MAX_POINTS = 10_000


def plain_points(given: Any) -> Optional[List[List[float]]]:
    """Lists of x and y, or None if that is not what was given."""
    if isinstance(given, (str, bytes, dict, set)):
        return None
    try:
        rows = given.to_numpy() if hasattr(given, "to_numpy") else given
        return [[_number(point[0]), _number(point[1])] for point in islice(rows, _MAX_POINTS)]
    except (TypeError, ValueError, LookupError, OverflowError):
        return None


def pack_points(given: Any) -> Optional[bytes]:
    """The points as bytes, or None if they are not points."""
    points = plain_points(given)
    return None if points is None else array("d", chain.from_iterable(points)).tobytes()


def _number(value: Any) -> float:
    if isinstance(value, (str, bytes)):
        raise TypeError("Text is not a coordinate.")
    return float(value)
