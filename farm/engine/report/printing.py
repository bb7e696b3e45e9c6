"""Figures as PDF and PNG, drawn by Matplotlib."""

import io
import warnings
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure as Sheet
from matplotlib.patches import Circle, Polygon
from matplotlib.text import Text as Label

from farm.engine.report.figure import Dot, Figure, Shape, Text, printable

_PIXELS_PER_INCH = 96
_POINTS_PER_PIXEL = 72 / _PIXELS_PER_INCH
_ALIGNMENTS: dict[str, Any] = {"start": "left", "middle": "center", "end": "right"}
_SETTINGS: dict[Any, Any] = {
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "text.parse_math": False,  # A tool may be called $x$.
    "text.usetex": False,
    "lines.scale_dashes": False,
    "savefig.bbox": "standard",
    # Matplotlib's own font is wider than those that the layout allows for.
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
}


def to_print(figure: Figure, kind: str) -> bytes:
    """The bytes of a `pdf` or `png` file."""
    with mpl.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        sheet = Sheet(figsize=(figure.width / _PIXELS_PER_INCH, figure.height / _PIXELS_PER_INCH))
        axes = sheet.add_axes((0, 0, 1, 1), xlim=(0, figure.width), ylim=(figure.height, 0))
        axes.set_axis_off()
        for order, shape in enumerate(figure.shapes):
            axes.add_artist(_artist(shape)).set_zorder(order)
        file = io.BytesIO()
        undated = {"CreationDate": None} if kind == "pdf" else {}  # The same figure gives the same bytes.
        sheet.savefig(file, format=kind, dpi=2 * _PIXELS_PER_INCH, metadata=undated)
    return file.getvalue()


def _artist(shape: Shape) -> Artist:
    if isinstance(shape, Text):
        return Label(
            shape.x,
            shape.y,
            printable(shape.text),
            color=shape.colour,
            fontsize=shape.size * _POINTS_PER_PIXEL,
            fontweight="bold" if shape.bold else "normal",
            horizontalalignment=_ALIGNMENTS[shape.anchor],
            verticalalignment="center_baseline",
            rotation=90 if shape.upright else 0,
            rotation_mode="anchor",
        )
    patch: Circle | Polygon
    if isinstance(shape, Dot):
        patch = Circle((shape.x, shape.y), shape.radius)
    else:
        patch = Polygon(np.asarray(shape.points, dtype=float).reshape(-1, 2), closed=shape.fill is not None)
        patch.set_linestyle((0, [length * _POINTS_PER_PIXEL for length in shape.dash]) if shape.dash else "-")
    patch.set(
        facecolor=shape.fill or "none",
        edgecolor=shape.stroke or "none",
        linewidth=shape.width * _POINTS_PER_PIXEL,
        alpha=shape.opacity,
        joinstyle="round",
    )
    return patch
