"""Figures as SVG."""

from html import escape

import numpy as np

from farm.engine.report.figure import Dot, Figure, Line, Shape, Text, printable

_FONTS = "system-ui,-apple-system,'Segoe UI',Roboto,Helvetica,Arial,sans-serif"


def to_svg(figure: Figure, inline: bool = False) -> str:
    """An SVG file's text, or an element for an HTML page."""
    width, height = f"{figure.width:.0f}", f"{figure.height:.0f}"
    namespace = "" if inline else ' xmlns="http://www.w3.org/2000/svg"'
    return (
        f'<svg{namespace} width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img" '
        f'aria-label="{_text(figure.title)}" font-family="{_FONTS}" fill="none" stroke-linejoin="round">'
        f"{''.join(map(_element, figure.shapes))}</svg>"
    )


def _element(shape: Shape) -> str:
    if isinstance(shape, Text):
        return _label(shape)
    tag, geometry = ("circle", _circle(shape)) if isinstance(shape, Dot) else ("path", _path(shape))
    paint = (
        _attribute("fill", shape.fill)
        + _attribute("stroke", shape.stroke)
        + _attribute("stroke-width", shape.width != 1 and f"{shape.width:.3g}")
        + _attribute("opacity", shape.opacity != 1 and f"{shape.opacity:g}")
    )
    end = f"><title>{_text(shape.tip)}</title></{tag}>" if shape.tip else "/>"
    return f"<{tag} {geometry}{paint}{end}"


def _circle(dot: Dot) -> str:
    return f'cx="{dot.x:.1f}" cy="{dot.y:.1f}" r="{dot.radius:g}"'


def _path(line: Line) -> str:
    points = np.asarray(line.points, dtype=float).reshape(-1, 2)
    numbers = " ".join(
        f"{value:g}" for value in points[np.isfinite(points).all(axis=1)].round(1).ravel().tolist()
    )
    data = f"M{numbers}{'z' if line.fill else ''}" if numbers else ""
    return f'd="{data}"' + _attribute("stroke-dasharray", " ".join(f"{length:.3g}" for length in line.dash))


def _label(text: Text) -> str:
    place = f"{text.x:.1f} {text.y:.1f}"
    return (
        f'<text x="{text.x:.1f}" y="{text.y:.1f}" dy=".35em" font-size="{text.size:g}" fill="{text.colour}"'
        + _attribute("text-anchor", text.anchor != "start" and text.anchor)
        + _attribute("font-weight", text.bold and "600")
        + _attribute("transform", text.upright and f"rotate(-90 {place})")
        + f">{_text(text.text)}</text>"
    )


def _attribute(name: str, value: str | bool | None) -> str:
    return f' {name}="{value}"' if value else ""


def _text(text: str) -> str:
    return escape(printable(text))
