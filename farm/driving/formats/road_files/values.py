"""Names, numbers and points, however a file spells them."""

import json
import math
import re
from functools import lru_cache
from typing import Any
from unicodedata import normalize

import numpy as np

from farm.driving.scenario.roads.points import MAX_KEPT_POINTS, Points, as_points

# Our name for a field, then what other tools call it.
_SYNONYMS = {
    "id": ("test_id", "road_id"),
    "road_points": ("points", "roadpoints", "nodes"),
    "outcome": ("test_outcome", "verdict"),
    "duration_s": ("duration", "test_duration"),
    "has_failed": ("misbehaviour", "misbehavior"),
    "reason": ("description",),
    "x": ("x_m", "pos_x"),
    "y": ("y_m", "pos_y"),
    "z": ("z_m", "pos_z", "height", "elevation"),
    "speed_limit_kmh": ("speed_limit", "max_speed"),
    "aggression": ("rf", "risk_factor"),
    "lane_width_m": ("lane_width",),
}
_OUR_NAMES = {other: name for name, others in _SYNONYMS.items() for other in others}
_INNERMOST = re.compile(r"[\[(]([^\[\]()]*)[\])]")


@lru_cache(maxsize=4096)
def field_name(written: str) -> str:
    """`Road Points`, `roadPoints` and `points` all give `road_points`; `X [m]` gives `x`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", written.strip().lstrip("#*"))
    name = re.sub(r"[^\w$]+", "_", words.lower()).strip("_")
    return _OUR_NAMES.get(name, name)


def named(mapping: dict[Any, Any]) -> dict[str, Any]:
    """The mapping under our field names. Our own spelling wins over a synonym."""
    fields: dict[str, Any] = {}
    for key, value in mapping.items():
        name = field_name(str(key))
        if name not in fields or name == str(key).strip().lower():
            fields[name] = value
    return fields


def number(value: Any) -> float | None:
    """A number, also from text with a decimal comma or from MongoDB's wrapper; otherwise None."""
    if isinstance(value, dict) and len(value) == 1 and str(key := next(iter(value))).startswith("$number"):
        value = value[key]
    if isinstance(value, str):
        value = normalize("NFKC", value).strip().lstrip("'").replace("−", "-").replace("_", "?")
        # The last mark is the decimal one: no coordinate on a map has thousands and no decimals.
        thousands, decimal = ".," if value.rfind(",") > value.rfind(".") else ",."
        value = value.replace(thousands, "").replace(decimal, ".")
    try:
        return None if isinstance(value, bool) else float(value)
    except (TypeError, ValueError):
        return None
    except OverflowError:
        return math.inf


def finite(value: Any) -> float | None:
    """Like `number`, but None for NaN and infinity too."""
    found = number(value)
    return found if found is not None and math.isfinite(found) else None


def truth(value: Any) -> bool | None:
    """A yes or no, also from text; None if it is neither."""
    word = str(value).strip().lower()
    return True if word in {"true", "yes", "1"} else False if word in {"false", "no", "0"} else None


def points_of(value: Any) -> Points | None:
    """An (n, 2) array from pairs, from objects with x and y, or from the text of either; otherwise None."""
    if isinstance(value, str):
        value = parse_list(value)
    if not isinstance(value, list | np.ndarray):
        return None
    if len(value) and isinstance(value[0], dict):
        value = [_pair(point) for point in value[:MAX_KEPT_POINTS]]
    if (points := as_points(value)) is not None:
        return points
    if not all(isinstance(point, list) and len(point) >= 2 for point in value):
        return None
    pairs = [(number(point[0]), number(point[1])) for point in value[:MAX_KEPT_POINTS]]
    return None if any(None in pair for pair in pairs) else np.array(pairs)


def _pair(point: Any) -> list[Any]:
    fields = named(point) if isinstance(point, dict) else {}
    return [fields.get("x"), fields.get("y")]


def parse_list(text: str) -> Any:
    """A list as JSON, Python or NumPy prints it."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        text = re.sub(r"np\.(?:float|int)\d\d\(([^()]*)\)", r"\1", text)
    if text.count("[") != text.count("]") or text.count("(") != text.count(")") or "..." in text:
        return None
    return [group.replace(",", " ").split() for group in _INNERMOST.findall(text)] or None
