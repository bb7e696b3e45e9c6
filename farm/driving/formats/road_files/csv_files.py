"""Roads in delimited text, as programs and spreadsheets save it."""

import csv
import io
import logging
import re
from collections.abc import Callable, Iterator
from itertools import groupby, islice, pairwise
from typing import Any

from farm.core.errors import InputError
from farm.core.text import MAX_FILE_BYTES
from farm.driving.formats.road_files.entry import NoRoads, Row
from farm.driving.formats.road_files.tables import gather_points, has_point_columns, road_column
from farm.driving.formats.road_files.values import field_name, number

log = logging.getLogger(__name__)

# The comma comes late because it may be a decimal mark.
_DELIMITERS = "\t;|, "
_HEADER_WITHIN_LINES = 50
_UNIT = re.compile(r"[\[(]?(?:-|m|s|km/h|met(?:re|er)s?|seconds)?[\])]?", re.IGNORECASE)
_SPREADSHEET_ERROR = re.compile(r"#N/A|#[A-Z/0]+[!?]")
_DAMAGED_NUMBER = re.compile(r"[-+.]?\d\S*|null|none|undefined|\?+", re.IGNORECASE)
_LIST_OF_POINTS = re.compile(r"[\[(] ?(?:array)?[\[({]")
_ROAD_HEADER = re.compile(r"road.?points|outcome", re.IGNORECASE)
_TEXT_COLUMNS = {
    "",
    "id",
    "road",
    "test",
    "name",
    "group",
    "source",
    "tool",
    "setup",
    "reason",
    "repetition",
    "index",
}

Line = tuple[int, list[str]]


def csv_rows(text: str, where: str) -> Iterator[Row]:
    """The roads of a table of points, with or without a header, or of a table with a road in each row."""
    # A table of scores has a column of points too, so a synonym counts only beside lists or outcomes.
    has_lists = bool(_LIST_OF_POINTS.search(text) or _ROAD_HEADER.search(text, 0, 20_000))
    table = named_rows(
        text, where, lambda names: has_point_columns(names) or (has_lists and bool(road_column(names)))
    )
    names, rows = table or _unnamed_rows(text, where)
    if has_point_columns(names):
        yield from gather_points(rows)
        return
    for place, fields in rows:
        if "id" not in names:
            fields["id"] = fields.get("")  # pandas leaves its index unnamed.
        fields.pop("", None)
        yield Row(place, fields | {"road_points": fields.pop(road_column(names) or "", None)})


def named_rows(
    text: str, where: str, is_header: Callable[[list[str]], bool]
) -> tuple[list[str], Iterator[Row]] | None:
    """The names in the first line that is a header, and the rows below it; None without such a line."""
    found = [hit for hit in _first_lines(text) if is_header([field_name(cell) for cell in hit[2]])]
    if not found:
        return None
    # Names may hold spaces, and a title may hold a name: the widest split at anything else is the header.
    line, delimiter, cells = max(
        found, key=lambda hit: (hit[1] != " ", sum(map(bool, hit[2])), hit[1] == ",")
    )
    names = [field_name(cell) for cell in cells]
    for name in ("x", "y", "road_points"):
        if names.count(name) > 1:
            raise InputError(f"{where}, line {line}: There is more than one column for '{name}'.")
    lines = [row for row in _lines(text, delimiter, line + 1, where) if row[1] != cells]
    return names, _rows(names, lines, where)


def _first_lines(text: str) -> Iterator[tuple[int, str, list[str]]]:
    """The top of the file, split in every way that it might be meant."""
    lines = ((count, line) for count, line in enumerate(io.StringIO(text[: 2**20]), 1) if line.strip())
    for count, line in islice(lines, _HEADER_WITHIN_LINES):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line.strip("\n ")[:20_000]], delimiter=delimiter, skipinitialspace=True))
            if delimiter == " " and cells[0] == "#":
                cells = cells[1:]
            yield count, delimiter, [cell.strip() for cell in cells]


def _lines(text: str, delimiter: str, first: int, where: str) -> list[Line]:
    """The rows from line `first` on, without blank ones, comments and notes below the table."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_FILE_BYTES))
    body = text.split("\n", first - 1)[-1] if text.count("\n") >= first - 1 else ""
    body = re.sub(r"(?m)^ +", "", body) if delimiter == " " else body
    # A last line of its own shows whether a quote was left open.
    reader = csv.reader(io.StringIO(f"{body}\nend"), delimiter=delimiter, skipinitialspace=True)
    lines, line = [], first
    for row in reader:
        cells = [cell.replace("\xa0", " ").strip() for cell in row]
        if any(cells) and not _is_comment(cells):
            lines.append((line, cells))
        start, line = line, first + reader.line_num
    if not lines or lines.pop() != (start, ["end"]):
        raise InputError(f"{where}, line {start}: A quote opens here and never closes.")
    if len(lines) > 1 and all(_UNIT.fullmatch(cell) for cell in lines[0][1]):
        del lines[0]
    while len(lines) > 1 and _is_note(lines[-1][1]) and not _is_note(lines[0][1]):
        line, cells = lines.pop()
        log.warning(
            "%s, line %d: %.40r is left out, as a note below the table.", where, line, " ".join(cells)
        )
    return lines


def _is_comment(cells: list[str]) -> bool:
    """An id or a spreadsheet's error may start with # too."""
    if not cells[0].startswith("#") or _SPREADSHEET_ERROR.fullmatch(cells[0]):
        return False
    return sum(number(cell) is not None for cell in cells) < 2 and not any(map(_LIST_OF_POINTS.match, cells))


