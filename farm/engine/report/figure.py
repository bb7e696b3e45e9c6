"""A figure of the report, and how Matplotlib turns it into a file or a part of the page.

Sizes are in points. Charts place their own axes, since a layout engine would draw each figure twice.
"""

import io
import re
import textwrap
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from xml.sax.saxutils import escape

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Sheet
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Bbox

from farm.engine.report.cases import Case
from farm.engine.report.labels import printable
from farm.engine.report.palette import GRID, INK, MUTED, PAPER

WIDTH = 420
"""Of a chart: two fit side by side on a desk, and one is still legible on a phone."""

_POINTS_PER_INCH = 72
_FOOTER_LINE = 13
_STYLE: dict[Any, Any] = {
    "font.size": 12,
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "text.color": INK,
    "text.parse_math": False,  # A tool may be called $x$.
    "svg.fonttype": "none",  # Text stays text, in the reader's fonts.
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.labelcolor": MUTED,
    "axes.titley": 1,  # Spares a search for the title's place.
    "axes.formatter.useoffset": False,
    "grid.color": GRID,
    "legend.frameon": False,
    **{f"axes.spines.{side}": False for side in ("left", "right", "top", "bottom")},
    **{"xtick.bottom": False, "xtick.labelsize": 11, "xtick.color": MUTED, "xtick.major.pad": 2},
    **{"ytick.left": False, "ytick.labelsize": 11, "ytick.color": MUTED, "ytick.major.pad": 2},
}
# Without a date, the same figure gives the same bytes.
_METADATA: dict[str, dict[str, None]] = {
    "svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]),
    "pdf": {"CreationDate": None},
    "png": {},
}


@dataclass
class Figure:
    """A picture that `draw` puts on a sheet when it is needed. `name` becomes a file name.

    An artist's `url` is the tip that shows under the pointer. A click on the picture opens its `case`.
    """

    name: str
    title: str
    width: float
    height: float
    draw: Callable[[Sheet], None]
    caption: str = ""
    case: Case | None = None


def add_axes(sheet: Sheet, left: float, top: float, width: float, height: float, **settings: Any) -> Axes:
    """Axes at a place that is measured from the sheet's top left."""
    across, down = sheet.bbox.size
    box = (left / across, 1 - (top + height) / down, width / across, height / down)
    axes = sheet.add_axes(box, **settings)
    axes.xaxis.set_label_coords(0.5, -24 / height)
    axes.yaxis.set_label_coords(-38 / width, 0.5)
    return axes


def widest(labels: Iterable[str], size: float = 12) -> float:
    """The room that the longest label needs. It is measured in a wide font, as the reader's is unknown."""
    font = FontProperties(family=["DejaVu Sans"], size=size)
    with warnings.catch_warnings(action="ignore"):
        sizes = [text_to_path.get_text_width_height_descent(label, font, ismath=False) for label in labels]
    return max((width for width, _, _ in sizes), default=0)


def sheet_of(figure: Figure) -> Sheet:
    """The figure as Matplotlib has it, without a footer."""
    with _own_style(figure):
        return _drawn(figure)


def _drawn(figure: Figure) -> Sheet:
    sheet = Sheet((figure.width / _POINTS_PER_INCH, figure.height / _POINTS_PER_INCH), _POINTS_PER_INCH)
    figure.draw(sheet)
    return sheet


@contextmanager
def _own_style(figure: Figure) -> Iterator[None]:
    with mpl.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        mpl.rcdefaults()  # The user's own settings have no say.
        mpl.rcParams.update(_STYLE | {"svg.hashsalt": figure.name})  # The salt keeps figures' ids apart.
        yield


def figure_file(
    figure: Figure,
    simulator: str,
    ending: str,
    notes: Sequence[str] = (),
    heading: str = "Simulator",
    with_footer: bool = True,
) -> bytes:
    """The figure as `svg`, `pdf` or `png`, with a footer: title, caption, what drove, and any notes."""
    texts = (figure.title, figure.caption, f"{heading}: {simulator}", *notes) if with_footer else ()
    footer = [line for text in texts for line in textwrap.wrap(printable(text), int(figure.width / 5.6))]
    box = Bbox.from_extents(0, -_FOOTER_LINE * len(footer) - 8, figure.width, figure.height)
    file = io.BytesIO()
    with _own_style(figure):
        sheet = _drawn(figure)
        for count, line in enumerate(footer if ending != "svg" else [], 1):
            place = 6 / figure.width, -_FOOTER_LINE * count / figure.height
            sheet.text(*place, line, size=9, color=MUTED)
        sheet.savefig(
            file,
            format=ending,
            dpi=180,
            facecolor=PAPER,
            bbox_inches=box.transformed(sheet.dpi_scale_trans.inverted()),
            metadata=_METADATA[ending],
        )
    if ending != "svg":
        return file.getvalue()
    svg = _tidied(file.getvalue().decode()).rpartition("</svg>")[0]
    return f"{svg}{_svg_footer(footer, figure.height)}</svg>\n".encode(errors="replace")


def _svg_footer(lines: list[str], top: float) -> str:
    """Written directly, since Matplotlib would measure every letter of it, for each figure of a page."""
    texts = (
        f'<text x="6" y="{top + _FOOTER_LINE * n:g}">{escape(line)}</text>' for n, line in enumerate(lines, 1)
    )
    return f'<g id="footer" font-size="9" font-family="sans-serif" fill="{MUTED}">{"".join(texts)}</g>'


def svg_shapes(svg: bytes) -> str:
    """What a page shows of a figure's SVG file: all but its root, style sheet, footer and groups' ids."""
    body = svg.decode().partition("</defs>")[2].rpartition("</svg>")[0]
    return re.sub(r'<g id="footer.*?</g>|(?<=<g) id="[^"]*"', "", body, flags=re.DOTALL)


def _tidied(svg: str) -> str:
    """Links turned into tips, and paths without needless digits. No pattern can match users' escaped text."""
    svg = re.sub(r"""<a xlink:href=(["'])(.*?)\1[^>]*>""", r"<g><title>\2</title>", svg)
    svg = svg.replace("</a>", "</g>")
    return re.sub(r'<path d="[^"]*', lambda path: re.sub(r"(?<=\.\d\d)\d+|\n", "", path[0]), svg)
