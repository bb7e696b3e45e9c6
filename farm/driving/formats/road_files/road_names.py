"""Which road each row of a table of points belongs to, whatever its id column is called."""

import logging
import math
import re
from collections.abc import Sequence
from itertools import pairwise

from farm.driving.formats.road_files.entry import Row

log = logging.getLogger(__name__)

Names = list[str | None]

_ID_COLUMNS = ("id", "road", "test", "name")
_SOUNDS_LIKE_AN_ID = re.compile(
    r"(?:^|_)(?:id|name|key|track|scenario|case|route|path|road|test|run|trial|file|tool|setup|group|repetition)(?:_|\d*$)"
)
# The step from one road's end to the next one's start is this much longer than any step along a road.
_JUMP = 1.5


def road_names(rows: Sequence[Row], points: Sequence[tuple[float | None, float | None]]) -> Names:
    """A name for each row. Using or ignoring a column that may tell roads apart is said."""
    columns = dict.fromkeys(
        name for row in rows[:1] for name in row.fields if name not in ("x", "y", "z", "")
    )
    values = {column: _filled(rows, column) for column in columns}
    known = next((column for column in _ID_COLUMNS if column in columns), None)
    names: Names = values[known] if known else [None] * len(rows)
    if len(rows) > 1 and len(set(names)) == len(rows):
        names = [None] * len(rows)  # The ids count the points.
    for column, own in values.items():
        if column == known or not 0 < len(ends := _changes(own)) < len(rows) // 2:
            continue
        counts_points = len(_changes(names)) == len(rows) - 1 and len(
            set(zip(names, own, strict=True))
        ) == len(rows)
        if not counts_points and len(set(zip(names, own, strict=True))) == len(set(names)):
            continue
        if _SOUNDS_LIKE_AN_ID.search(column) or (
            (counts_points or not any(names)) and _jumps_at(ends, points)
        ):
            log.warning("%s: The column '%s' is taken to tell the roads apart.", rows[0].place, column)
            kept: Names = [None] * len(rows) if counts_points else names
            names = ["/".join(filter(None, pair)) for pair in zip(kept, own, strict=True)]
        elif not any(names):
            advice = "If it tells roads apart, name it id"
            log.warning("%s: The column '%s' is ignored. %s.", rows[0].place, column, advice)
    return names


def _filled(rows: Sequence[Row], column: str) -> Names:
    """A column as text, each blank cell taking the value above it."""
    names: Names = []
    for cell in (row.fields.get(column) for row in rows):
        if cell in (None, ""):
            names.append(names[-1] if names else None)
        else:
            names.append(f"{cell:.15g}" if isinstance(cell, float) else str(cell))
    return names


def _changes(names: Names) -> set[int]:
    """The rows after which the name is another."""
    return {position for position, (one, other) in enumerate(pairwise(names)) if one != other}


def _jumps_at(ends: set[int], points: Sequence[tuple[float | None, float | None]]) -> bool:
    steps = [math.dist(*([number or 0 for number in point] for point in pair)) for pair in pairwise(points)]
    longest = max(step for position, step in enumerate(steps) if position not in ends)
    return all(steps[position] > _JUMP * longest for position in ends)