def _is_note(cells: list[str]) -> bool:
    first, *others = (cell for cell in cells if cell)
    # A mistyped number such as l20 has no word in it, and a spreadsheet's error stands for a number.
    has_word = re.search(r"[^\W\d_]{3}|[^\x00-\u2bff]", first) or not re.search(r"\w", first)
    is_words = bool(has_word) and not _stands_for_a_number(first) and not first.startswith(("[", "(", "#"))
    return is_words and (not others or first.lower().rstrip(":") == "total")


def _stands_for_a_number(cell: str) -> bool:
    return number(cell) is not None or bool(_DAMAGED_NUMBER.fullmatch(cell))


def _rows(names: list[str], lines: list[Line], where: str) -> Iterator[Row]:
    for line, cells in lines:
        if any(cells[len(names) :]):
            raise InputError(
                f"{where}, line {line}: The row has {len(cells)} cells, and the table {len(names)} columns. "
                "If numbers have decimal commas, separate the cells with ';'."
            )
        fields: dict[str, Any] = {}
        for name, cell in zip(names, cells, strict=False):
            value = None if name in _TEXT_COLUMNS else number(cell)
            fields.setdefault(name, (cell or None) if value is None else value)
        yield Row(f"{where}, line {line}", fields)


def _unnamed_rows(text: str, where: str) -> tuple[list[str], Iterator[Row]]:
    """A table of points without a header that we know."""
    top = list(_first_lines(text))
    start = next((hit for hit in top if _is_point(hit[2])), None)
    if start is None:
        raise NoRoads(
            f"{where}: No roads found. Expected JSON, OpenDRIVE, Parquet, or a table with the columns "
            "x and y, or road_points."
        )
    first, delimiter, cells = start
    above = [(line, row) for line, used, row in top if used == delimiter and line < first]
    if above:
        (line, row), width = above[-1], sum(map(bool, cells))
        enough = all if delimiter == " " else any  # Spaces also split a title with a number in it.
        if len(row) == len(cells) and enough(map(_stands_for_a_number, row)):
            first = line  # A broken point is not a title.
        elif delimiter != " " and sum(map(bool, row)) >= width > 2:
            raise NoRoads(f"{where}, line {line}: No columns are named x and y, or road_points.")
    lines = _lines(text, delimiter, first, where)
    if _numbers_the_columns(lines, where):
        lines = lines[1:]
    margin = next(count for count, cell in enumerate(cells) if cell)
    leading = _leading_column([row[margin:] for _, row in lines])
    names = [*[""] * margin, *leading, "x", "y"]
    names += ["z", *[""] * len(cells)][: max(0, len(cells) - len(names))]
    return names, _rows(names, lines, where)


def _numbers_the_columns(lines: list[Line], where: str) -> bool:
    """Whether a first row of 0, 1 is the header that pandas gives unnamed columns, rather than a point."""
    (line, first), rest = lines[0], [cells for _, cells in lines[1:]]
    filled = [cell for cell in first if cell]
    if filled not in (["0", "1"], ["0", "1", "2"]) or not rest:
        return False
    if not first[0] and rest[0][0]:  # Above pandas' index.
        return True
    is_header = all(re.search("[.,]", cell) for cells in rest for cell in cells if cell)
    taken = "column numbers, since all else has decimals" if is_header else "the first point"
    log.warning(
        "%s, line %d: %s is read as %s. A header x,y settles it.", where, line, ",".join(filled), taken
    )
    return is_header


def _is_point(cells: list[str]) -> bool:
    numeric = [number(cell) is not None for cell in cells if cell]
    return len(numeric) >= 2 and (all(numeric) or (len(numeric) >= 3 and all(numeric[1:3])))


def _leading_column(rows: list[list[str]]) -> list[str]:
    """Tell `id, x, y` and `index, x, y` from `x, y, z`."""
    rows = [row for row in rows if len(row) >= 3 and row[2]]
    firsts = [number(row[0]) for row in rows]
    if not rows:
        return []
    if firsts[0] is None:
        return ["id"]
    heights = {number(row[2]) for row in rows}
    if heights in ({0}, {-28}) or not all(first is None or first.is_integer() for first in firsts):
        return []
    if firsts[0] in (0, 1) and all(a is not None and b == a + 1 for a, b in pairwise(firsts)):
        return [""]
    return ["id"] if all(len(list(run)) > 1 for _, run in groupby(firsts)) else []
