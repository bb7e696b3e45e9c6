"""Durations as people write them, such as `90s` or `1h 30m`."""

import re

from farm.core.errors import InputError

_NUMBER = r"\d+(?:\.\d+)?"
_UNIT = r"(?:hours?|hrs?|h|minutes?|mins?|m|seconds?|secs?|s|days?|d)"
_UNIT_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}


def parse_seconds(text: str) -> float:
    """Read a duration such as `90s`, `2h` or `1h 30m`."""
    cleaned = re.sub(r",(?=\d{1,2}(?!\d))", ".", text.strip().lower())
    if not re.fullmatch(rf"(?:{_NUMBER}\s*{_UNIT}\s*)+", cleaned):
        raise InputError(f"'{text}' is not a duration; write it like 90s, 10m or 1h 30m.")
    parts = re.findall(rf"({_NUMBER})\s*({_UNIT})", cleaned)
    return sum(float(number) * _UNIT_SECONDS[unit[0]] for number, unit in parts)


def format_seconds(seconds: float) -> str:
    """The shortest exact spelling that `parse_seconds` reads back."""
    for unit in "hm":
        if seconds % _UNIT_SECONDS[unit] == 0:
            return f"{seconds // _UNIT_SECONDS[unit]:.0f}{unit}"
    return f"{seconds:f}".rstrip("0").rstrip(".") + "s"
