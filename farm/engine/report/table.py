"""A table, and its text in the page and in CSV."""

import csv
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from farm.engine.report.cases import Case
from farm.engine.report.labels import printable
from farm.engine.statistics import Estimate

Value = str | int | float | Estimate | None

UNDEFINED = "–"
_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")


class Column(NamedTuple):
    """A column's heading, and how its values are shown.

    A `tool` gets a dot of its colour, a `bar` takes that colour, and a `log` keeps its lines. The digits
    of a `small` number are significant ones.
    """

    title: str
    kind: Literal["number", "bar", "share", "small", "p", "text", "tool", "log"] = "number"
    digits: int = 1
    hint: str = ""

    @property
    def is_text(self) -> bool:
        """Text is set flush left, and numbers flush right."""
        return self.kind in ("text", "tool", "log")

    def show(self, value: Value) -> str:
        """A value as readers see it, without its interval."""
        value = value.mean if isinstance(value, Estimate) else value
        if isinstance(value, str):
            return value
        if value is None or not math.isfinite(value):
            return UNDEFINED
        if self.kind == "share":
            return f"{value:.{self.digits}%}"
        if self.kind == "small":
            return f"{value:.{self.digits}g}"
        if self.kind == "p":
            return "<0.001" if value < 0.001 else f"{value:.3f}"
        return f"{value:,}" if isinstance(value, int) else f"{value:,.{self.digits}f}"

    def interval(self, value: Value) -> str:
        """An estimate's interval, or nothing."""
        if not isinstance(value, Estimate) or math.isnan(value.low):
            return ""
        return f"[{self.show(value.low)}, {self.show(value.high)}]"


@dataclass
class Table:
    """A table of the report. `name` becomes a file name. A `folded` table opens on a click.

    A `searchable` one is for long lists of plain values: the reader can sort and filter it. `cases` has
    what each row leads to, and `anchors` the `data-anchor` there that comes into view.
    """

    name: str
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Value]]
    caption: str = ""
    folded: bool = False
    searchable: bool = False
    cases: Sequence[Case | None] = ()
    anchors: Sequence[int] = ()


def to_csv(table: Table, simulator: str, heading: str = "Simulator") -> bytes:
    """Unrounded numbers, with intervals in columns of their own. No text can pass for a formula."""
    has_interval = [
        any(isinstance(row[n], Estimate) for row in table.rows) for n in range(len(table.columns))
    ]
    header: list[Value] = []
    for column, wide in zip(table.columns, has_interval, strict=True):
        header += [column.title, f"{column.title} low", f"{column.title} high"] if wide else [column.title]
    lines = [[*header, heading]]
    for row in table.rows:
        line: list[Value] = []
        for value, wide in zip(row, has_interval, strict=True):
            line += value if isinstance(value, Estimate) else [value, None, None] if wide else [value]
        lines.append([*line, simulator])
    file = io.StringIO()
    csv.writer(file).writerows([_csv_cell(value) for value in line] for line in lines)
    # Excel takes a file without a byte order mark for the local code page.
    return file.getvalue().encode("ascii" if file.getvalue().isascii() else "utf-8-sig", "replace")


def _csv_cell(value: Value) -> str:
    if isinstance(value, str):
        # Where the list separator is a semicolon, a spreadsheet starts a new cell after each one.
        parts = printable(value).split(";")
        return ";".join(
            f"'{part}" if part.lstrip(' "').startswith(_FORMULA_STARTS) else part for part in parts
        )
    if isinstance(value, float):
        return f"{value:.12g}" if math.isfinite(value) else ""
    return "" if value is None else str(value)
