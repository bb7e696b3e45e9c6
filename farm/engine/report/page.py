"""A report as sections of tables, figures and text, and that as one self-contained HTML file."""

import base64
import hashlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, groupby, zip_longest
from pathlib import Path
from typing import NamedTuple

import jinja2

from farm.core.wording import count_of
from farm.engine.report.cases import PackedCases, Widget, pack
from farm.engine.report.figure import Figure, figure_file, svg_shapes
from farm.engine.report.latex import to_latex
from farm.engine.report.palette import Colours
from farm.engine.report.table import Table, Value, to_csv
from farm.engine.statistics import Estimate

_ROW_LIMITS = (500, 200, 100, 50, 20)
_MAX_EXPORTED_WARNINGS = 4
_MAX_CELLS = 60_000
_MAX_SEARCHABLE_ROWS = 30_000
_TEMPLATES = Path(__file__).with_name("templates")


class Listing(NamedTuple):
    """Text in a fixed font. With a `file` name it can be downloaded. A `folded` one opens on a click."""

    title: str
    text: str
    file: str = ""
    folded: bool = False


Item = Table | Figure | Listing | Widget | str
"""A string is a remark. Figures that follow each other stand side by side."""


class Part(NamedTuple):
    """Items whose results come from one simulator, which their exports name."""

    heading: str
    simulator: str
    items: Sequence[Item]


class Section(NamedTuple):
    """An entry of the page's menu. One without items is left out."""

    title: str
    lead: str
    parts: Sequence[Part]


@dataclass
class Page:
    """A whole report.

    `verdicts` say in words who won, right under the title. `facts` are labelled values there, and `warnings`
    stand above the first section. A track without a simulator has its own `simulator_heading`.
    """

    title: str
    simulator: str
    colours: Colours
    sections: Sequence[Section]
    facts: dict[str, str] = field(default_factory=dict)
    warnings: Sequence[str] = ()
    verdicts: Sequence[str] = ()
    simulator_heading: str = "Simulator"

    def items(self) -> Iterator[tuple[Item, str, list[str]]]:
        """Every item, with its simulator and its `notes_for`."""
        for section in self.sections:
            for part in section.parts:
                yield from ((item, part.simulator, self.notes_for(section)) for item in part.items)

    def notes_for(self, section: Section) -> list[str]:
        """What a table or figure takes along when it leaves the page: how to read it, and the warnings."""
        more = len(self.warnings) - _MAX_EXPORTED_WARNINGS
        warnings = [f"Warning: {warning}" for warning in self.warnings[:_MAX_EXPORTED_WARNINGS]]
        return [section.lead, *warnings, *[f"The report has {count_of(more, 'more warning')}."] * (more > 0)]


def to_html(page: Page) -> bytes:
    """The page. It fetches nothing, and runs only the scripts whose digests its policy lists."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "file": partial(figure_file, heading=page.simulator_heading),
        "csv": partial(to_csv, heading=page.simulator_heading),
        "latex": partial(to_latex, heading=page.simulator_heading),
        "shapes": svg_shapes,
        "uri": _data_uri,
        "pack": pack,
        "kinds": _by_kind,
        "digest": _script_digest,
    }
    items = [item for item, *_ in page.items()]
    lengths = [len(item.rows) for item in items if isinstance(item, Table) and item.searchable]
    limits = {
        "max_rows": _row_limit(page),
        "max_searchable_rows": _MAX_SEARCHABLE_ROWS
        // (1 if sum(lengths) <= _MAX_SEARCHABLE_ROWS else len(lengths)),
    }
    cases = _cases(items, **limits)
    templates.globals |= {"bar_percent": _bar_percent, "cases": cases, **limits}
    sections = [section for section in page.sections if any(part.items for part in section.parts)]
    widgets = [*(item for item in items if isinstance(item, Widget)), *cases.widgets.values()]
    own = (_TEMPLATES / "page.js").read_text("utf-8")
    scripts = dict.fromkeys([own, *(widget.script for widget in widgets if widget.script)])
    styles = dict.fromkeys(widget.style for widget in widgets)
    html = templates.get_template("page.html").render(
        page=page, sections=sections, scripts=scripts, styles=styles
    )
    return html.encode(errors="replace")


def _cases(items: Sequence[Item], max_rows: int, max_searchable_rows: int) -> PackedCases:
    """Pictures get the page's room first. Then tables take turns, so that each has its first rows'."""
    pictured = [item.case for item in items if isinstance(item, Figure)]
    listed = [
        item.cases[: max_searchable_rows if item.searchable else max_rows]
        for item in items
        if isinstance(item, Table)
    ]
    return PackedCases(chain(pictured, *zip_longest(*listed)))


def _script_digest(script: str) -> str:
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


def _row_limit(page: Page) -> int:
    """How many rows each table may show, for the page to stay small."""
    tables = [item for item, *_ in page.items() if isinstance(item, Table) and not item.searchable]
    for limit in _ROW_LIMITS:
        if sum(len(table.rows[:limit]) * len(table.columns) for table in tables) <= _MAX_CELLS:
            break
    return limit


def _by_kind(items: Sequence[Item]) -> list[tuple[str, list[Item]]]:
    return [(kind, list(group)) for kind, group in groupby(items, lambda item: type(item).__name__)]


def _data_uri(content: bytes | str, media_type: str) -> str:
    data = content.encode(errors="replace") if isinstance(content, str) else content
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def _bar_percent(table: Table, row: Sequence[Value], column: int) -> int:
    longest = max(_magnitude(other[column]) for other in table.rows[: _ROW_LIMITS[0]])
    return round(100 * _magnitude(row[column]) / longest) if longest else 0


def _magnitude(value: Value) -> float:
    number = value.mean if isinstance(value, Estimate) else value
    return max(0.0, number) if isinstance(number, int | float) and math.isfinite(number) else 0.0
