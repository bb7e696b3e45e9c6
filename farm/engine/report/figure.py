"""A figure as a list of shapes, in pixels from the top left.

`svg.py` writes them into the page and `printing.py` hands them to Matplotlib for PDF and PNG. A report
ends every run, and loading Matplotlib and laying out its axes would cost more than all the rest of it.
"""

import re
import textwrap
import unicodedata
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from farm.engine.report.palette import INK, MUTED, PAPER

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class Line(NamedTuple):
    """A polyline through (n, 2) points; with a fill, a polygon. `tip` shows under the pointer."""

    points: ArrayLike
    stroke: str | None = None
    width: float = 1.0
    fill: str | None = None
    opacity: float = 1.0
    dash: tuple[float, ...] = ()
    tip: str = ""


class Dot(NamedTuple):
    """A circle."""

    x: float
    y: float
    radius: float
    fill: str | None
    stroke: str | None = None
    width: float = 1.0
    opacity: float = 1.0
    tip: str = ""


class Text(NamedTuple):
    """A line of text, whose middle height is at `y`. `upright` text reads from bottom to top."""

    x: float
    y: float
    text: str
    anchor: Literal["start", "middle", "end"] = "start"
    size: float = 12.0
    colour: str = INK
    bold: bool = False
    upright: bool = False


Shape = Line | Dot | Text


@dataclass
class Figure:
    """`name` becomes a file name. `caption` is printed below the figure in the page."""

    name: str
    title: str
    width: float
    height: float
    shapes: list[Shape] = field(default_factory=list)
    caption: str = ""

    def add(self, *shapes: Shape) -> None:
        """Draw shapes over those already there."""
        self.shapes.extend(shapes)

    def standalone(self, simulator: str) -> "Figure":
        """The figure with a footer that says what it shows and which simulator drove."""
        columns = int(self.width / 5.8)
        lines = [*textwrap.wrap(self.title, columns), *textwrap.wrap(f"Simulator: {simulator}", columns)]
        height = self.height + 14 * len(lines) + 12
        footer = [
            Text(6, self.height + 13 + 14 * n, line, size=10, colour=MUTED) for n, line in enumerate(lines)
        ]
        cover = rectangle(0, self.height, self.width, height, PAPER)
        paper = rectangle(0, 0, self.width, height, PAPER)
        return replace(self, height=height, shapes=[paper, *self.shapes, cover, *footer])


def rectangle(
    x0: float, y0: float, x1: float, y1: float, fill: str, stroke: str | None = None, tip: str = ""
) -> Line:
    """A filled rectangle between two corners."""
    return Line(np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)]), stroke, fill=fill, tip=tip)


def printable(text: str) -> str:
    """Users' text without the control characters that XML and fonts have no place for."""
    return _UNPRINTABLE.sub(" ", text)


def text_width(text: str, size: float = 12.0) -> float:
    """A generous guess, since the font is the reader's."""
    wide = sum(unicodedata.east_asian_width(letter) in "WF" or letter.isupper() for letter in text)
    return size * (0.58 * len(text) + 0.35 * wide)


def shortened(text: str, limit: int = 26) -> str:
    """A long name from a grid loses its parameters' names, and if that isn't enough, its middle."""
    if len(text) > limit:
        text = re.sub(r"(?<=[\[,])\w+=", "", text)
    return text if len(text) <= limit else f"{text[: limit // 3]}…{text[limit // 3 + 1 - limit :]}"
